"""Exact parsing of numbers with either decimal mark. An ambiguous "1,234" is an error, not a guess."""

import functools
import math
import re
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..data.missing_codes import is_missing_number
from ..errors import InputError
from ..messages import Argument, Message

# From a cell's row and column index to its location in an error message.
CellDescriber: TypeAlias = Callable[[int, int], str]

# A formula error is a defect in the file, so among measurements it is refused and not read as missing.
FORMULA_ERRORS = ("#DIV", "#NUM", "#VALUE", "#REF", "#NAME")
# What instruments and pipelines write for an undetected value, in addition to the codes of sample sheets.
_UNDETECTED_CODES = frozenset(
    {"none", "filtered", "not detected", "undetected", "undetermined", "undet", "undet.", "no ct", "no cq"}
)
_OPPOSITE_MARK = {".": ",", ",": "."}
_GROUP_SEPARATORS = " \u00a0\u202f\u2009'’"
_AMBIGUOUS_NUMBER = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER_WITH_TWO_MARKS = re.compile(r"\d[.,]\d{3}[.,]\d")
_MIN_CELLS_FOR_UNUSUAL_MARK = 100
_MAX_QUOTED_LENGTH = 60


def _compile_number_pattern(decimal_mark: str) -> re.Pattern[str]:
    """Return the pattern of a number with `decimal_mark`, optional digit grouping and optional exponent."""
    separators = _OPPOSITE_MARK[decimal_mark] + _GROUP_SEPARATORS
    integer = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{separators}]\d{{3}})+)"
    mantissa = rf"(?:{integer}(?:[{decimal_mark}]\d*)?|[{decimal_mark}]\d+)"
    return re.compile(rf"[-+−]?{mantissa}(?:[eE][-+]?\d+)?")


def _build_translation_table(decimal_mark: str) -> dict[int, str | None]:
    """Return the `str.translate` table that rewrites a number with `decimal_mark` in Python's syntax."""
    deletions = dict.fromkeys(_OPPOSITE_MARK[decimal_mark] + _GROUP_SEPARATORS)
    return str.maketrans({**deletions, decimal_mark: ".", "−": "-"})


_NUMBER_PATTERNS = {mark: _compile_number_pattern(mark) for mark in _OPPOSITE_MARK}
_TRANSLATION_TABLES = {mark: _build_translation_table(mark) for mark in _OPPOSITE_MARK}


@functools.lru_cache(maxsize=2**12)
def is_missing(cell: str) -> bool:
    """Return whether a cell of a numeric column is empty, or a code for a missing or undetected value."""
    if cell[:1].isdigit() or cell.startswith(FORMULA_ERRORS):
        return False
    return cell.casefold() in _UNDETECTED_CODES or is_missing_number(cell)


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number with either decimal mark."""
    return bool(_NUMBER_PATTERNS["."].fullmatch(cell) or _NUMBER_PATTERNS[","].fullmatch(cell))


def check_decimal_mark(decimal: str | None) -> None:
    """Raise `InputError` unless `decimal` is ".", "," or None."""
    if decimal not in (None, *_OPPOSITE_MARK):
        raise InputError(Message(Argument("decimal", ...), f" must be '.' or ',', not {decimal!r}."))


def parse_numbers(
    lines: list[str], separator: str, decimal: str | None, describe_cell: CellDescriber
) -> np.ndarray:
    """Parse lines of tab-separated cells into a float64 matrix of lines x cells, with NaN where missing.

    Args:
        lines: The cells of each row, joined by tabs.
        separator: The file's own separator, which indicates the conventional decimal mark.
        decimal: The decimal mark, or None to detect it.
        describe_cell: Returns the location of a cell for an error message.
    """
    decimal_mark = (
        decimal or _find_unambiguous_mark(lines) or _infer_conventional_mark(lines, separator, describe_cell)
    )
    values = _parse_plain_numbers(lines) if decimal_mark == "." else None
    if values is None:
        # Beside 31.2 and 28.75, "32,563" is more likely a typing error than thirty-two thousand.
        allows_grouping = decimal is not None or any(map(_NUMBER_WITH_TWO_MARKS.search, lines))
        parse_cell = functools.partial(_parse_cell, decimal_mark, allows_grouping)
        values = _load_matrix([line or " " for line in lines], functools.lru_cache(2**16)(parse_cell))
    is_invalid = np.isinf(values)
    if is_invalid.any():
        row_index, column_index = divmod(int(is_invalid.argmax()), values.shape[1])
        cell = lines[row_index].split("\t")[column_index].strip()
        raise _build_invalid_cell_error(cell, describe_cell(row_index, column_index), decimal_mark)
    return values


def _build_invalid_cell_error(cell: str, location: str, decimal_mark: str) -> InputError:
    if is_number(cell) and _OPPOSITE_MARK[decimal_mark] in cell:
        return InputError(
            f"The cell at {location} holds {cell!r}, but the decimal mark is {decimal_mark!r}.",
            Message(
                "Correct the cell, or state the mark with ",
                Argument("decimal", ...),
                " if the other one separates thousands.",
            ),
        )
    return InputError(
        f"The cell at {location} holds {cell[:_MAX_QUOTED_LENGTH]!r}, which is not a finite number.",
        "Correct it, or leave it empty if the value is missing.",
    )


def _load_matrix(lines: list[str], parse_cell: Callable[[str], float] | None) -> np.ndarray:
    return np.loadtxt(lines, delimiter="\t", comments=None, ndmin=2, converters=parse_cell)


def _parse_plain_numbers(lines: list[str]) -> np.ndarray | None:
    """Return the matrix from NumPy's own fast parser, or None if it cannot parse every cell."""
    if not all(lines):  # np.loadtxt would skip an empty line.
        return None
    try:
        return _load_matrix(lines, None)
    except ValueError:
        return None


def _parse_cell(decimal_mark: str, allows_grouping: bool, cell: str) -> float:
    """Return the cell's value, NaN if it is missing, or infinity if it is not a number."""
    cell = cell.strip()
    has_valid_marks = allows_grouping or _OPPOSITE_MARK[decimal_mark] not in cell
    if has_valid_marks and _NUMBER_PATTERNS[decimal_mark].fullmatch(cell):
        return float(cell.translate(_TRANSLATION_TABLES[decimal_mark]))
    return math.nan if is_missing(cell) else math.inf


def _find_unambiguous_mark(lines: list[str]) -> str | None:
    """Return the decimal mark of the first cell that is a number under only one mark, or None."""
    for line in lines:
        if "." not in line and "," not in line:
            continue
        for cell in line.split("\t"):
            marks = [mark for mark, pattern in _NUMBER_PATTERNS.items() if pattern.fullmatch(cell.strip())]
            if len(marks) == 1:
                return marks[0]
    return None


def _find_ambiguous_cell(lines: list[str]) -> tuple[int, int, str] | None:
    """Return the row index, column index and text of the first cell such as "1,234", or None."""
    for row_index, line in enumerate(lines):
        if "." not in line and "," not in line:
            continue
        for column_index, cell in enumerate(line.split("\t")):
            if _AMBIGUOUS_NUMBER.fullmatch(cell.strip()):
                return row_index, column_index, cell.strip()
    return None


def _infer_conventional_mark(lines: list[str], separator: str, describe_cell: CellDescriber) -> str:
    """Return the decimal mark when every cell with a mark is like "1,234". Raise `InputError` if unclear."""
    ambiguous_cell = _find_ambiguous_cell(lines)
    if ambiguous_cell is None:
        return "."
    row_index, column_index, cell = ambiguous_cell
    integer_part = cell[:-4]
    mark = cell[-4]
    if not _is_decimal_mark(mark, lines, separator):
        raise InputError(
            f"The cell at {describe_cell(row_index, column_index)} holds {cell!r}, and nothing shows whether "
            f"{mark!r} marks decimals or thousands.",
            Message(
                "Pass ",
                Argument("decimal", mark),
                f" if it is about {integer_part}, or ",
                Argument("decimal", _OPPOSITE_MARK[mark]),
                f" if it is {cell.replace(mark, '')}.",
            ),
        )
    return mark


def _is_decimal_mark(mark: str, lines: list[str], separator: str) -> bool:
    """Return whether the separator and the other cells rule out that `mark` separates thousands."""
    cells = [cell.strip() for line in lines for cell in line.split("\t")]
    integer_lengths = {len(cell) for cell in cells if cell.isdigit()}
    conventional_mark = "," if separator == ";" else "."
    if mark == conventional_mark:
        # Counts in the thousands occur together with counts in the hundreds; Ct values do not.
        return separator == "," or max(integer_lengths, default=0) != 3
    if integer_lengths or len(cells) < _MIN_CELLS_FOR_UNUSUAL_MARK or separator == ",":
        return False
    ambiguous_cells = filter(_AMBIGUOUS_NUMBER.fullmatch, cells)
    return all(len(cell.lstrip("-+−")) <= len("99.999") for cell in ambiguous_cells)
