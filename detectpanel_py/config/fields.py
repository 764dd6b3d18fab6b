"""Declaration of settings as the fields of frozen dataclasses.

One declaration gives a setting's argument in Python and R, its command-line option, its estimator parameter
and its row in the reference.
"""

from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, get_type_hints

from .annotations import format_annotation, get_choices, remove_none
from .validators import (
    Validator,
    make_choice_validator,
    validate_boolean,
    validate_integer,
    validate_number,
    validate_string,
)

Value = TypeVar("Value")

_METADATA_KEY = "detectpanel_py"
_VALIDATORS_BY_TYPE: dict[type, Validator] = {
    bool: validate_boolean,
    int: validate_integer,
    float: validate_number,
    str: validate_string,
}


@dataclass(frozen=True)
class Setting:
    """The complete description of one setting.

    Attributes:
        name: The name of the public argument.
        accepted_type: The type of the public argument, without None.
        default: The value that applies unless a preset or a strategy replaces it.
        validator: Converts an argument to the value that the settings hold.
        description: The help text.
        is_per_assay: Whether the argument may also be a mapping from assay names to values.
    """

    name: str
    accepted_type: Any
    default: Any
    validator: Validator
    description: str
    is_per_assay: bool = False

    def format_type(self, *, optional: bool = False) -> str:
        """Return the public argument's annotation as source code. `optional` always allows None."""
        text = format_annotation(self.accepted_type)
        if self.is_per_assay:
            text = f"{text} | Mapping[str, {text}]"
        return f"{text} | None" if optional or self.default is None else text


class _Declaration(NamedTuple):
    """The arguments of `declare_setting` that a dataclass field has no attribute for."""

    description: str
    validator: Validator | None
    accepted_type: Any


class SettingsGroup:
    """The base class of a group of settings, such as those of a custom `Strategy`.

    A group is a frozen dataclass with fields from `declare_setting`. Assign it to the strategy's
    `settings_class`, and each field is a keyword argument of every function that takes `strategy`.

    Examples:
        >>> from dataclasses import dataclass
        >>> @dataclass(frozen=True)
        ... class OffsetSettings(dp.SettingsGroup):
        ...     offset: int = dp.declare_setting(0, "Number of top candidates to skip.")
        >>> class Offset(dp.Strategy):
        ...     settings_class = OffsetSettings
        ...     def choose(self, training, size):
        ...         return training.features[training.settings.get_group(OffsetSettings).offset :][:size]
        >>> fit = dp.discover_panel(expression, metadata, "group", preset="log", strategy=Offset(), offset=2)
        >>> fit.nested.settings["offset"]
        2
    """

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    _is_per_assay: ClassVar[bool] = False

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """Build the group from values that are already validated, such as a result's `settings`.

        Args:
            values: Values by setting name. Other groups' are ignored, and a missing one gets its default.

        Returns:
            The group, with tuples in place of lists.
        """
        selected = {name: values[name] for name in list_settings(cls) if name in values}
        sequences = {name: tuple(value) for name, value in selected.items() if isinstance(value, list)}
        return cls(**selected | sequences)


_settings_cache: dict[type[SettingsGroup], dict[str, Setting]] = {}


def declare_setting(
    default: Value, description: str, validator: Validator | None = None, *, accepts: object = None
) -> Value:
    """Declare a field of a `SettingsGroup`, as `dataclasses.field` does for any dataclass.

    Args:
        default: The value if the argument is left out.
        description: The help text.
        validator: A function from the argument's name and value to the value to use, which raises an
            `InputError` for an invalid one. A bool, int, float, str or Literal field needs none.
        accepts: The argument's type, if it is wider than the field's.

    Returns:
        The dataclass field.

    Examples:
        >>> from dataclasses import dataclass
        >>> @dataclass(frozen=True)
        ... class FilterSettings(dp.SettingsGroup):
        ...     min_fold_change: float = dp.declare_setting(1.5, "Minimum fold change of a marker.")
        >>> FilterSettings().min_fold_change
        1.5
    """
    return field(default=default, metadata={_METADATA_KEY: _Declaration(description, validator, accepts)})


def _infer_validator(name: str, accepted_type: Any) -> Validator:
    choices = get_choices(accepted_type)
    if choices:
        return make_choice_validator(choices)
    if accepted_type not in _VALIDATORS_BY_TYPE:
        raise TypeError(
            f"The setting {name!r} has type {accepted_type}, so declare_setting needs a validator."
        )
    return _VALIDATORS_BY_TYPE[accepted_type]


def _describe_field(group_class: type[SettingsGroup], group_field: Field[Any]) -> Setting:
    name = group_field.name
    if _METADATA_KEY not in group_field.metadata:
        raise TypeError(f"{group_class.__name__}.{name} must be declared with declare_setting.")
    description, validator, accepted_type = group_field.metadata[_METADATA_KEY]
    if accepted_type is None:
        is_postponed = isinstance(group_field.type, str)  # by `from __future__ import annotations`
        accepted_type = remove_none(get_type_hints(group_class)[name] if is_postponed else group_field.type)
    validator = validator or _infer_validator(name, accepted_type)
    return Setting(
        name, accepted_type, group_field.default, validator, description, group_class._is_per_assay
    )


def list_settings(group_class: type[SettingsGroup] | None) -> Mapping[str, Setting]:
    """Return a group's settings by name, in declaration order. None is a group without settings."""
    if group_class is None:
        return {}
    if group_class not in _settings_cache:
        settings = [_describe_field(group_class, group_field) for group_field in fields(group_class)]
        _settings_cache[group_class] = {setting.name: setting for setting in settings}
    return _settings_cache[group_class]
