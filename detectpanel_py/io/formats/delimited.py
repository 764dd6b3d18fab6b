"""Delimited text files, such as CSV and TSV."""

import csv
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from ...data import headings
from ...errors import Diagnostic, InputError, warn
from ..limits import check_size_limit
from ..row import Row

# Comments, and the settings and section names that instruments and GEO write above a table.
_NON_TABLE_LINE = re.compile(r'#|"?\* |[!^]\w+ = |\[[\w ]+\]$')
_QUOTED_TEXT = re.compile(r'"[^"]*"')
_COMMON_SEPARATORS = "\t;,"
_ALL_SEPARATORS = "\t;,| "
_MAX_INSPECTED_LINES = 200
_MAX_INSPECTED_LINE_LENGTH = 200_000
_MAX_HEADER_CANDIDATES = 10
_MAX_HEADING_LENGTH = 50


def read_rows(content: bytes, separator: str | None) -> tuple[list[Row], str]:
    """Return the rows of a text file, including empty ones, and `separator`, which is detected if None."""
    text = _decode_text(content)
    check_size_limit("lines", text.count("\n"))
    lines = text.split("\n")
    del text  # A large file would otherwise be in memory once more while its rows are built.
    separator = separator or _detect_separator(lines)
    rows = list(_split_lines(lines, separator))
    rows[-1].is_terminated = False  # If the file ends with a line terminator, this row is empty.
    return rows, separator


def _decode_text(content: bytes) -> str:
    """Return the text in Unicode's composed form (NFC), with a line feed as every line terminator."""
    from bs4 import UnicodeDammit

    # A byte-order mark decides, or else the first of these that fits. Tables hold too little prose for
    # statistical detection. Any bytes fit Latin-1, so the library never attempts it.
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"])
    text = decoded.unicode_markup or ""
    if decoded.original_encoding == "latin-1" or "\0" in text:
        raise InputError(
            "The file is not plain text in UTF-8, UTF-16 or Windows-1252.",
            "Save it as UTF-8 CSV or as .xlsx.",
        )
    if decoded.original_encoding == "cp1252":
        words = re.split(r"[ -@\t\r\n]", text)
        example = next((word for word in words if not word.isascii()), "")
        warn(
            Diagnostic(
                "legacy_encoding",
                "The file is not UTF-8, so it was read as Windows-1252.",
                "If its letters look wrong, save it as UTF-8.",
                severity="note",
                confidential_details=f"One word reads {example[:30]!r}.",
            )
        )
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")


def _detect_separator(lines: list[str]) -> str:
    """Return the separator that splits most lines into equally many cells.

    In a tie, it is the one that delimits an id heading. A bar or a space is considered only if the best
    common separator is in neither the first nor the last inspected line, or R has quoted between spaces.
    """
    table_lines = (line for line in lines if line.strip() and not _NON_TABLE_LINE.match(line))
    inspected_lines = [
        _QUOTED_TEXT.sub("", line[:_MAX_INSPECTED_LINE_LENGTH])
        for line in itertools.islice(table_lines, _MAX_INSPECTED_LINES)
    ]

    def score_separator(separator: str) -> tuple[int, bool]:
        first_cells = [
            line[:_MAX_HEADING_LENGTH].split(separator)[0]
            for line in inspected_lines[:_MAX_HEADER_CANDIDATES]
        ]
        return _count_consistent_lines(inspected_lines, separator), headings.ID.matches_any(first_cells)

    best_separator = max(_COMMON_SEPARATORS, key=score_separator)
    outer_lines = inspected_lines[:1] + inspected_lines[-1:]
    if any(best_separator in line for line in outer_lines) and '" "' not in lines[0]:
        return best_separator
    return max(_ALL_SEPARATORS, key=score_separator)


def _count_consistent_lines(lines: list[str], separator: str) -> int:
    """Return the largest number of lines that contain `separator` equally often."""
    line_counts = Counter(line.count(separator) for line in lines if separator in line)
    # One line may be a cell short, as the header from R's write.table is.
    totals = [
        line_count + min(line_counts[separator_count - 1], 1)
        for separator_count, line_count in line_counts.items()
    ]
    return max(totals, default=0)


def _split_lines(lines: list[str], separator: str) -> Iterator[Row]:
    """Yield a row for each record. Only lines with quotes or space separators need the slower CSV parser."""
    numbered_lines = enumerate(lines, 1)
    for line_number, line in numbered_lines:
        check_size_limit("columns", line.count(separator))
        if separator != " " and '"' not in line:
            text = line if separator == "\t" else line.replace("\t", " ").replace(separator, "\t")
            yield Row(line_number, text)
            continue
        # A quoted cell may continue on the next lines, which the parser then consumes.
        remaining_lines = itertools.chain(
            [line + "\n"], (next_line + "\n" for _, next_line in numbered_lines)
        )
        try:
            cells = next(csv.reader(remaining_lines, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            if not _NON_TABLE_LINE.match(line):
                raise InputError(
                    f"Line {line_number} has a quotation mark in an invalid position ({error}).",
                    "Close or remove it.",
                ) from None
            cells = [line]
        yield Row.from_cells(line_number, cells)
