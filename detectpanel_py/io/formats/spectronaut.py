"""Spectronaut's long report."""

import pandas as pd

from ...data.headings import NamePattern
from ...data.provenance import attach_preset
from ...messages import Argument, Message
from ..long_layout import LongTable
from ..long_table import read_long_table
from ..options import ReadOptions
from ..table import Table
from ..table_format import HeaderFormat

_RUN_HEADING = "rfilename"
_PROTEIN_HEADING = "pgprotein(groups|accessions)"


class _ReportFormat(HeaderFormat):
    """A long table with several quantities, which is read only if `values` selects one."""

    def check_supported(self, options: ReadOptions) -> None:
        if options.values is None:
            super().check_supported(options)

    def read_assay(self, table: Table, options: ReadOptions) -> pd.DataFrame:
        sample_column = table.find_column(NamePattern(_RUN_HEADING)) or 0
        if options.feature_id is None:
            feature_column = self.find_id_column(table)
        else:
            feature_column = table.get_column_index(options.feature_id, "feature_id")
        frame = read_long_table(LongTable(table, sample_column, feature_column), options)
        return attach_preset(frame, self.preset)


REPORT = _ReportFormat(
    name="a Spectronaut report, with a row for each precursor or run",
    signature=(_RUN_HEADING, _PROTEIN_HEADING),
    preset="intensity",
    id_headings=(_PROTEIN_HEADING,),
    unsupported_remedy=Message(
        "Export a pivot report of PG.Quantity, or pass ", Argument("values", "PG.Quantity"), "."
    ),
)
