"""The conclusion that opens a report and a printout. Every sentence follows from the results."""

from ...errors import Diagnostic
from ...messages import join_messages
from ...records import SummaryRows
from ..contents import ReportContents
from .advice import describe_limitation, describe_next_step
from .assays import describe_assays
from .evidence import describe_evidence, describe_supporting_results
from .finding import describe_finding
from .performance import describe_performance


def build_conclusion(contents: ReportContents, diagnostics: list[Diagnostic]) -> SummaryRows:
    """Return the labelled statements of the conclusion, given the ranked `diagnostics` of `contents`."""
    if contents.outcome is None:
        sentences_by_label = {"Finding": describe_supporting_results(contents)}
    else:
        sentences_by_label = {
            "Finding": describe_finding(contents, contents.outcome),
            "Expected performance": describe_performance(contents, contents.outcome),
            "Assays": describe_assays(contents),
            "Evidence": describe_evidence(contents),
        }
    sentences_by_label["Main limitation"] = describe_limitation(contents, diagnostics)
    sentences_by_label["Next step"] = describe_next_step(contents, diagnostics)
    return [
        (label, join_messages(" ", filter(None, sentences)))
        for label, sentences in sentences_by_label.items()
        if any(sentences)
    ]
