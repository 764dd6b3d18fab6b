"""Reading a wide table, which has a column for each sample or for each feature."""

import operator
import re
from typing import cast

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..data import headings
from ..data.provenance import CLINICAL_COLUMNS_ATTRIBUTE
from ..errors import Diagnostic, InputError, warn
from .mixed_columns import RowType, check_homogeneous_columns
from .numbers import is_missing, parse_numbers
from .options import ReadOptions
from .row import WorkbookRow
from .sample_columns import KEEP_COLUMN_REMEDY, find_rescaled_copies, select_requested_columns, warn_not_read
from .short_rows import check_short_rows
from .table import ColumnMap, Table, check_column_names
from .wide_layout import find_id_column, infer_row_type, select_measurement_columns, select_measurement_rows

_MONTH = "(?:Jan|Feb|Mar|Mrz|Apr|Sep|Sept|Oct|Okt|Nov|Dec|Dez)"
_DATE = re.compile(rf"\d\d?[-. ]+{_MONTH}(?:-\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{{4}}")
_MAX_SUMMED_COLUMNS = 50
_MIN_SUMMED_COLUMNS = 3
_MIN_SUMMANDS = 3


def read_wide_table(
    table: Table, options: ReadOptions, columns: ColumnMap | None = None, id_column: int | None = None
) -> pd.DataFrame:
    """Return the measurements as a float64 DataFrame, in the orientation of the table.

    Args:
        table: The table.
        options: The user's options. `values` and `feature_id` override the next two arguments.
        columns: The columns of measurements, if the format defines them. By default they are detected.
        id_column: The column of row ids, if the format defines it. By default it is detected.
    """
    if options.feature_id is not None:
        id_column = table.get_column_index(options.feature_id, "feature_id")
    elif id_column is None:
        id_column = find_id_column(table)
    table = select_measurement_rows(table, id_column)
    _warn_date_like_ids(table.get_column(id_column))
    ids = table.get_ids(id_column, "feature_id")

    if options.values is not None:
        columns = select_requested_columns(table.names, id_column, options.values)
    are_columns_detected = columns is None
    if columns is None:
        columns = select_measurement_columns(table, id_column)
    _check_columns(table, columns)
    if not options.pad_rows:
        check_short_rows(table)

    values = _parse_columns(table, columns, ids, options.decimal)
    names = list(columns.values())
    if _ends_with_total(values):
        warn_not_read([ids.pop()], "the sum of the other rows")
        values = values[:-1]
    if not are_columns_detected:
        return pd.DataFrame(values, index=ids, columns=names, copy=False)

    row_type = infer_row_type(table, id_column)
    values, names = _drop_derived_columns(values, names, row_type)
    check_homogeneous_columns(values, names, row_type)
    frame = pd.DataFrame(values, index=ids, columns=names, copy=False)
    demographic_names = [name for name in table.names if name in headings.PERSONAL and name not in names]
    if demographic_names:
        frame.attrs[CLINICAL_COLUMNS_ATTRIBUTE] = demographic_names
    return frame


def _warn_date_like_ids(ids: list[str]) -> None:
    dates = list(filter(_DATE.fullmatch, ids))
    if dates:
        warn(
            Diagnostic(
                "ids_like_dates",
                "Some ids look like gene names that a spreadsheet converted to dates, as it does with MARCH1 "
                "and SEPT2.",
                "They are read unchanged; the pipeline's original file has the correct names.",
                confidential_details=f"They are {format_names(dates)}.",
            )
        )


def _check_columns(table: Table, columns: ColumnMap) -> None:
    """Raise `InputError` unless `columns` are uniquely named columns of measurements that have cells."""
    has_only_statistics = all(name in headings.TEST_STATISTIC for name in columns.values())
    if has_only_statistics and table.has_column(headings.TEST_RESULT):
        raise InputError(
            "The table holds the results of a test, and no samples.", "Pass the matrix that was tested."
        )
    if not columns:
        raise InputError("No column holds measurements. Is this the sample sheet rather than the matrix?")
    check_column_names(columns)
    last_index = max(columns)
    if all(row.cell_count <= last_index for row in table.rows):
        raise InputError(
            f"No row has a cell for the column {table.names[last_index]!r}.",
            "Give the header one name for each column.",
        )


def _parse_columns(table: Table, columns: ColumnMap, ids: list[str], decimal: str | None) -> np.ndarray:
    """Return the values of `columns` as a float64 matrix of rows x columns."""
    indices = list(columns)
    separator = table.separator
    if isinstance(table.rows[0], WorkbookRow):
        rows = cast(list[WorkbookRow], table.rows)
        values = _read_stored_numbers(rows, indices)
        if values is not None:
            return values
        # A workbook's numbers have a decimal point, but numbers that are stored as text may have either mark.
        if not any(map(_has_stored_fraction, rows)):
            separator = "\t"

    def describe_cell(row_index: int, column_index: int) -> str:
        line_number = table.rows[row_index].line_number
        return f"row {ids[row_index]!r} (line {line_number}), column {columns[indices[column_index]]!r}"

    return parse_numbers(_join_cells(table, indices), separator, decimal, describe_cell)


def _read_stored_numbers(rows: list[WorkbookRow], indices: list[int]) -> np.ndarray | None:
    """Return a workbook's values without formatting them, or None unless all are numbers or missing."""
    if len(indices) < 2:
        return None
    get_cells = operator.itemgetter(*indices)
    values = np.empty((len(rows), len(indices)))
    for row_index, row in enumerate(rows):
        cells = get_cells(row.values)
        # Exact types, because a bool is an int but not a measurement.
        if not set(map(type, cells)) <= {float, int}:
            other_cells = [cell for cell in cells if type(cell) not in (float, int)]
            if not all(type(cell) is str and is_missing(cell) for cell in other_cells):
                return None
            cells = [np.nan if type(cell) is str else cell for cell in cells]
        values[row_index] = cells
    return None if np.isinf(values).any() else values


def _has_stored_fraction(row: WorkbookRow) -> bool:
    return any(type(value) is float and value % 1 for value in row.values)


def _join_cells(table: Table, indices: list[int]) -> list[str]:
    """Return for each row its cells in the columns `indices`, joined by tabs."""
    first_index = indices[0]
    required_count = indices[-1] + 1
    is_contiguous = required_count - first_index == len(indices)
    if is_contiguous and all(row.cell_count == required_count for row in table.rows):
        return [row.text.split("\t", first_index)[-1] for row in table.rows]
    if len(indices) == 1:
        return table.get_column(first_index)
    get_cells = operator.itemgetter(*indices)
    lines = []
    for row in table.rows:
        padded_text = row.text + "\t" * (required_count - row.cell_count)
        lines.append("\t".join(get_cells(padded_text.split("\t"))))
    return lines


def _drop_derived_columns(
    values: np.ndarray, names: list[str], row_type: RowType
) -> tuple[np.ndarray, list[str]]:
    """Return the values and names without a final total and rescaled copies of samples, and warn of those."""
    if _ends_with_total(values.T):
        warn_not_read(names[-1:], "the sum of the other columns")
        values = values[:, :-1]
        names = names[:-1]
    copies = [] if row_type == "samples" else find_rescaled_copies(values, names)
    if not copies:
        return values, names
    warn_not_read([names[index] for index in copies], "a multiple of another column", KEEP_COLUMN_REMEDY)
    return np.delete(values, copies, axis=1), np.delete(names, copies).tolist()


def _ends_with_total(values: np.ndarray) -> bool:
    """Return whether the last row is the sum of the others, in too many columns to be a coincidence."""
    if len(values) <= _MIN_SUMMANDS or values.shape[1] < _MIN_SUMMED_COLUMNS:
        return False
    summands = values[:-1, :_MAX_SUMMED_COLUMNS]
    last_row = values[-1, :_MAX_SUMMED_COLUMNS]
    with np.errstate(all="ignore"):
        sums = np.nansum(summands, axis=0)
        is_non_negligible = np.abs(summands) > np.abs(sums) * 1e-4
        is_informative = np.count_nonzero(is_non_negligible, axis=0) >= _MIN_SUMMANDS
        return is_informative.sum() >= _MIN_SUMMED_COLUMNS and np.allclose(sums, last_row, rtol=1e-6, atol=0)
