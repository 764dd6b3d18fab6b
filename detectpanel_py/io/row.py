"""Rows of an input file, whose cells are read as text."""

import datetime
import itertools
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

_WHITESPACE = " \t\u00a0\u2007\u202f\u3000\u200b\ufeff"
_TAB_OR_NEWLINE = re.compile(r"[\t\r\n]")


class Row:
    """A row of cells. They are stored as one tab-separated string, which needs less memory than a list.

    Attributes:
        line_number: The row's line in the file, from 1.
        is_terminated: False if the file ends in this row, without a line terminator.
    """

    __slots__ = ("_text", "is_terminated", "line_number")

    def __init__(self, line_number: int, text: str) -> None:
        self.line_number = line_number
        self.is_terminated = True
        self._text = text

    @staticmethod
    def from_cells(line_number: int, cells: Iterable[str]) -> "Row":
        """Return a row of `cells`. A tab or newline inside a cell becomes a space."""
        cells = list(cells)
        if _TAB_OR_NEWLINE.search("".join(cells)):
            cells = [_TAB_OR_NEWLINE.sub(" ", cell) for cell in cells]
        return Row(line_number, "\t".join(cells))

    @property
    def text(self) -> str:
        """Return the cells, joined by tabs."""
        return self._text

    @property
    def cell_count(self) -> int:
        """Return the number of cells, including empty ones at the end."""
        return self._text.count("\t") + 1

    @property
    def filled_width(self) -> int:
        """Return the number of cells up to the last non-empty one."""
        stripped = self._text.rstrip(_WHITESPACE)
        return stripped.count("\t") + 1 if stripped else 0

    def get_cells(self, min_count: int = 0) -> list[str]:
        """Return the stripped cells, padded with empty strings to `min_count`."""
        cells = [cell.strip(_WHITESPACE) for cell in self.text.split("\t")]
        return cells + [""] * (min_count - len(cells))

    def get_first_cells(self, max_count: int) -> list[str]:
        """Return at most `max_count` stripped cells, without splitting the rest of a long row."""
        cells = self._text.split("\t", max_count)[:max_count]
        return [cell.strip(_WHITESPACE) for cell in cells]

    def get_cell(self, index: int) -> str:
        """Return one stripped cell, or an empty string if `index` is beyond the end of the row."""
        cells = self._text.split("\t", index + 1)
        return cells[index].strip(_WHITESPACE) if index < len(cells) else ""

    def is_note(self) -> bool:
        """Return whether the row is a title or a footnote: several words in the first cell, and no others."""
        return self.filled_width == 1 and " " in self.get_cell(0)


class WorkbookRow(Row):
    """A row of a worksheet. Its cells are formatted on demand, because formatting numbers is slow.

    Attributes:
        values: The cells, with the types that the workbook stores.
    """

    __slots__ = ("values",)

    def __init__(self, line_number: int, values: list[Any]) -> None:
        super().__init__(line_number, "")
        self.values = values

    @property
    def text(self) -> str:
        return "\t".join(map(_format_cell, self.values))

    @property
    def cell_count(self) -> int:
        return len(self.values)

    @property
    def filled_width(self) -> int:
        for index in reversed(range(len(self.values))):
            if isinstance(self.values[index], float) or self.get_cell(index):
                return index + 1
        return 0

    def get_first_cells(self, max_count: int) -> list[str]:
        return [_format_cell(value) for value in self.values[:max_count]]

    def get_cell(self, index: int) -> str:
        return _format_cell(self.values[index]) if index < len(self.values) else ""


def find_tagged_row(rows: list[Row], *tags: str) -> int | None:
    """Return the index of the first row whose first cell is one of `tags`, ignoring letter case."""
    folded_tags = {tag.casefold() for tag in tags}
    for index, row in enumerate(rows):
        if row.get_cell(0).casefold() in folded_tags:
            return index
    return None


def drop_title_rows(rows: list[Row]) -> list[Row]:
    """Return the rows without the notes at their start, unless all of them are notes."""
    return list(itertools.dropwhile(Row.is_note, rows)) or rows


def _format_cell(value: object) -> str:
    """Return a workbook's cell as the text that a CSV export would hold, with dates in ISO format."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, str):
        if not value:
            return value
        return unicodedata.normalize("NFC", _TAB_OR_NEWLINE.sub(" ", value)).strip(_WHITESPACE)
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    # An error cell, such as #DIV/0!, keeps its text in the attribute `value`.
    return str(getattr(value, "value", value))
