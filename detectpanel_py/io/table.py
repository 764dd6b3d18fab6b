"""A table of text cells, and its construction from the rows of a file."""

import itertools
import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from .._utils.formatting import format_names, format_unknown_names
from ..data import headings
from ..data.headings import NamePattern
from ..errors import InputError
from ..messages import Argument, Message
from .header import find_header_index
from .numbers import is_number
from .row import Row

# From a column's index in a table to its name in the result.
ColumnMap: TypeAlias = dict[int, str]
# A pattern for normalised headings, and a case-insensitive pattern for the cells below them.
RowRule: TypeAlias = tuple[str, str]

_MAX_COMMENT_LOOKAHEAD = 20


@dataclass(frozen=True)
class Table:
    """Column names and the rows below them. A row may omit the empty cells at its end.

    Attributes:
        names: The column headings.
        rows: The rows below the header.
        separator: The file's cell separator, which indicates the conventional decimal mark.
    """

    names: list[str]
    rows: list[Row]
    separator: str

    def get_column(self, index: int) -> list[str]:
        """Return the cells of one column."""
        return [row.get_cell(index) for row in self.rows]

    def find_column(self, *patterns: NamePattern) -> int | None:
        """Return the index of the first column that matches `patterns`, which are in order of preference."""
        for pattern in patterns:
            indices = pattern.find_indices(self.names)
            if indices:
                return indices[0]
        return None

    def has_column(self, *patterns: NamePattern) -> bool:
        """Return whether any heading matches any of `patterns`."""
        return self.find_column(*patterns) is not None

    def get_column_index(self, name: str, argument: str) -> int:
        """Return the index of the column that the user named in `argument`, in any case or punctuation."""
        if name in self.names:
            return self.names.index(name)
        normalized_names = [headings.normalize_name(heading) for heading in self.names]
        normalized_name = headings.normalize_name(str(name))
        if normalized_names.count(normalized_name) != 1:
            suggestion = format_unknown_names([name], self.names)
            raise InputError(Message(Argument(argument, ...), f" must name a column, not {suggestion}."))
        return normalized_names.index(normalized_name)

    def list_columns(self, excluded: Container[int]) -> list[int]:
        """Return the indices of the columns that have a name or a value, other than those in `excluded`."""
        return [
            index
            for index, name in enumerate(self.names)
            if index not in excluded and (name or any(row.get_cell(index) for row in self.rows))
        ]

    def match_rows(self, *rules: RowRule) -> np.ndarray:
        """Return a mask of the rows that match any of `rules`."""
        mask = np.zeros(len(self.rows), bool)
        for heading_pattern, cell_pattern in rules:
            for index in NamePattern(heading_pattern).find_indices(self.names):
                cells = self.get_column(index)
                matching_cells = set(filter(re.compile(cell_pattern, re.IGNORECASE).fullmatch, set(cells)))
                mask |= np.fromiter((cell in matching_cells for cell in cells), bool)
        return mask

    def select_rows(self, mask: Iterable[bool]) -> "Table":
        """Return a copy with the rows where `mask` is true."""
        return replace(self, rows=list(itertools.compress(self.rows, mask)))

    def starts_with_row_numbers(self) -> bool:
        """Return whether the first column numbers the rows from 0 or 1, as pandas and R write it."""
        if self.names[0] not in headings.ROW_NUMBER:
            return False
        cells = self.get_column(0)
        numbers = [str(number) for number in range(len(cells) + 1)]
        return cells in (numbers[:-1], numbers[1:])

    def has_unique_values(self, index: int) -> bool:
        """Return whether the cells of a column are distinct and non-empty, as ids must be."""
        return len(set(self.get_column(index)) - {""}) == len(self.rows)

    def get_ids(self, index: int, argument: str | None) -> list[str]:
        """Return a column of ids. Raise `InputError` if one is empty or repeated.

        Args:
            index: The column.
            argument: The argument with which the user can select another column, if there is one.
        """
        ids = self.get_column(index)
        column_label = repr(self.names[index] or index + 1)
        alternative = Message(".")
        if argument:
            alternative = Message(", or name a column of distinct ids with ", Argument(argument, ...), ".")
        if "" in ids:
            line_number = self.rows[ids.index("")].line_number
            raise InputError(
                f"Line {line_number} has no id in column {column_label}.",
                Message("Fill it in, or delete the row if it holds units, totals or notes", alternative),
            )
        duplicates = find_duplicates(ids)
        if duplicates:
            first_index = ids.index(duplicates[0])
            second_index = ids.index(duplicates[0], first_index + 1)
            raise InputError(
                f"Column {column_label} repeats {format_names(duplicates)} "
                f"(lines {self.rows[first_index].line_number} and {self.rows[second_index].line_number}).",
                Message("Merge or rename those rows", alternative),
            )
        return ids


def find_duplicates(names: Sequence[str]) -> list[str]:
    """Return the names that occur more than once, in order of first occurrence."""
    return [name for name, count in Counter(names).items() if count > 1]


def check_column_names(columns: ColumnMap) -> None:
    """Raise `InputError` if one of `columns` has no name, or two have the same name."""
    for index, name in columns.items():
        if not name:
            raise InputError(f"Column {index + 1} has values but no name.", "Name it or delete it.")
    duplicates = find_duplicates(list(columns.values()))
    if duplicates:
        raise InputError(f"The header repeats {format_names(duplicates)}.", "Give each column a unique name.")


def drop_leading_comments(rows: list[Row]) -> list[Row]:
    """Return the rows without the `#` lines above the table. A header such as `#OTU ID` is kept."""
    for index, row in enumerate(rows):
        if not _is_comment(row) or _is_commented_header(
            row, rows[index + 1 : index + _MAX_COMMENT_LOOKAHEAD]
        ):
            return rows[index:]
    raise InputError("Every line is a comment (starts with #).", "Pass a file with a table.")


def _is_comment(row: Row) -> bool:
    return row.get_cell(0).startswith("#")


def _is_commented_header(row: Row, following_rows: list[Row]) -> bool:
    """Return whether a row that starts with `#` has an id heading, and fits the first data row below it."""
    data_row = next(itertools.filterfalse(_is_comment, following_rows), None)
    if data_row is None or row.filled_width <= 1 or row.cell_count < data_row.cell_count:
        return False
    if not headings.ID.matches_any(row.get_first_cells(2)):
        return False
    is_last_comment = data_row is following_rows[0]
    return (is_last_comment and row.cell_count == data_row.cell_count) or row.get_cell(0) in headings.SAMPLE


def find_table(rows: list[Row], separator: str) -> Table:
    """Return the table in `rows`, whose header is detected by its shape."""
    header_index = find_header_index(rows)
    return build_table(rows[header_index], rows[header_index + 1 :], separator)


def build_table(header: Row, rows: list[Row], separator: str) -> Table:
    """Return the table of `rows` without comment lines. Raise `InputError` if they do not fit `header`."""
    rows = [row for row in rows if not (_is_comment(row) and row.filled_width == 1)]
    if not rows:
        raise InputError(
            f"There are no rows below the header on line {header.line_number}.", "Export it again."
        )
    names = header.get_cells()
    header_width = header.filled_width
    max_row_width = max(row.filled_width for row in rows)
    has_extra_cell = max_row_width == header_width + 1 and all(
        row.cell_count == len(names) + 1 for row in rows
    )
    if names[0] and has_extra_cell:
        first_cells = rows[0].get_cells()
        if names[0] in headings.ID and is_number(first_cells[1]) and not is_number(first_cells[0]):
            raise InputError(
                f"The header on line {header.line_number} is one name short.",
                "Name every column, including the ids.",
            )
        # R's write.table writes no heading for the row names.
        names = ["", *names]
        header_width += 1
    table = Table(names[: max(header_width, max_row_width)], rows, separator)
    _check_row_widths(table, header.line_number, max_row_width)
    return table


def _check_row_widths(table: Table, header_line_number: int, max_row_width: int) -> None:
    """Raise `InputError` for a row that is too long, truncated, or too short in a space-separated file."""
    column_count = len(table.names)

    def describe_mismatch(row: Row, cell_count: int) -> str:
        return (
            f"Line {row.line_number} has {cell_count} cells, but the header on line {header_line_number} has "
            f"{column_count}."
        )

    short_row = next((row for row in table.rows if row.cell_count < column_count and not row.is_note()), None)
    if short_row is not None:
        cause = describe_mismatch(short_row, short_row.cell_count)
        if not short_row.is_terminated:
            raise InputError(cause, "The file ends there, so it may be truncated.")
        if table.separator == " ":  # Spaces do not show which cell is absent.
            raise InputError(cause, "Fill in the missing cells.")
    if max_row_width > column_count:
        long_row = next(row for row in table.rows if row.filled_width > column_count)
        raise InputError(
            describe_mismatch(long_row, long_row.filled_width),
            "Look for an extra separator, a column without a name, or a second table in the file.",
        )
