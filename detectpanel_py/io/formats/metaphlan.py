"""Taxonomic profiles from MetaPhlAn and similar tools.

They list every rank, so each read is counted several times unless one rank is selected.
"""

import itertools
import re

import pandas as pd

from ..._utils.formatting import format_names
from ...data.provenance import attach_preset
from ...errors import Diagnostic, InputError, warn
from ...messages import Argument, Message
from ..row import Row

RANK_PREFIXES = {
    "phylum": "p",
    "class": "c",
    "order": "o",
    "family": "f",
    "genus": "g",
    "species": "s",
    "strain": "t",
}
_UNCLASSIFIED_IDS = ("unknown", "unclassified")
_LINEAGE_START = re.compile(r"[kd]__")
_ANALYSIS_HEADING = re.compile(r"Metaphlan\d?_Analysis")
_MAX_PREAMBLE_ROWS = 12
_MAX_INSPECTED_IDS = 20
_MAX_ROUNDED_PERCENTAGE = 100.5


def is_profile(frame: pd.DataFrame) -> bool:
    """Return whether the ids are lineages. The first or the last may denote the unclassified reads."""
    inner_ids = frame.index[1:-1][:_MAX_INSPECTED_IDS]
    return any(map(_LINEAGE_START.match, frame.index[:2])) and all(map(_LINEAGE_START.match, inner_ids))


def is_unclassified(frame: pd.DataFrame) -> bool:
    """Return whether `frame` is the profile of a sample in which no read was classified."""
    return frame.shape == (1, 1) and frame.index[0].casefold() in _UNCLASSIFIED_IDS


def drop_preamble(rows: list[Row]) -> list[Row]:
    """Return a profile's rows from its header on. The rows of any other file are returned unchanged.

    MetaPhlAn writes its header as the last of its comments. One version writes a second header below it.
    """
    start = _find_first_taxon_index(rows)
    comment_rows = [row for row in rows[:start] if row.get_cell(0).startswith("#")]
    other_rows = [row for row in rows[:start] if row not in comment_rows]
    if not comment_rows or not all(map(_is_unclassified_row, other_rows)):
        return other_rows + rows[start:]
    header = comment_rows[-1]
    if _ANALYSIS_HEADING.fullmatch(header.get_cell(1)) and header.filled_width == 2:
        return [Row.from_cells(header.line_number, ["clade_name", "relative_abundance"]), *rows[start:]]
    return [header, *other_rows, *rows[start:]]


def _is_unclassified_row(row: Row) -> bool:
    return row.get_cell(0).casefold() in _UNCLASSIFIED_IDS


def _find_first_taxon_index(rows: list[Row]) -> int:
    """Return the index of the first lineage, or of the only row of an unclassified sample; else 0."""
    first_rows = rows[:_MAX_PREAMBLE_ROWS]
    start = next((index for index, row in enumerate(first_rows) if _LINEAGE_START.match(row.get_cell(0))), 0)
    if start == 0 and len(rows) <= _MAX_PREAMBLE_ROWS and _is_unclassified_row(rows[-1]):
        return len(rows) - 1
    return start


def select_rank(frame: pd.DataFrame, rank: str | None) -> pd.DataFrame:
    """Return the taxa of `rank`.

    For None, a table that holds taxa together with their parents is reduced to its species, or else to its
    lowest rank. Any other table is returned unchanged.
    """
    lineages = frame.index.str.replace(";", "|")
    parents, _, taxa = zip(*(lineage.rpartition("|") for lineage in lineages), strict=True)
    if rank is None and not lineages.isin(parents).any():
        return frame
    prefixes = pd.Index([taxon.strip().partition("__")[0] for taxon in taxa])
    available_ranks = [name for name, prefix in RANK_PREFIXES.items() if prefix in prefixes]
    selected_rank = rank
    if selected_rank is None and available_ranks:
        selected_rank = "species" if "species" in available_ranks else available_ranks[-1]
    if selected_rank is None or selected_rank not in available_ranks:
        raise InputError(
            Message(
                f"The profile has no {selected_rank or 'rank'}. The ranks that ",
                Argument("rank", ...),
                f" can name are {format_names(available_ranks)}.",
            )
        )
    if rank is None:
        warn(
            Diagnostic(
                "one_taxonomic_rank",
                f"The table lists several taxonomic ranks, and only {selected_rank} was read.",
                Message("Choose another with ", Argument("rank", ...), "."),
                severity="note",
            )
        )
    return frame[prefixes == RANK_PREFIXES[selected_rank]]


def attach_abundance_preset(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` with the preset "proportion" for fractions or percentages, or else "sparse_counts"."""
    values = frame.to_numpy()
    is_relative = (values % 1 > 0).any() and not (values > _MAX_ROUNDED_PERCENTAGE).any()
    return attach_preset(frame, "proportion" if is_relative else "sparse_counts")


def fill_absent_taxa(frames: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Return the profiles with the same taxa, in order of first appearance, and 0 for those they lacked."""
    taxa = dict.fromkeys(itertools.chain.from_iterable(frame.index for frame in frames))
    index = pd.Index(list(taxa))
    return [frame.reindex(index, fill_value=0.0) for frame in frames]
