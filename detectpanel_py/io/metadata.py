"""Reading a sample sheet."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..data import headings
from ..data.missing_codes import EMPTY_CELL_CODES
from ..errors import Diagnostic, InputError, warn
from ..messages import Argument, Message
from .files import FilePath, prefix_errors_with_path, read_rows, resolve_path
from .formats import TAGGED_FORMATS, h5ad, qiime
from .numbers import check_decimal_mark, is_missing, is_number, parse_numbers
from .options import ReadOptions
from .row import Row
from .sample_id_column import NUMERIC_CODE, find_sample_id_column
from .short_rows import check_short_rows
from .table import Table, check_column_names, find_table
from .wide_layout import find_label_rows

_DATE_HEADING = re.compile(r"(?:.*[\W_])?date(?:[\W_].*)?", re.IGNORECASE)
_MAX_EXACT_INTEGER = 2**53  # in float64
_LINKEDOMICS_TYPE_ROW = "data_type"


def read_metadata(
    path: FilePath,
    *,
    sample_id: str | None = None,
    sheet: str | None = None,
    decimal: Literal[".", ","] | None = None,
    pad_rows: bool = False,
) -> pd.DataFrame:
    """Read a sample sheet as a DataFrame of samples × fields, indexed by text ids.

    Reads tables as text, workbooks and Parquet, and QIIME 2's sheets. From an h5ad, GEO, SomaScan or
    MetaboAnalyst file it reads the sample annotation. Columns of plain numbers become numeric; ids, codes,
    dates and labels stay text. A table of markers without ids is indexed by row number, from 1.

    Args:
        path: The file.
        sample_id: The column of sample ids. By default it is detected.
        sheet: The sheet of a workbook that has several.
        decimal: "." or ",", for a column in which 1,234 is ambiguous.
        pad_rows: Whether a row with too few cells only omits empty cells at its end. By default it is
            refused if it could have lost a cell elsewhere.

    Returns:
        A DataFrame with a row for each sample.

    Examples:
        >>> metadata.to_csv("samples.csv")
        >>> dp.read_metadata("samples.csv").index[0]
        '01005'
    """
    metadata, _ = read_sample_sheet(path, sample_id, sheet, decimal, pad_rows)
    return metadata


def read_sample_sheet(
    path: FilePath, sample_id: str | None, sheet: str | None, decimal: str | None, pad_rows: bool = False
) -> tuple[pd.DataFrame, bool]:
    """Return what `read_metadata` does, and whether the file holds its measurements in a separate section."""
    check_decimal_mark(decimal)
    path = resolve_path(path)
    with prefix_errors_with_path(path):
        if h5ad.is_h5ad(path):
            if sample_id is not None:
                raise InputError(
                    "The sample ids of an h5ad file are the names of its observations.",
                    Message("Omit ", Argument("sample_id", ...), "."),
                )
            return h5ad.read_samples(path), True
        rows, separator = read_rows(path, sheet)
        for tagged_format in TAGGED_FORMATS:
            if tagged_format.read_samples is not None and tagged_format.matches(rows):
                table = tagged_format.read_samples(rows, separator, ReadOptions(pad_rows=pad_rows))
                return _build_frame(table, sample_id, decimal), True

        rows, categorical_columns = qiime.parse_directives(rows)
        table = find_table(rows, separator)
        if not pad_rows:
            check_short_rows(table)
        label_rows = [row for row in find_label_rows(table) if row.filled_width > 1]
        if label_rows and not headings.CLINICAL.matches_any(table.names[1:]):
            return _build_frame(_transpose_label_rows(table, label_rows), sample_id, decimal), True
        return _build_frame(table, sample_id, decimal, categorical_columns), False


def _transpose_label_rows(table: Table, label_rows: list[Row]) -> Table:
    """Return the sample sheet of a table that has samples in columns, and their labels in `label_rows`."""
    names = ["sample", *(row.get_cell(0) or "label" for row in label_rows)]
    label_cells = [row.get_cells(len(table.names))[1:] for row in label_rows]
    rows = [
        Row.from_cells(label_rows[0].line_number, [sample_name, *labels])
        for sample_name, *labels in zip(table.names[1:], *label_cells, strict=False)
        if any(labels)
    ]
    return Table(names, rows, table.separator)


def _build_frame(
    table: Table, sample_id: str | None, decimal: str | None, categorical_columns: Sequence[int] = ()
) -> pd.DataFrame:
    """Return the table as a DataFrame that is indexed by sample id. `categorical_columns` stay text."""
    table = _drop_footer_rows(table)
    if len(table.rows) > 1 and table.rows[0].get_cell(0) == _LINKEDOMICS_TYPE_ROW:
        table = replace(table, rows=table.rows[1:])

    if sample_id is None:
        id_column = find_sample_id_column(table)
    else:
        id_column = table.get_column_index(sample_id, "sample_id")
    if id_column is None:
        sample_ids = pd.RangeIndex(1, len(table.rows) + 1)
    else:
        sample_ids = pd.Index(table.get_ids(id_column, "sample_id"), name=table.names[id_column] or None)

    row_name_columns = [] if table.names[0] else [0]
    columns = {
        index: table.names[index] for index in table.list_columns(row_name_columns) if index != id_column
    }
    check_column_names(columns)
    if table.names[0] and sample_id is None and not table.has_column(headings.ID):
        _check_has_header(table, list(columns))

    padded_rows = [row.get_cells(len(table.names)) for row in table.rows]
    fields: dict[str, list[str | float] | np.ndarray] = {}
    for index, name in columns.items():
        cells = [row_cells[index] for row_cells in padded_rows]
        if index in categorical_columns:
            fields[name] = _mask_empty_cells(cells)
        else:
            fields[name] = _parse_column(table, name, cells, decimal)
    return pd.DataFrame(fields, index=sample_ids)


def _drop_footer_rows(table: Table) -> Table:
    """Return the table without the notes and summary rows at its end, and warn of each."""
    rows = list(table.rows)
    while len(rows) > 1:
        last_row = rows[-1]
        # Where ids have spaces, a row with only an id looks like a note.
        is_note = last_row.is_note() and not any(
            " " in row.get_cell(0) for row in rows if row.filled_width > 1
        )
        if not is_note and last_row.get_cell(0) not in headings.SUMMARY:
            break
        reason = "a note" if is_note else "a summary row"
        warn(
            Diagnostic(
                "left_out_of_metadata",
                f"Line {last_row.line_number} of the sample sheet was not read, because it is {reason}.",
                severity="note",
                confidential_details=f"It starts with {last_row.get_cell(0)!r}.",
            )
        )
        rows.pop()
    return replace(table, rows=rows)


def _check_has_header(table: Table, indices: list[int]) -> None:
    """Raise `InputError` if the heading of every column in `indices` is a number or one of its values."""

    def has_value_as_heading(index: int) -> bool:
        return is_number(table.names[index]) or table.names[index] in table.get_column(index)

    if indices and all(map(has_value_as_heading, indices)):
        raise InputError(
            f"The first row ({format_names(table.names, 3)}) looks like a sample rather than a header.",
            "Add a header, with 'sample' above the ids.",
        )


def _parse_column(
    table: Table, name: str, cells: list[str], decimal: str | None
) -> list[str | float] | np.ndarray:
    """Return a column as integers or floats if it holds only plain numbers, and otherwise as text."""
    if headings.is_id_heading(name):
        # "NA" is R's missing value, but also a person's initials, so only an empty id is missing.
        return [cell or np.nan for cell in cells]
    # "None" beside doses or grades is a value.
    filled_cells = [cell for cell in cells if cell.casefold() == "none" or not is_missing(cell)]
    text_cells = [cell for cell in filled_cells if not is_number(cell)]
    if text_cells:
        if len(text_cells) <= len(filled_cells) / 5:
            line_number = table.rows[cells.index(text_cells[0])].line_number
            warn(
                Diagnostic(
                    "numeric_column_as_text",
                    f"Column {name!r} is read as text, because some of its cells are not numbers.",
                    "Correct or empty those cells to use it as numbers.",
                    confidential_details=f"For example, line {line_number} holds {text_cells[0]!r}.",
                )
            )
        return _mask_empty_cells(cells)
    if not filled_cells or any(map(NUMERIC_CODE.fullmatch, filled_cells)) or _DATE_HEADING.fullmatch(name):
        return _mask_empty_cells(cells)

    def describe_cell(row_index: int, _: int) -> str:
        return f"line {table.rows[row_index].line_number}, column {name!r}"

    values = parse_numbers(cells, table.separator, decimal, describe_cell)[:, 0]
    is_integer = (values == np.trunc(values)) & (np.abs(values) < _MAX_EXACT_INTEGER)
    return values.astype(np.int64) if is_integer.all() else values


def _mask_empty_cells(cells: list[str]) -> list[str | float]:
    """Return the cells as text, with NaN for those that are empty or spelled like "NA"."""
    return [np.nan if cell.casefold() in EMPTY_CELL_CODES else cell for cell in cells]
