"""The package's errors and warnings."""

import contextlib
import math
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextvars import ContextVar
from copy import copy
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

from ._utils.formatting import format_names
from .messages import Argument, Message

_PACKAGE_DIRECTORY = str(Path(__file__).parent)
_collector: ContextVar["list[Diagnostic] | None"] = ContextVar("collector", default=None)

Severity: TypeAlias = Literal["note", "warning", "critical"]


class InputError(ValueError):
    """The input cannot be used.

    Attributes:
        cause: What is wrong.
        remedy: What to do about it.

    Examples:
        >>> try:
        ...     dp.discover_panel(expression, metadata, "group", panel_size=0)
        ... except dp.InputError as error:
        ...     print(error.argument, "|", error.remedy)
        panel_size | Use an integer from 1 up to 50.
    """

    def __init__(self, cause: str, remedy: str = "") -> None:
        self.cause = Message(cause)
        self.remedy = Message(remedy)
        super().__init__(self.cause, self.remedy)

    @property
    def message(self) -> Message:
        """The cause, followed by the remedy."""
        separator = " " if self.remedy and not self.cause.endswith("\n") else ""
        return Message(self.cause, separator, self.remedy)

    @property
    def argument(self) -> str | None:
        """The first argument that the cause names, or else the first that the remedy names."""
        names = (part.name for part in self.message.parts if isinstance(part, Argument))
        return next(names, None)

    def __str__(self) -> str:
        return str(self.message)

    def within(self, context: str) -> Self:
        """Return a copy whose cause starts with `context`, such as the name of a file or a cohort."""
        error = copy(self)
        InputError.__init__(error, Message(context, self.cause), self.remedy)
        return error

    def restrict_arguments(self, names: Collection[str], assay_name: str) -> Self:
        """Return a copy that names values of the arguments `names` for one assay, and not for every assay."""
        error = copy(self)
        cause = self.cause.restrict_arguments(names, assay_name)
        InputError.__init__(error, cause, self.remedy.restrict_arguments(names, assay_name))
        return error


class ScaleError(InputError):
    """Values contradict their preset, or the scale that a model was trained on."""


class MissingLayerError(InputError):
    """New data lack the layer that a model was trained on."""

    def __init__(self, cause: str, remedy: str = "", layer: str = "") -> None:
        super().__init__(cause, remedy)
        self.layer = layer


class PanelWarning(UserWarning):
    """A warning about the data, or about the reliability of a result.

    Examples:
        >>> import warnings
        >>> with warnings.catch_warnings(action="ignore", category=dp.PanelWarning):
        ...     kept = dp.exclude_features(expression, "no such probe")
    """

    diagnostic: "Diagnostic | None" = None  # with the code and the severity


class Diagnostic(Message):
    """A message from a check of the data or of a result. Each item of a result's `warnings` is one.

    As a string it is the finding and the remedy. That text holds nothing about single patients, so it may go
    into shareable files. `format_for_analyst` adds the sample ids and the confidential details.

    Attributes:
        code: A stable name for the type of diagnostic, such as "samples_left_out".
        finding: What was found.
        remedy: What to do about it.
        severity: "note" (routine), "warning" (it limits the result) or "critical" (it overrides the result).
        values: The numbers and names behind the finding.
        sample_ids: The samples that it concerns.
        confidential_details: Text with subject ids, dates or rare sample-sheet values.
    """

    code: str
    finding: Message
    remedy: Message
    severity: Severity
    values: dict[str, Any]
    sample_ids: tuple[str, ...]
    confidential_details: str

    def __new__(
        cls,
        code: str,
        finding: str,
        remedy: str = "",
        *,
        severity: Severity = "warning",
        values: Mapping[str, Any] | None = None,
        sample_ids: Iterable[object] = (),
        confidential_details: str = "",
    ) -> Self:
        diagnostic = super().__new__(cls, finding, " " if remedy else "", remedy)
        diagnostic.code = code
        diagnostic.finding = Message(finding)
        diagnostic.remedy = Message(remedy)
        diagnostic.severity = severity
        diagnostic.values = {name: _to_json_scalar(value) for name, value in (values or {}).items()}
        diagnostic.sample_ids = tuple(map(str, sample_ids))
        diagnostic.confidential_details = confidential_details
        return diagnostic

    def __getnewargs__(self) -> Any:
        return self.code, self.finding, self.remedy

    def replace_fields(self, **changes: Any) -> "Diagnostic":
        """Return a copy with other values for some fields."""
        return Diagnostic(**{name: getattr(self, name) for name in _DIAGNOSTIC_FIELDS} | changes)

    def add_prefix(self, prefix: str) -> "Diagnostic":
        """Return a copy whose finding starts with `prefix`, such as the name of a cohort."""
        return self.replace_fields(finding=Message(prefix, self.finding))

    def remove_patient_data(self) -> "Diagnostic":
        """Return a copy without sample ids and confidential details."""
        return self.replace_fields(sample_ids=(), confidential_details="")

    def format_for_analyst(self) -> Message:
        """Return the text with the sample ids and confidential details, for a terminal or a notebook."""
        samples = f" This concerns {format_names(self.sample_ids)}." if self.sample_ids else ""
        details = f" {self.confidential_details}" if self.confidential_details else ""
        return Message(self.finding, samples, details, " " if self.remedy else "", self.remedy)


_DIAGNOSTIC_FIELDS = tuple(Diagnostic.__annotations__)


def _to_json_scalar(value: Any) -> Any:
    """Return a NumPy scalar as Python's, and None for NaN or an infinity."""
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def deduplicate_diagnostics(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Return each diagnostic once, in order. Equal texts about different samples are both kept."""
    unique_diagnostics = {(str(diagnostic), diagnostic.sample_ids): diagnostic for diagnostic in diagnostics}
    return list(unique_diagnostics.values())


def _find_caller_stack_level() -> int:
    """Return the `stacklevel`, for a call in `warn`, of the first frame outside this package."""
    internal_paths = (_PACKAGE_DIRECTORY, contextlib.__file__)
    frame = sys._getframe(1)
    stack_level = 1
    while frame.f_back and frame.f_code.co_filename.startswith(internal_paths):
        frame = frame.f_back
        stack_level += 1
    return stack_level


def warn(diagnostic: Diagnostic) -> None:
    """Issue a `PanelWarning` that points at the user's line, or add it to the active `collect_warnings`."""
    collected_diagnostics = _collector.get()
    if collected_diagnostics is None:
        warning = PanelWarning(diagnostic.format_for_analyst())
        warning.diagnostic = diagnostic
        warnings.warn(warning, stacklevel=_find_caller_stack_level())
    else:
        collected_diagnostics.append(diagnostic)


@contextlib.contextmanager
def collect_warnings(prefix: str = "") -> Iterator[list[Diagnostic]]:
    """Yield a list that collects this thread's diagnostics in the block. Each is issued once, afterwards."""
    diagnostics: list[Diagnostic] = []
    token = _collector.set(diagnostics)
    try:
        yield diagnostics
    finally:  # They are issued before an error too, because they may explain it.
        _collector.reset(token)
        diagnostics[:] = [
            diagnostic.add_prefix(prefix) for diagnostic in deduplicate_diagnostics(diagnostics)
        ]
        for diagnostic in diagnostics:
            warn(diagnostic)
