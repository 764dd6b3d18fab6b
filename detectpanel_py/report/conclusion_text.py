"""`format_conclusion`: the conclusion of a report, as text."""

from ..discovery.results import Discovery, Nested
from ..model.panel_model import PanelModel
from ..planning.results import AdditionalResults
from ..types import FilePath
from ..validation.results import Assessment
from .conclusion import build_conclusion
from .diagnostics import list_report_diagnostics
from .inputs import load_report_contents
from .printout import wrap_row


def format_conclusion(
    result: Discovery | Nested | PanelModel | Assessment | FilePath, validations: AdditionalResults = ()
) -> str:
    """Return the conclusion with which a report on these results opens.

    Args:
        result: A discovery, a model or a validation; or the directory that it was exported to.
        validations: Further results on the same model or data, as for `write_report`.

    Returns:
        A paragraph each on the finding, the expected performance, the evidence, the main limitation and the
        next step.

    Examples:
        >>> fit = dp.discover_panel(expression, metadata, "group", preset="log")
        >>> dp.format_conclusion(fit).startswith("Finding: The panel of")
        True
    """
    contents = load_report_contents(result, validations)
    conclusion = build_conclusion(contents, list_report_diagnostics(contents))
    return "\n".join(wrap_row(label, text) for label, text in conclusion)
