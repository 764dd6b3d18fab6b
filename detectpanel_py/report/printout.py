"""The printout of a result: its conclusion, its summary rows and its diagnostics."""

import textwrap
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any, NamedTuple

from ..errors import Diagnostic
from ..messages import render_message
from ..records import Record, SummaryRows
from .ranking import rank_diagnostics

_LINE_WIDTH = 100
_INDENT = "  "


class Printout(NamedTuple):
    """What a result shows in a terminal or a notebook. Its texts may hold references to arguments.

    Attributes:
        title: The type of result.
        conclusion: The labelled statements of the conclusion; empty if the result has no held-out estimate.
        rows: The labelled values.
        diagnostics: The diagnostics, the most serious first.
    """

    title: str
    conclusion: SummaryRows
    rows: SummaryRows
    diagnostics: list[Diagnostic]

    def list_rows(self) -> SummaryRows:
        """Return every labelled line, without the headings."""
        return [row for _, rows in self._list_sections() for row in rows]

    def format(self) -> str:
        """Return the plain text, in the spelling of the active interface."""
        lines = [self.title]
        for heading, rows in self._list_sections():
            if heading:
                lines += ["", heading]
            if rows is self.conclusion:
                lines += [wrap_row(label, text, _INDENT) for label, text in rows]
            else:
                lines += [f"{_INDENT}{label}: {render_message(text)}" for label, text in rows]
        return "\n".join(lines)

    def format_html(self) -> str:
        """Return the HTML that a notebook shows."""
        parts = [f"<p><strong>{escape(self.title)}</strong></p>"]
        for heading, rows in self._list_sections():
            if heading:
                parts.append(f"<p><em>{heading}</em></p>")
            parts += ["<table>", *(_format_html_row(label, text) for label, text in rows), "</table>"]
        return "".join(parts)

    def _list_sections(self) -> list[tuple[str, SummaryRows]]:
        """Return each non-empty section with its heading."""
        notes = [diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "note"]
        problems = [diagnostic for diagnostic in self.diagnostics if diagnostic.severity != "note"]
        sections = [
            ("Conclusion", self.conclusion),
            ("Details" if self.conclusion else "", self.rows),
            ("Diagnostics", _format_diagnostic_rows(problems)),
            ("Routine notes", _format_diagnostic_rows(notes)),
        ]
        return [(heading, rows) for heading, rows in sections if rows]


def wrap_row(label: str, text: str, indent: str = "") -> str:
    """Return a labelled paragraph with a hanging indent. Marker names and options are not broken."""
    return textwrap.fill(
        f"{label}: {render_message(text)}",
        _LINE_WIDTH,
        initial_indent=indent,
        subsequent_indent=indent + _INDENT,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _format_html_row(label: str, text: str) -> str:
    return (
        f'<tr><th style="text-align:left">{escape(label)}</th>'
        f'<td style="text-align:left">{escape(str(render_message(text)))}</td></tr>'
    )


def _format_diagnostic_rows(diagnostics: Iterable[Diagnostic]) -> SummaryRows:
    return [
        (f"{diagnostic.severity.capitalize()} [{diagnostic.code}]", diagnostic.format_for_analyst())
        for diagnostic in diagnostics
    ]


def _assess_result(result: Record, related_results: Sequence[Any]) -> tuple[SummaryRows, list[Diagnostic]]:
    """Return the conclusion and the ranked diagnostics, as a report on the same results has them."""
    if "rung" not in result:  # It is no evidence on a panel's performance.
        return [], rank_diagnostics(getattr(result, "warnings", []))
    # Only these results need the validation and planning packages.
    from .conclusion import build_conclusion
    from .diagnostics import list_report_diagnostics
    from .inputs import load_report_contents

    contents = load_report_contents(result, related_results)
    diagnostics = list_report_diagnostics(contents)
    if contents.outcome is None:  # A permutation test has no conclusion beyond its rows.
        return [], diagnostics
    return build_conclusion(contents, diagnostics), diagnostics


def build_printout(result: Record, related_results: Sequence[Any] = ()) -> Printout:
    """Return the printout of `result`. Its conclusion and diagnostics also cover `related_results`."""
    conclusion, diagnostics = _assess_result(result, related_results)
    return Printout(result.title, conclusion, result.get_summary_rows(), diagnostics)
