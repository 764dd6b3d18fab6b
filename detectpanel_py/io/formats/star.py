"""STAR's gene counts (ReadsPerGene.out.tab), which have a column for each strandedness."""

import pandas as pd

from ...data.headings import NamePattern, normalize_name
from ...errors import Diagnostic, warn
from ...messages import Argument, Message
from ..row import Row, drop_title_rows
from ..table import Table, build_table

# The second spellings are those of GDC's copies, which have a header.
_STRAND_HEADINGS = {
    "unstranded": NamePattern("unstranded"),
    "forward": NamePattern("forward|strandedfirst"),
    "reverse": NamePattern("reverse|strandedsecond"),
}
STRANDS = tuple(_STRAND_HEADINGS)
_MAX_UNSTRANDED_RATIO = 4


def find_table(rows: list[Row], separator: str) -> Table | None:
    """Return the table with a header added, or None unless `rows` are STAR's headerless output."""
    rows = drop_title_rows(rows)
    names = ["feature", *STRANDS]
    if rows[-1].filled_width != len(names) or normalize_name(rows[0].get_cell(0)) != "nunmapped":
        return None
    return build_table(Row.from_cells(rows[0].line_number, names), rows, separator)


def find_strand_columns(names: list[str]) -> dict[str, int]:
    """Return the column index for each of `STRANDS`, or an empty dict unless all have a column."""
    columns = {}
    for strand, heading in _STRAND_HEADINGS.items():
        indices = heading.find_indices(names)
        if not indices:
            return {}
        columns[strand] = indices[0]
    return columns


def select_strand(counts: pd.DataFrame, strand: str | None) -> pd.DataFrame:
    """Return the column for `strand`. For None, return the unstranded one, and warn if that looks wrong."""
    columns = find_strand_columns(list(counts.columns))
    if strand is None:
        forward_total = counts.iloc[:, columns["forward"]].sum()
        reverse_total = counts.iloc[:, columns["reverse"]].sum()
        if max(forward_total, reverse_total) > _MAX_UNSTRANDED_RATIO * min(forward_total, reverse_total):
            likely_strand = "forward" if forward_total > reverse_total else "reverse"
            warn(
                Diagnostic(
                    "stranded_library",
                    "The library looks stranded, and STAR's unstranded counts were read.",
                    Message(
                        Argument("strand", likely_strand),
                        " also separates genes that overlap. Use the same strand for training and for new "
                        "samples.",
                    ),
                    severity="note",
                )
            )
    return counts.iloc[:, [columns[strand or "unstranded"]]]
