"""NanoString's RCC files and count tables, with the background correction of miRNA probes."""

import re

import numpy as np
import pandas as pd

from ...data.headings import NamePattern
from ...errors import Diagnostic, InputError, warn
from ..header import MAX_TITLE_ROWS
from ..options import ReadOptions
from ..row import Row, find_tagged_row
from ..table import Table
from ..table_format import HeaderFormat

_POSITIVE_CONTROL = "POS_A(128)"
# A probe name with its correction factor, such as "hsa-miR-579-3p|0.069".
_PROBE_WITH_FACTOR = re.compile(r"(?P<name>.+)\|(?P<factor>0(?:\.\d+)?|\d\.\d+)")
_CODE_CLASS = NamePattern("codeclass")
_PLEXSET_CODE_CLASS = re.compile(r"Endogenous\ds")


def is_rcc(rows: list[Row]) -> bool:
    """Return whether the rows are those of an RCC file, which holds one lane."""
    return find_tagged_row(rows[:MAX_TITLE_ROWS], "<Header>") is not None


def extract_code_summary(rows: list[Row]) -> list[Row]:
    """Return the rows of an RCC file's count table."""
    begin = find_tagged_row(rows, "<Code_Summary>")
    end = find_tagged_row(rows, "</Code_Summary>")
    if begin is None or end is None or end <= begin + 2:
        raise InputError("The NanoString RCC file is truncated or has no counts.", "Copy it again.")
    return rows[begin + 1 : end]


class _CountTableFormat(HeaderFormat):
    """A count table whose probe names may carry background correction factors."""

    def read_assay(self, table: Table, options: ReadOptions) -> pd.DataFrame:
        _check_not_plexset(table)
        probe_names = table.get_column(self.find_id_column(table))
        if not any(map(_PROBE_WITH_FACTOR.fullmatch, probe_names)):
            return self.read_values(table, options)
        is_positive_control = np.array(probe_names) == _POSITIVE_CONTROL
        return _correct_probe_background(self.read_values(table, options, is_positive_control))


def _check_not_plexset(table: Table) -> None:
    for index in _CODE_CLASS.find_indices(table.names):
        if any(map(_PLEXSET_CODE_CLASS.fullmatch, table.get_column(index))):
            raise InputError(
                "The file is a NanoString PlexSet lane, which holds eight samples.",
                "Export the counts from nSolver.",
            )


def _correct_probe_background(counts: pd.DataFrame) -> pd.DataFrame:
    """Subtract each probe's ligation background, and remove the factors and the positive control.

    The background is the factor times the lane's positive control count. It depends on the reagent lot.
    """
    probes = counts.drop(index=_POSITIVE_CONTROL, errors="ignore")
    names = []
    factors = np.zeros(len(probes))
    for index, probe_name in enumerate(probes.index):
        match = _PROBE_WITH_FACTOR.fullmatch(probe_name)
        names.append(match["name"] if match else probe_name)
        if match:
            factors[index] = float(match["factor"])
    probes.index = names
    if not factors.any():
        return probes
    if _POSITIVE_CONTROL not in counts.index:
        warn(
            Diagnostic(
                "probe_background_not_corrected",
                f"Some miRNA probes have a background correction factor, but there is no {_POSITIVE_CONTROL} "
                "row to apply it to. Their counts include the background.",
                "Read the RCC files, or a table with the positive controls.",
            )
        )
        return probes
    warn(
        Diagnostic(
            "probe_background_corrected",
            "The background was subtracted from the miRNA probes that have a correction factor. It is the "
            f"factor times {_POSITIVE_CONTROL}.",
            severity="note",
        )
    )
    background = np.outer(factors, counts.loc[_POSITIVE_CONTROL]).round()
    background[factors == 0] = 0  # These probes need no control count, which may be missing.
    return (probes - background).clip(lower=0)


COUNT_TABLE = _CountTableFormat(
    name="NanoString's table",
    signature=("codeclass|classname", "(probe|gene)?name"),
    id_headings=("(probe|gene)?name",),
    annotation_headings=(
        "codeclass|classname|accession|annotation|nsprobeid|analytetype|samplesabovethreshold"
        "|(positive|negative)flag|targetsequence|speciesname"
    ),
    control_rules=(
        ("codeclass|classname", "positive.*|negative.*|spikein|ligation|binding|purification|reserved|"),
    ),
)
