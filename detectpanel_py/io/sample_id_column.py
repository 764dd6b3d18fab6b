"""Detection of the column of sample ids in a sample sheet."""

import re

from .._utils.formatting import format_names
from ..data import headings
from ..errors import InputError
from ..messages import Argument, Message
from .numbers import is_missing, is_number
from .table import Table

# Numbers that are codes: with leading zeros, plate wells such as 1E5, or more digits than a float holds.
NUMERIC_CODE = re.compile(r"0\d.*|\d+[eE]\d+|\d{16,}")
_MAX_CATEGORY_COUNT = 10


def find_sample_id_column(table: Table) -> int | None:
    """Return the index of the column of sample ids, or None for a table of markers that has none.

    In order of preference, it is: R's row names; a column with a heading such as "sample"; a first column of
    unique text; a unique column with a heading such as "id"; a first column of unique integers.
    """
    sample_columns = headings.SAMPLE.find_indices(table.names)
    generic_columns = list(
        filter(table.has_unique_values, headings.GENERIC_SAMPLE_ID.find_indices(table.names))
    )
    has_row_numbers = table.starts_with_row_numbers()
    first_cells = table.get_column(0)
    has_row_names = not table.names[0] and table.has_unique_values(0)
    if has_row_names and not (sample_columns and all(map(str.isdigit, first_cells))):
        return generic_columns[0] if has_row_numbers and generic_columns else 0
    if sample_columns:
        return next(filter(table.has_unique_values, sample_columns), sample_columns[0])

    first_data_column = 1 if has_row_numbers else 0
    unique_text_columns = [
        index
        for index in range(first_data_column, len(table.names))
        if table.has_unique_values(index) and not _is_numeric(table.get_column(index))
    ]
    if first_data_column in unique_text_columns:
        return first_data_column
    if generic_columns:
        return generic_columns[0]

    starts_with_unique_integers = table.has_unique_values(0) and all(map(str.isdecimal, first_cells))
    if starts_with_unique_integers and headings.is_id_heading(table.names[0]):
        return 0
    if not unique_text_columns:
        marker_columns = [index for index in range(len(table.names)) if _could_be_marker(table, index)]
        if starts_with_unique_integers and _are_first_integers_ids(table, marker_columns):
            return 0
        if len(marker_columns) >= 2 and not _has_repeated_ids(table, marker_columns):
            return None
    raise InputError(
        f"None of the columns ({format_names(table.names)}) is clearly a column of distinct sample ids.",
        Message(
            "Name the column with ",
            Argument("sample_id", ...),
            ", or add one with the heading 'sample'. Each sample needs one row.",
        ),
    )


def _is_numeric(cells: list[str]) -> bool:
    """Return whether `cells` are numbers. Some may be missing or censored, and among fractions mistyped."""
    filled_cells = [cell for cell in cells if not is_missing(cell) and not cell.startswith(("<", ">"))]
    numbers = list(filter(is_number, filled_cells))
    fraction_count = sum(not number.isdecimal() for number in numbers)
    return bool(numbers) and (len(numbers) == len(filled_cells) or 2 * fraction_count > len(filled_cells))


def _could_be_marker(table: Table, index: int) -> bool:
    """Return whether a column is numeric, with more distinct values than a code or a grade has."""
    distinct_cells = {cell for cell in table.get_column(index) if not is_missing(cell)}
    has_many_values = len(distinct_cells) > min(_MAX_CATEGORY_COUNT, len(table.rows) / 2)
    return (
        has_many_values and table.names[index] not in headings.CLINICAL and _is_numeric(list(distinct_cells))
    )


def _are_first_integers_ids(table: Table, marker_columns: list[int]) -> bool:
    """Return whether a first column of unique integers holds ids, such as tube numbers, and not a marker."""
    if table.names[0] in headings.CLINICAL:
        return False
    cells = table.get_column(0)
    other_marker_columns = [index for index in marker_columns if index != 0]
    if len(other_marker_columns) < 2 or any(map(NUMERIC_CODE.fullmatch, cells)):
        return True
    if cells == sorted(cells, key=int):
        return True
    has_fixed_length = len(set(map(len, cells))) == 1
    has_count_markers = any(
        all(map(str.isdecimal, table.get_column(index))) for index in other_marker_columns
    )
    return has_fixed_length and not has_count_markers


def _has_repeated_ids(table: Table, marker_columns: list[int]) -> bool:
    """Return whether a table without unique ids has an id column, which shows several rows per sample.

    Subject ids do not count, because a subject may have several samples.
    """
    other_names = [name for index, name in enumerate(table.names) if index not in marker_columns]
    return any(headings.is_id_heading(name) and name not in headings.SUBJECT for name in other_names)
