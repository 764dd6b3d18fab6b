"""Detection of rows that lost a cell, which shifts every later value into the wrong column."""

from functools import cache
from statistics import mode
from typing import NamedTuple

from ..errors import InputError
from ..messages import Argument, Message
from .numbers import is_missing, is_number
from .row import Row
from .table import Table


class _ColumnContent(NamedTuple):
    """The types of value that the complete rows have in one column."""

    has_numbers: bool
    labels: set[str]


def check_short_rows(table: Table) -> None:
    """Raise `InputError` for a row with too few cells, unless its last value fits no later column.

    Any lost cell shifts the last value. If that value fits no later column, only empty cells were omitted.
    """
    cell_counts = [row.cell_count for row in table.rows]
    typical_count = mode(cell_counts)
    expected_count = max(len(table.names), typical_count)  # Some programs end every row with a separator.
    if min(cell_counts) >= expected_count:
        return
    complete_rows = [row for row in table.rows if row.cell_count >= typical_count]

    @cache
    def get_content(index: int) -> _ColumnContent:
        return _summarize_column(complete_rows, index)

    for row, cell_count in zip(table.rows, cell_counts, strict=True):
        last_index = row.filled_width - 1
        if cell_count >= expected_count or last_index < 1:
            continue
        max_shift = expected_count - cell_count
        for later_index in range(last_index + 1, min(last_index + 1 + max_shift, len(table.names))):
            if _fits_later_column(
                row.get_cell(last_index), get_content(last_index), get_content(later_index)
            ):
                raise InputError(
                    f"Line {row.line_number} has {cell_count} cells instead of {expected_count}. If a cell "
                    "was lost inside the row, the values after it are in the wrong columns.",
                    Message(
                        "Restore the cell. If short rows only omit empty cells at their end, pass ",
                        Argument("pad_rows", True),
                        ".",
                    ),
                )


def _summarize_column(rows: list[Row], index: int) -> _ColumnContent:
    cells = {row.get_cell(index) for row in rows}
    values = {cell for cell in cells if not is_missing(cell)}
    labels = {value for value in values if not is_number(value)}
    return _ColumnContent(has_numbers=len(labels) < len(values), labels=labels)


def _fits_later_column(cell: str, current: _ColumnContent, later: _ColumnContent) -> bool:
    """Return whether `cell`, which is in the `current` column, could be a value of the `later` one."""
    if is_missing(cell):
        return True
    if is_number(cell):
        return later.has_numbers or (bool(later.labels) and not current.has_numbers)
    return cell in later.labels or (bool(later.labels) and cell not in current.labels)
