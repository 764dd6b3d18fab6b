"""SomaScan's ADAT files.

The table has a row for each well, with the sample annotation on the left and a column for each reagent on
the right. The rows above its header annotate the reagents.
"""

from typing import NamedTuple

import pandas as pd

from ..._utils.formatting import format_unknown_names
from ...data.provenance import attach_preset
from ...errors import InputError
from ...messages import Argument, Message
from ..header import MAX_TITLE_ROWS
from ..options import ReadOptions
from ..row import Row, find_tagged_row
from ..table import Table, build_table
from ..table_format import TaggedFormat
from ..wells import warn_flagged_samples
from ..wide_table import read_wide_table

_CONTROL_RULE = ("sampletype", "buffer|blank|calibrator|qc")


class _AdatContent(NamedTuple):
    """The parsed table of an ADAT file.

    Attributes:
        table: The rows of the specimens. The reagents' columns are named by SeqId.
        reagent_fields: For each field of the reagents, its value in every column.
        sample_field_count: The number of columns of sample annotation. The next column names the reagent
            fields, and the measurements follow it.
    """

    table: Table
    reagent_fields: dict[str, list[str]]
    sample_field_count: int


def _is_adat(rows: list[Row]) -> bool:
    return find_tagged_row(rows[:MAX_TITLE_ROWS], "^HEADER") is not None


def _parse_adat(rows: list[Row], separator: str) -> _AdatContent:
    """Return the table without control wells. Raise `InputError` if it is incomplete."""
    begin = find_tagged_row(rows, "^TABLE_BEGIN")
    rows = [] if begin is None else rows[begin + 1 :]
    header_index = next((index for index, row in enumerate(rows) if row.get_cell(0)), 0)
    if header_index == 0 or header_index + 1 == len(rows):
        raise InputError("The SomaScan ADAT file has no samples.", "Copy it again if it is truncated.")
    header = rows[header_index]
    sample_field_count = header.filled_width
    column_count = rows[0].filled_width
    reagent_fields = {
        row.get_cell(sample_field_count): row.get_cells(column_count)[:column_count]
        for row in rows[:header_index]
    }
    sample_field_names = header.get_first_cells(sample_field_count)
    if "SeqId" not in reagent_fields or "SampleId" not in sample_field_names:
        raise InputError("The SomaScan ADAT file lacks SeqId or SampleId.", "Use it as it was delivered.")
    names = sample_field_names + reagent_fields["SeqId"][sample_field_count:]
    table = build_table(Row.from_cells(header.line_number, names), rows[header_index + 1 :], separator)
    table = table.select_rows(~table.match_rows(_CONTROL_RULE))
    if not table.rows:
        raise InputError("The SomaScan ADAT file holds only controls.", "Export the samples too.")
    return _AdatContent(table, reagent_fields, sample_field_count)


def _read_samples(rows: list[Row], separator: str, options: ReadOptions) -> Table:
    table, _, sample_field_count = _parse_adat(rows, separator)
    sample_rows = [
        Row.from_cells(row.line_number, row.get_first_cells(sample_field_count)) for row in table.rows
    ]
    return Table(table.names[:sample_field_count], sample_rows, separator)


def _read_assay(rows: list[Row], separator: str, options: ReadOptions) -> pd.DataFrame:
    """Return the protein reagents x samples. `feature_id` selects the reagent field that names them."""
    table, reagent_fields, sample_field_count = _parse_adat(rows, separator)
    id_field = options.feature_id or "SeqId"
    if id_field not in reagent_fields:
        suggestion = format_unknown_names([id_field], reagent_fields)
        raise InputError(Message(Argument("feature_id", ...), f" must name a field, not {suggestion}."))
    empty_field = [""] * len(table.names)
    reagent_types = reagent_fields.get("Type", empty_field)
    targets = reagent_fields.get("Target", empty_field)
    protein_columns = {
        index: reagent_fields[id_field][index]
        for index in range(sample_field_count + 1, len(table.names))
        if reagent_types[index].casefold() in ("", "protein") and targets[index] != "Fc_MOUSE"
    }
    id_column = table.names.index("SampleId")
    warn_flagged_samples(table, table.get_ids(id_column, None))
    table_options = ReadOptions(decimal=options.decimal, pad_rows=options.pad_rows)
    return attach_preset(read_wide_table(table, table_options, protein_columns, id_column).T, "intensity")


ADAT = TaggedFormat(matches=_is_adat, read_assay=_read_assay, read_samples=_read_samples)
