"""The report's section on a discovery's several assays."""

from ..._utils.estimate_format import format_signed_interval
from ...discovery.results import Nested
from ..blocks import MISSING_CELL, Block, Text, build_table, format_interval_cell
from ..figures import build_figures

_NOTE = (
    "The whole discovery was repeated on each assay alone, with the same samples, outer splits and panel "
    "sizes. A positive difference favours the combination. Each difference is paired, so its CI is a better "
    "guide than the overlap of two assays' own CIs. The best single assay was picked by these estimates, so "
    "its own estimate is slightly optimistic."
)


def build_assays_section(nested: Nested) -> list[Block]:
    """Return the table and the forest plot of each assay alone, and of their combination."""
    if nested.per_assay.empty:
        return []
    metric = nested.outcome.metric
    rows = []
    for row in nested.per_assay.to_dict("records"):
        gain = format_signed_interval(row[f"added_{metric.name}"], row["added_low"], row["added_high"])
        estimate = format_interval_cell(row, metric.name)
        rows.append([row["assay"], row["features"], f"{row['markers']:.1f}", estimate, gain])
    rows[-1][-1] = MISSING_CELL  # The last row is the combination.
    header = [
        "Assay",
        "Features",
        "Mean markers in the combined panel",
        f"{metric.label} (95% CI)",
        "Combination minus this assay (95% CI)",
    ]
    caption = (
        f"The held-out {metric.label} of panels from one assay (squares) and from all assays (diamond), with "
        "95% CIs. The dashed line is chance."
    )
    return [
        build_table("Each assay alone, and their combination", header, rows),
        Text(_NOTE, "note"),
        build_figures(nested, {"assays": caption}),
    ]
