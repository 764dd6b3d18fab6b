"""Printing: results go to standard output, and warnings and errors to standard error."""

import io
import sys
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ..errors import Diagnostic, PanelWarning
from .spelling import format_message


class Console:
    """Standard output and standard error, for the command `command_name`."""

    def __init__(self, command_name: str, options_by_command: Mapping[str, Collection[str]]) -> None:
        self._command_name = command_name
        self._options_by_command = options_by_command
        self._printed_texts: set[str] = set()
        if isinstance(sys.stdout, io.TextIOWrapper):  # A redirected stream may default to a legacy code page.
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")

    def print_error(self, message: str) -> None:
        self._print_message("error", message)

    def print_diagnostic(self, diagnostic: Diagnostic) -> None:
        """Print a diagnostic with its severity and code, unless it was printed before."""
        text = diagnostic.format_for_analyst()
        # A printout repeats the diagnostics that the run issued, some with the result's name as a prefix.
        if not any(text.endswith(printed_text) for printed_text in self._printed_texts):
            self._printed_texts.add(text)
            self._print_message(diagnostic.severity, text, f" [{diagnostic.code}]")

    def print_result(self, result: Any, related_results: Sequence[Any] = ()) -> None:
        """Print the results under one conclusion, and their diagnostics to standard error."""
        from ..report.printout import Printout, build_printout

        printout = build_printout(result, related_results)
        for diagnostic in printout.diagnostics:
            self.print_diagnostic(diagnostic)
        print(printout._replace(diagnostics=[]).format())
        for related_result in related_results:
            print(f"\n{Printout(related_result.title, [], related_result.get_summary_rows(), []).format()}")

    @contextmanager
    def redirect_warnings(self) -> Iterator[None]:
        """Print the Python warnings that the block issues, each once."""
        with warnings.catch_warnings():
            warnings.simplefilter("always", PanelWarning)
            warnings.showwarning = self._show_warning  # type: ignore[assignment]
            yield

    def _show_warning(self, warning: Warning | str, *_source_location: Any) -> None:
        diagnostic = getattr(warning, "diagnostic", None)
        if diagnostic is not None:
            self.print_diagnostic(diagnostic)
        elif str(warning) not in self._printed_texts:
            self._printed_texts.add(str(warning))
            self._print_message("warning", str(warning))

    def _print_message(self, label: str, message: str, suffix: str = "") -> None:
        text = format_message(message, self._command_name, self._options_by_command)
        print(f"detectpanel: {label}: {text}{suffix}", file=sys.stderr)
