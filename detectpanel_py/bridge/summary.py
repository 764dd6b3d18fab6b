"""The printed summary of a comparison with R's detectPanel."""

from ..records import SummaryRows
from .compare import Comparison

_MAX_LISTED_FIELDS = 8


def _describe_verdict(comparison: Comparison) -> str:
    if not comparison.agrees:
        return "the results DISAGREE"
    if not comparison.table["same"].all():
        return "the results differ, but agree once the causes below are removed"
    if comparison.python_result is None:
        return "both runs fail without a result"
    return "the results are the same"


def summarize_comparison(comparison: Comparison) -> SummaryRows:
    """Return the verdict, the run times, the known causes and the first fields that differ."""
    table = comparison.table
    status_counts = table["status"].value_counts(sort=False)
    rows = [
        ("Verdict", _describe_verdict(comparison)),
        ("Fields", ", ".join(f"{count} {status}" for status, count in status_counts.items())),
    ]
    if table["largest_difference"].notna().any():
        rows.append(("Largest difference", f"{table['largest_difference'].max():.2g}"))
    rows.append(("Seconds", f"{comparison.python_seconds:.3g} in Python, {comparison.r_seconds:.3g} in R"))
    rows += [("Cause", cause) for cause in comparison.causes]
    is_listed = ~table["same"] if comparison.agrees else table["status"] == "differs"
    rows += [(row.field, row.detail) for row in table[is_listed].head(_MAX_LISTED_FIELDS).itertuples()]
    omitted_count = is_listed.sum() - _MAX_LISTED_FIELDS
    if omitted_count > 0:
        rows.append(("More", f"{omitted_count} more fields differ"))
    return rows
