"""GCT files, versions 1.2 and 1.3: a version line, a line of dimensions, and a table."""

import pandas as pd

from ...errors import InputError
from ..header import MAX_TITLE_ROWS
from ..options import ReadOptions
from ..row import Row, find_tagged_row
from ..table import build_table
from ..table_format import TaggedFormat
from ..wide_table import read_wide_table

_VERSION_TAGS = ("#1.2", "#1.3")
_MAX_DIMENSION_DIGITS = 9


def _is_gct(rows: list[Row]) -> bool:
    return find_tagged_row(rows[:MAX_TITLE_ROWS], *_VERSION_TAGS) is not None


def _parse_dimensions(rows: list[Row]) -> list[int]:
    """Return the numbers of features, samples, feature annotation columns and sample annotation rows."""
    fields = rows[1].text.split() if len(rows) > 2 else []
    are_integers = all(field.isdecimal() and len(field) <= _MAX_DIMENSION_DIGITS for field in fields)
    if len(fields) not in (2, 4) or not are_integers:
        raise InputError("A GCT file must have its numbers of rows and columns on line 2, and then a table.")
    dimensions = [int(field) for field in fields]
    if len(dimensions) == 2:
        dimensions += [1, 0]  # Version 1.2 always has one annotation column, Description.
    return dimensions


def _read_gct(rows: list[Row], separator: str, options: ReadOptions) -> pd.DataFrame:
    """Return the measurements. Raise `InputError` if their shape differs from the declared one."""
    rows = rows[find_tagged_row(rows, *_VERSION_TAGS) :]
    feature_count, sample_count, annotation_column_count, annotation_row_count = _parse_dimensions(rows)
    table = build_table(rows[2], rows[3 + annotation_row_count :], separator)
    columns = {index: table.names[index] for index in range(1 + annotation_column_count, len(table.names))}
    if len(table.rows) != feature_count or len(columns) != sample_count:
        raise InputError(
            f"Line {rows[1].line_number} states {feature_count} rows and {sample_count} samples, but there "
            f"are {len(table.rows)} and {len(columns)}.",
            "Copy the file again if it is truncated, or correct that line.",
        )
    return read_wide_table(table, options, columns)


GCT = TaggedFormat(matches=_is_gct, read_assay=_read_gct)
