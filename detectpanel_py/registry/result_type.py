"""The fields of an entry in the registry of result types."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

_PACKAGE_NAME = __name__.partition(".")[0]


@dataclass(frozen=True)
class Hook:
    """A function of this package that is imported when it is called, like an entry point.

    Every layer can therefore read the registry, and printing a result loads no plotting or report code.

    Attributes:
        path: "module:function", with the module relative to the package.
    """

    path: str

    def load(self) -> Callable[..., Any]:
        """Import and return the function."""
        return resolve_name(f"{_PACKAGE_NAME}.{self.path}")

    def __call__(self, *args: Any) -> Any:
        return self.load()(*args)


@dataclass(frozen=True, kw_only=True)
class ExportSpec:
    """How `export_results` writes a result type.

    Attributes:
        kind: The `kind` in run.json, which never changes.
        cohort: `(result) -> list` of JSON values that are equal for runs on the same samples and outcome.
        tables: `(result) -> {name: DataFrame}`, each written as `<kind>_<name>.csv`. The tables of a
            discovery that the result is or holds are written in any case.
        has_model: Whether such an export may include panel.json.
        report_priority: Of several export directories, the one with the lowest value is a report's subject.
    """

    kind: str
    cohort: Hook
    tables: Hook | None = Hook("export.tables:build_field_tables")
    has_model: bool = False
    report_priority: int = 4


@dataclass(frozen=True, kw_only=True)
class ResultType:
    """The functions and declarations that belong to one result class. None means that it lacks the feature.

    Attributes:
        module: The module that defines the class, relative to the package.
        summary: `(result) -> [(label, text)]`, the printed rows. By default the field names are printed.
        plots: `(result) -> {plot type: Drawing}`, with the default plot first.
        section: `(result) -> [Block]`, its section in a report.
        consistency: `(report subject, result) -> differences`, which show that it is of another analysis.
        export: How it is exported.
        allowed_fields: The fields that may be written to a file. Any other field is reset to its default.
        original_r_class: The S3 class that R's detectPanel gives such a result.
    """

    module: str
    summary: Hook | None = None
    plots: Hook | None = None
    section: Hook | None = None
    consistency: Hook | None = None
    export: ExportSpec | None = None
    allowed_fields: frozenset[str] | None = None
    original_r_class: str | None = None
