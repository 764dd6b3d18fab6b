"""QIIME 2's feature tables and sample sheets. In a sheet, an id with # marks a comment or a directive."""

import re

from ...data import headings
from ...errors import InputError
from ..header import MAX_PREAMBLE_ROWS, MAX_TITLE_ROWS
from ..row import Row
from ..table import Table, drop_leading_comments

_DIRECTIVE = re.compile(r"#q2:\w+", re.IGNORECASE)
_COMMENTED_ID_HEADING = re.compile(r"#(sample|otu) ?id", re.IGNORECASE)


def is_feature_table(table: Table) -> bool:
    """Return whether the table has the header of a BIOM feature table that was converted to text."""
    return table.names[0] == "#OTU ID"


def check_not_sample_sheet(table: Table) -> None:
    """Raise `InputError` if a table that is read as an assay has a directive such as #q2:types."""
    if any(_find_directive_column(row) is not None for row in table.rows[:MAX_TITLE_ROWS]):
        raise InputError(
            "The file is a QIIME 2 sample sheet.",
            "Pass it as the sample sheet, and the feature table as the matrix.",
        )


def parse_directives(rows: list[Row]) -> tuple[list[Row], list[int]]:
    """Return a sheet's rows without comments and directives, and the columns declared categorical."""
    id_column = None
    categorical_columns = []
    table_rows = []
    for row in rows:
        directive_column = _find_directive_column(row)
        if directive_column is None:
            table_rows.append(row)
            continue
        id_column = directive_column
        cells = [cell.casefold() for cell in row.get_cells()]
        if cells[directive_column] == "#q2:types":
            categorical_columns = [index for index, cell in enumerate(cells) if cell == "categorical"]
    header, *body_rows = _drop_preamble(table_rows)
    is_qiime_sheet = id_column is not None or header.get_cell(0).startswith("#")
    if is_qiime_sheet:  # In other sheets, #1 may be an id.
        body_rows = [row for row in body_rows if not row.get_cell(id_column or 0).startswith("#")]
    return [header, *body_rows], categorical_columns


def _find_directive_column(row: Row) -> int | None:
    """Return the index of the cell that names a directive, or None. It is in the column of ids."""
    if not _DIRECTIVE.search(row.text):
        return None
    return next((index for index, cell in enumerate(row.get_cells()) if _DIRECTIVE.fullmatch(cell)), None)


def _drop_preamble(rows: list[Row]) -> list[Row]:
    """Return the rows from a header such as #SampleID on, or else without the leading comments."""
    first_rows = rows[:MAX_PREAMBLE_ROWS]
    max_width = max(
        (row.filled_width for row in first_rows if not row.get_cell(0).startswith("#")), default=0
    )
    for index, row in enumerate(first_rows):
        first_cell = row.get_cell(0)
        if _COMMENTED_ID_HEADING.fullmatch(first_cell) and row.filled_width >= max_width:
            return rows[index:]
        if first_cell in headings.ID and not first_cell.startswith("#"):
            break
    return drop_leading_comments(rows)
