"""`Record`, the base class of every result, and the decorators that declare how a result is stored."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from typing import Any, ClassVar, TypeAlias, TypeVar

from .registry import Hook, get_result_type

SummaryRows: TypeAlias = list[tuple[str, str]]
"""The (label, text) pairs that a result prints."""

_Class = TypeVar("_Class", bound=type)

_BUILD_PRINTOUT = Hook("report.printout:build_printout")

# Storage key -> class, for the modules imported so far.
STORED_CLASSES: dict[str, type] = {}


def stored_as(key: str) -> Callable[[_Class], _Class]:
    """Declare the key under which a dataclass or named tuple is stored in result.json and in R.

    Saved results hold the key and the field names, so neither may change when the class is renamed or moved.
    """

    def register_class(cls: _Class) -> _Class:
        registered_class = STORED_CLASSES.setdefault(key, cls)
        if registered_class is not cls:
            raise TypeError(f"The storage key {key!r} is taken by {registered_class.__qualname__}.")
        cls._storage_key = key  # type: ignore[attr-defined]
        return cls

    return register_class


def lazy_field(name: str) -> Callable[[_Class], _Class]:
    """Let the field `name` of a record be given as a function, which is called on first access."""

    def get_value(record: Record) -> Any:
        values = vars(record)
        if callable(values[name]):
            values[name] = values[name]()
        return values[name]

    def set_value(record: Record, value: Any) -> None:
        vars(record)[name] = value

    def add_property(cls: _Class) -> _Class:
        setattr(cls, name, property(get_value, set_value))
        return cls

    return add_property


class Record:
    """A dataclass whose fields can also be read as `result["name"]`, like those of an R list.

    Subclasses are declared with `@dataclass(repr=False, eq=False)`, and hold only plain data:
    scalars, lists, dicts, arrays, Series, DataFrames and other records.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    title: ClassVar[str] = "Result"

    def __getstate__(self) -> dict[str, Any]:
        # `getattr` evaluates lazy fields, whose functions may not be picklable.
        return {name: getattr(self, name) for name in vars(self)}

    def keys(self) -> list[str]:
        """Return the names of the fields."""
        return [field.name for field in fields(self)]

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(f"No field {name!r}. The fields are: {', '.join(self.keys())}.")
        return getattr(self, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __contains__(self, name: object) -> bool:
        return name in self.__dataclass_fields__ and name != "title"

    def get_summary_rows(self) -> SummaryRows:
        """Return the (label, text) pairs that the result prints, without its conclusion and diagnostics."""
        summarize = get_result_type(self).summary
        if summarize is None:
            return [("Fields", ", ".join(self.keys()))]
        return summarize(self)

    def __repr__(self) -> str:
        return _BUILD_PRINTOUT(self).format()

    def _repr_html_(self) -> str:
        return _BUILD_PRINTOUT(self).format_html()
