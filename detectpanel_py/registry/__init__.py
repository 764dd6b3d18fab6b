"""The registry of result types: how each is printed, plotted, reported, exported and passed to R.

To add a result type, declare its class with `records.stored_as` and add one entry to `entries.py`.
"""

from .entries import RESULT_TYPES
from .result_type import ExportSpec, Hook, ResultType

__all__ = [
    "EXPORT_SPECS",
    "RESULT_TYPES",
    "ExportSpec",
    "Hook",
    "ResultType",
    "get_export_spec",
    "get_result_type",
]

# The `kind` of run.json -> its specification. `Discovery` and `Nested` share one.
EXPORT_SPECS = {entry.export.kind: entry.export for entry in RESULT_TYPES.values() if entry.export}

_UNREGISTERED = ResultType(module="")


def get_result_type(result: object) -> ResultType:
    """Return the entry of a result's class or nearest stored base class. Other objects get an empty entry."""
    storage_key = getattr(type(result), "_storage_key", "")
    return RESULT_TYPES.get(storage_key, _UNREGISTERED)


def get_export_spec(kind: str) -> ExportSpec | None:
    """Return the specification of the exports whose run.json has this `kind`, or None if it is unknown."""
    return EXPORT_SPECS.get(kind)
