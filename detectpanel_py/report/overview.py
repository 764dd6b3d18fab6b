"""The values that the template shows at the top of a report: conclusion, panel, estimates and diagnostics."""

from dataclasses import dataclass

from ..errors import Diagnostic
from ..records import SummaryRows
from ..validation import results
from .conclusion import build_conclusion
from .contents import ReportContents
from .diagnostics import list_report_diagnostics
from .estimates import Estimate, list_estimates, list_model_estimates
from .outcomes.registry import get_outcome_text
from .summaries.model import format_rule_rows

# Strongest first.
RUNG_DESCRIPTIONS = {
    results.OTHER_PLATFORM: "The locked model was tested on another cohort, measured in another way.",
    results.SAME_PLATFORM: "The locked model was tested on another cohort, measured in the same way.",
    results.HELD_OUT_STUDIES: "The discovery was repeated without each study, and tested on that study.",
    results.TEMPORAL: "A panel from the earlier samples was tested on later samples from the same source.",
    results.UNVERIFIED: "The locked model was tested on a cohort that may include discovery subjects.",
    results.NESTED_EVIDENCE_LEVEL: "The discovery was repeated on some samples, and tested on the others.",
}


@dataclass(frozen=True)
class ReportOverview:
    """The first section of a report.

    Attributes:
        question: What the discovery or the model predicts; None in a report that has neither.
        panel: The display names of the markers; None if no model was fitted or validated.
        rule_rows: What the model needs besides its markers, and its decision rule.
        estimates: The held-out estimates, strongest evidence first.
        reached_rungs: The rungs of the estimates that are evidence for the model, strongest first.
        conclusion: The labelled statements of the conclusion.
        warnings: The critical diagnostics and the warnings, the most serious first.
        notes: The routine diagnostics, which the report lists near its end.
    """

    question: str | None
    panel: list[str] | None
    rule_rows: SummaryRows
    estimates: list[Estimate]
    reached_rungs: list[str]
    conclusion: SummaryRows
    warnings: list[Diagnostic]
    notes: list[Diagnostic]

    @property
    def rung(self) -> str | None:
        """The strongest rung that was reached."""
        return next(iter(self.reached_rungs), None)

    @property
    def rung_scale(self) -> list[str]:
        """The rungs to show, weakest first. An unverified cohort is no goal, and shows only if reached."""
        return [
            rung
            for rung in reversed(RUNG_DESCRIPTIONS)
            if rung != results.UNVERIFIED or rung in self.reached_rungs
        ]


def build_overview(contents: ReportContents) -> ReportOverview:
    """Return the first section of the report on `contents`."""
    main_result = contents.nested or contents.model
    diagnostics = list_report_diagnostics(contents)
    rule_rows = []
    if contents.model is not None:
        rule_rows = format_rule_rows(
            contents.model, None if contents.nested is None else contents.nested.settings
        )
    return ReportOverview(
        question=None if main_result is None else get_outcome_text(main_result.outcome).question,
        panel=contents.list_panel_markers(),
        rule_rows=rule_rows,
        estimates=list_estimates(contents),
        reached_rungs=[estimate.rung for estimate in list_model_estimates(contents)],
        conclusion=build_conclusion(contents, diagnostics),
        warnings=[diagnostic for diagnostic in diagnostics if diagnostic.severity != "note"],
        notes=[diagnostic for diagnostic in diagnostics if diagnostic.severity == "note"],
    )
