"""Olink's wide layout, which has a header row for each field of the assays.

Olink's long layout needs no conversion: `long_table` reads it.
"""

from ...data.headings import NamePattern, normalize_name
from ...errors import InputError
from ..options import ReadOptions
from ..row import Row
from ..short_rows import check_short_rows
from ..table import Table, build_table

_MAX_HEADER_ROWS = 12
_QC_WARNING = NamePattern("qcwarning")
_NON_SAMPLE_ROW = NamePattern(
    r"(max|plate)?lod|missingdatafreq|normali[sz]ation|assaywarning|[lu]loq|lowestquantifiablelevel|unit"
    r"|platelql|uniprot(id)?|panel(version)?|sampleid"
)
_LONG_COLUMN_NAMES = ("SampleID", "Assay", "OlinkID", "QC_Warning", "Assay_Warning")


def convert_wide_to_long(rows: list[Row], separator: str, options: ReadOptions) -> Table | None:
    """Return the table in Olink's long layout, or None if `rows` are not in its wide layout."""
    index_by_field = {
        normalize_name(row.get_cell(0)): index for index, row in enumerate(rows[:_MAX_HEADER_ROWS])
    }
    if "assay" not in index_by_field or "olinkid" not in index_by_field:
        return None
    assay_row = rows[index_by_field["assay"]]
    column_count = assay_row.filled_width
    assays = assay_row.get_cells(column_count)
    olink_ids = rows[index_by_field["olinkid"]].get_cells(column_count)
    first_body_index = max(index_by_field["assay"], index_by_field["olinkid"]) + 1
    body_rows = [row for row in rows[first_body_index:] if row.filled_width > 1]
    table = build_table(Row.from_cells(assay_row.line_number, assays), body_rows, separator)

    value_columns = [index for index in range(1, column_count) if olink_ids[index].startswith("OID")]
    if not value_columns:
        return None
    samples = table.select_rows(row.get_cell(0) not in _NON_SAMPLE_ROW for row in table.rows)
    if not samples.rows:
        raise InputError("The file is Olink's wide table, but has no samples.", "Export it again.")
    if not options.pad_rows:
        check_short_rows(samples)

    qc_columns = _QC_WARNING.find_indices(assays)
    assay_flags = _get_assay_flags(table, column_count)
    long_rows = []
    for row in samples.rows:
        cells = row.get_cells(column_count)
        is_flagged = any(cells[index].casefold().startswith("warn") for index in qc_columns)
        sample_flag = "Warning" if is_flagged else ""
        for index in value_columns:
            long_cells = (
                cells[0],
                assays[index],
                olink_ids[index],
                sample_flag,
                assay_flags[index],
                cells[index],
            )
            long_rows.append(Row.from_cells(row.line_number, long_cells))
    return Table([*_LONG_COLUMN_NAMES, _get_value_heading(set(index_by_field))], long_rows, separator)


def _get_assay_flags(table: Table, column_count: int) -> list[str]:
    """Return the cells of the row "Assay warning", or empty ones if there is none."""
    for row in table.rows:
        if normalize_name(row.get_cell(0)) == "assaywarning":
            return row.get_cells(column_count)
    return [""] * column_count


def _get_value_heading(fields: set[str]) -> str:
    """Return the long layout's heading for the quantity that the wide layout's title row names."""
    if "ctdata" in fields:
        return "Ct"
    if "quantifieddata" in fields:
        return "Quantified_value"
    return "NPX"
