"""Spreadsheet workbooks: xlsx, xls and ods."""

from __future__ import annotations

import functools
import io
import re
import zipfile
from typing import TYPE_CHECKING, Any

from ..._utils.formatting import format_names
from ...errors import InputError
from ...messages import Argument, Message
from ..limits import SIZE_LIMITS, check_size_limit
from ..row import Row, WorkbookRow

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_ZIP_MAGIC = b"PK\x03\x04"
_XLS_MAGIC = b"\xd0\xcf\x11\xe0"
# QuantStudio's other sheets hold the plate setup and the amplification curves.
_QUANTSTUDIO_RESULT_SHEETS = ("Results", "Primary_result")
_RUN_INFORMATION_SHEET = "Run Information"
_MAX_INSPECTED_ROWS = 200
_WORKSHEET_MEMBER = re.compile(r"xl/worksheets/[^/]+\.xml")
_DECLARED_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_XML_HEADER_BYTES = 4096
_CELL_ROW_NUMBER = re.compile(rb'c r="[A-Z]+(\d+)')
_FILLED_CELL = re.compile(rb'c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def is_workbook(content: bytes) -> bool:
    """Return whether `content` starts like a zip archive (xlsx, ods) or an xls file."""
    return content.startswith((_ZIP_MAGIC, _XLS_MAGIC))


def read_rows(content: bytes, sheet: str | None) -> list[Row]:
    """Return the rows of the worksheet `sheet`, or of the only one with a table if `sheet` is None."""
    from python_calamine import CalamineWorkbook, PasswordError

    try:
        if content.startswith(_ZIP_MAGIC):
            _check_archive(content)
        worksheet = _select_worksheet(CalamineWorkbook.from_filelike(io.BytesIO(content)), sheet)
        last_row_index, last_column_index = worksheet.end or (0, 0)
        check_size_limit("spreadsheet cells", (last_row_index + 1) * (last_column_index + 1))
        cells_by_row: list[Any] = worksheet.to_python(preserve_errors=True)
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    except PasswordError:
        raise InputError("The workbook is protected by a password.", "Save a copy without one.") from None
    except BaseException as error:  # On some corrupt files calamine panics, which is not an Exception.
        raise InputError(f"The file is not a readable workbook ({error}).", "Save it again.") from None
    first_row_index, _ = worksheet.start or (0, 0)
    return [
        WorkbookRow(line_number, cells) for line_number, cells in enumerate(cells_by_row, first_row_index + 1)
    ]


def _check_archive(content: bytes) -> None:
    """Raise `InputError` unless the zip archive is a workbook within the size limits.

    calamine allocates a worksheet's whole bounding rectangle, so one distant cell could exhaust the memory.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size_limit("bytes", sum(member.file_size for member in archive.infolist()))
        member_names = archive.namelist()
        if not any(name.startswith("xl/") or name == "content.xml" for name in member_names):
            raise InputError(
                f"The file is a zip archive of {format_names(member_names, 3)}, not a workbook.",
                "Extract it, or export a table with the program that wrote it.",
            )
        for name in filter(_WORKSHEET_MEMBER.fullmatch, member_names):
            with archive.open(name) as member:
                declared_cells = _DECLARED_LAST_CELL.findall(member.read(_XML_HEADER_BYTES))
            # The declared size may be absent, or include cells that are only formatted.
            if not declared_cells or _compute_area(declared_cells) > SIZE_LIMITS["spreadsheet cells"]:
                _check_filled_area(archive.read(name))


def _check_filled_area(xml: bytes) -> None:
    """Raise `InputError` if the rectangle around a worksheet's filled cells exceeds the limit.

    Listing the cells is slow, so it is skipped if the last row and the longest column name bound the area.
    """
    last_cell = _CELL_ROW_NUMBER.match(xml, xml.rfind(b'c r="'))
    if last_cell is None:
        return
    max_safe_letter_count = 0
    for last_column in (b"Z", b"ZZ"):
        if _compute_area([(last_column, last_cell[1])]) <= SIZE_LIMITS["spreadsheet cells"]:
            max_safe_letter_count = len(last_column)
    if re.search(rb'c r="[A-Z]{%d}' % (max_safe_letter_count + 1), xml):
        check_size_limit("spreadsheet cells", _compute_area(_FILLED_CELL.findall(xml)))


def _compute_area(references: list[tuple[bytes, bytes]]) -> int:
    """Return the area of the rectangle from A1 around `references` such as (b"C", b"7"), in row order."""
    if not references:
        return 0
    columns = {column for column, _ in references}
    last_column = max(columns, key=lambda column: (len(column), column))
    column_count = 0
    for letter in last_column:
        column_count = 26 * column_count + letter - ord("A") + 1
    _, last_row = references[-1]
    return column_count * int(last_row)


def _select_worksheet(workbook: CalamineWorkbook, sheet: str | None) -> CalamineSheet:
    """Return the worksheet `sheet`, or else QuantStudio's results, or else the only visible table."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    load_sheet = functools.cache(functools.partial(workbook.get_sheet_by_name, load_merged_cells=False))
    worksheets = [
        metadata for metadata in workbook.sheets_metadata if metadata.typ == SheetTypeEnum.WorkSheet
    ]
    titles = [metadata.name for metadata in worksheets]
    if sheet is not None:
        matches = [title for title in titles if title.strip().casefold() == str(sheet).strip().casefold()]
    else:
        for title in _QUANTSTUDIO_RESULT_SHEETS:
            if title in titles and _has_well_header(load_sheet(title)):
                return load_sheet(title)
        visible_titles = [
            metadata.name for metadata in worksheets if metadata.visible == SheetVisibleEnum.Visible
        ]
        table_titles = [
            title
            for title in visible_titles
            if title != _RUN_INFORMATION_SHEET and _has_table(load_sheet(title))
        ]
        matches = table_titles or titles[:1]
    if len(matches) != 1:
        raise InputError(
            f"The workbook has the sheets {format_names(titles)}.",
            Message("Name one of them with ", Argument("sheet", ...), "."),
        )
    return load_sheet(matches[0])


def _has_well_header(worksheet: CalamineSheet) -> bool:
    return any(cells[0] == "Well" for cells in worksheet.to_python(nrows=_MAX_INSPECTED_ROWS))


def _has_table(worksheet: CalamineSheet) -> bool:
    """Return whether several rows have several filled cells. A sheet of notes has one cell per row."""
    filled_counts = [len(cells) - cells.count("") for cells in worksheet.to_python(nrows=_MAX_INSPECTED_ROWS)]
    return sum(filled_count > 1 for filled_count in filled_counts) > 1
