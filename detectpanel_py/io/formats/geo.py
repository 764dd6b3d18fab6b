"""Files of the Gene Expression Omnibus (GEO): series matrices, and DataSets in SOFT format."""

import itertools

import pandas as pd

from ...errors import InputError
from ..header import MAX_TITLE_ROWS
from ..options import ReadOptions
from ..row import Row, find_tagged_row
from ..short_rows import check_short_rows
from ..table import Table, build_table
from ..table_format import TaggedFormat
from ..wide_table import read_wide_table

_SAMPLE_PREFIX = "!sample_"
# The fields that are read besides the characteristics.
_SAMPLE_FIELDS = (
    "title",
    "source_name_ch1",
    "source_name_ch2",
    "organism_ch1",
    "platform_id",
    "submission_date",
)


def _is_series_matrix(rows: list[Row]) -> bool:
    tags = (row.get_cell(0).casefold() for row in rows[:MAX_TITLE_ROWS])
    return any(tag.startswith(("!series_", _SAMPLE_PREFIX)) for tag in tags)


def _read_series_matrix(rows: list[Row], separator: str, options: ReadOptions) -> pd.DataFrame:
    begin = find_tagged_row(rows, "!series_matrix_table_begin")
    end = find_tagged_row(rows, "!series_matrix_table_end")
    if begin is None or end is None:
        raise InputError("The series matrix is truncated: its table has no end.", "Download it again.")
    if end <= begin + 2:
        raise InputError(
            "The series matrix holds no values. For sequencing studies GEO keeps the counts in a "
            "supplementary file: pass that as the matrix, and this file as the sample sheet."
        )
    return read_wide_table(build_table(rows[begin + 1], rows[begin + 2 : end], separator), options)


def _read_series_samples(rows: list[Row], separator: str, options: ReadOptions) -> Table:
    """Return the sample sheet of a series matrix, with one column for each characteristic."""
    sample_rows = [row for row in rows if row.get_cell(0).casefold().startswith(_SAMPLE_PREFIX)]
    accession_index = find_tagged_row(sample_rows, "!sample_geo_accession")
    if accession_index is None or sample_rows[accession_index].filled_width < 2:
        raise InputError("The series matrix has no !Sample_geo_accession line.", "Download it again.")
    accession_row = sample_rows[accession_index]
    table = build_table(accession_row, sample_rows, separator)
    if not table.names[0]:
        raise InputError("The series matrix lacks a sample's accession.", "Download it again.")
    if not options.pad_rows:
        check_short_rows(table)

    records = [{"geo_accession": accession} for accession in table.names[1:]]
    for row in table.rows:
        tag, *cells = row.get_cells()
        field = tag.casefold().removeprefix(_SAMPLE_PREFIX)
        if field not in _SAMPLE_FIELDS and not field.startswith("characteristics"):
            continue
        for record, cell in zip(records, cells, strict=False):
            if cell:
                name, value = _parse_field(field, cell)
                record[name] = f"{record[name]}; {value}" if name in record else value
    names = list(dict.fromkeys(itertools.chain.from_iterable(records)))
    record_rows = []
    for record in records:
        record_rows.append(Row(accession_row.line_number, "\t".join(record.get(name, "") for name in names)))
    return Table(names, record_rows, ",")


def _parse_field(field: str, cell: str) -> tuple[str, str]:
    """Return the column name and the value of a cell.

    Each cell names its own characteristic, because a sample that lacks one has the rest shifted up a line.
    """
    name, colon, value = cell.partition(":")
    if field.startswith("characteristics") and colon and name.strip():
        channel_suffix = "_ch2" if field.endswith("ch2") else ""
        return name.strip() + channel_suffix, value.strip()
    return field.removesuffix("_ch1"), cell


def _is_dataset(rows: list[Row]) -> bool:
    return any(row.get_cell(0).upper().startswith(("^DATABASE", "^DATASET")) for row in rows[:MAX_TITLE_ROWS])


def _read_dataset(rows: list[Row], separator: str, options: ReadOptions) -> pd.DataFrame:
    begin = find_tagged_row(rows, "!dataset_table_begin")
    end = find_tagged_row(rows, "!dataset_table_end")
    if begin is None or end is None or end <= begin + 2:
        raise InputError(
            "The file is a GEO SOFT file without a complete DataSet table.", "Use the series matrix."
        )
    table = build_table(rows[begin + 1], rows[begin + 2 : end], separator)
    sample_columns = {index: name for index, name in enumerate(table.names) if name.startswith("GSM")}
    return read_wide_table(table, options, sample_columns or None)


SERIES_MATRIX = TaggedFormat(
    matches=_is_series_matrix, read_assay=_read_series_matrix, read_samples=_read_series_samples
)
DATASET = TaggedFormat(matches=_is_dataset, read_assay=_read_dataset)
