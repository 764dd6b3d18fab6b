"""Inspection and formatting of the type objects that settings are declared with."""

from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from .. import types


def _list_members(annotation: Any) -> tuple[Any, ...]:
    """Return the members of a union. Any other type is its own only member."""
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _join_members(members: list[Any]) -> Any:
    return Union[tuple(members)]  # noqa: UP007


def remove_none(annotation: Any) -> Any:
    """Return `X` for `X | None`, and any other type unchanged."""
    return _join_members([member for member in _list_members(annotation) if member is not NoneType])


def get_choices(annotation: Any) -> tuple[str, ...]:
    """Return the strings that the `Literal` members of a type allow; empty if there are none."""
    literals = [member for member in _list_members(annotation) if get_origin(member) is Literal]
    return tuple(value for literal in literals for value in get_args(literal) if isinstance(value, str))


def format_annotation(annotation: Any) -> str:
    """Return a type as source code, using the aliases in `detectpanel_py.types`.

    Choices are spelled out, so that a signature shows them.
    """
    choices = get_choices(annotation)
    if choices:
        literal_text = f"Literal[{', '.join(map(repr, choices))}]"
        others = [member for member in _list_members(annotation) if not get_choices(member)]
        return f"{literal_text} | {format_annotation(_join_members(others))}" if others else literal_text
    for alias_name in types.__annotations__:
        if getattr(types, alias_name) == annotation:
            return alias_name
    return annotation.__name__ if isinstance(annotation, type) else str(annotation)
