"""The layout of a wide table: its id column, and which rows and columns hold measurements."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ..data import headings
from ..data.headings import NamePattern
from ..errors import InputError
from ..messages import Argument, Message
from .mixed_columns import RowType
from .numbers import FORMULA_ERRORS, is_missing, is_number
from .row import Row
from .sample_columns import KEEP_COLUMN_REMEDY, select_primary_quantity, warn_not_read
from .table import ColumnMap, Table

# An outcome that is coded as 0 and 1 would otherwise become the best marker.
_NON_FEATURE_ROW = headings.CLINICAL | headings.SUMMARY | headings.PIPELINE_SUMMARY | headings.BLANK_WELL
_SAMPLE_OR_SUBJECT: NamePattern = headings.SAMPLE | headings.SUBJECT
_POSSIBLE_SAMPLE = headings.SAMPLE | headings.GENERIC_SAMPLE_ID
# NanoString's spike-in controls, in a table without the column CodeClass.
_SPIKE_IN_ID = re.compile(r"(?:POS|NEG)_[A-H](?:\(.*\))?")
_MIN_SPIKE_IN_COUNT = 3
_MAX_LABEL_ROWS = 20
_MIN_NUMERIC_FRACTION = 0.7
_MIN_TALL_TABLE_ROWS = 1000


def is_text(cells: Iterable[str]) -> bool:
    """Return whether `cells` include text, and no number, censored value or formula error."""
    has_text = False
    for cell in cells:
        if is_number(cell) or cell.startswith(("<", ">", *FORMULA_ERRORS)):
            return False
        has_text = has_text or not is_missing(cell)
    return has_text


def is_text_column(table: Table, index: int) -> bool:
    """Return `is_text` of a column, which is read only up to its first number."""
    return is_text(row.get_cell(index) for row in table.rows)


def find_label_rows(table: Table) -> list[Row]:
    """Return the rows below the header that describe the samples, as MetaboAnalyst's row of classes does."""
    label_rows: list[Row] = []
    for row in table.rows[:_MAX_LABEL_ROWS]:
        cells = row.get_cells()[1 : len(table.names)]
        if row.get_cell(0) in headings.CLINICAL or _are_class_labels(cells):
            label_rows.append(row)
        elif label_rows and _has_numbers_below_labels(cells, label_rows[-1]):
            return label_rows
        else:
            break
    return []


def _are_class_labels(cells: list[str]) -> bool:
    """Return whether most of `cells` are filled, with a few text labels that repeat."""
    labels = [cell for cell in cells if not is_missing(cell)]
    return is_text(labels) and 1 < len(set(labels)) <= len(cells) / 2 < len(labels)


def _has_numbers_below_labels(cells: list[str], label_row: Row) -> bool:
    """Return whether most of the `cells` that have a label in `label_row` are numbers."""
    labels = label_row.get_cells(len(cells) + 1)[1:]
    labelled_cells = [
        cell for cell, label in zip(cells, labels, strict=False) if label and not is_missing(cell)
    ]
    return sum(map(is_number, labelled_cells)) > _MIN_NUMERIC_FRACTION * len(labelled_cells)


def find_id_column(table: Table) -> int:
    """Return the index of the column that identifies the rows."""
    first_heading = table.names[0]
    if first_heading in headings.ID:
        sample_columns = list(filter(table.has_unique_values, headings.SAMPLE.find_indices(table.names)))
        if sample_columns and all(map(str.isdigit, table.get_column(0))):
            return sample_columns[0]
        return 0
    id_columns = headings.ID.find_indices(table.names)
    unique_id_columns = list(filter(table.has_unique_values, id_columns))
    if headings.is_id_heading(first_heading) and table.has_unique_values(0) and not unique_id_columns:
        return 0  # such as "Alignment ID"
    if table.starts_with_row_numbers():
        if id_columns:
            return id_columns[0]
        return 1 if len(table.names) > 2 and is_text_column(table, 1) else 0
    is_numeric = all(is_number(cell) or is_missing(cell) for cell in table.get_column(0))
    if id_columns:
        # Unnamed numbers beside a complete column of ids are the row numbers of a filtered table.
        holds_other_numbers = is_numeric and (bool(first_heading) or id_columns[0] in unique_id_columns)
        if first_heading in headings.ANNOTATION or holds_other_numbers:
            return (unique_id_columns or id_columns)[0]
    if first_heading and is_numeric:
        raise InputError(
            f"The first column, {first_heading!r}, holds numbers, which may be ids or measurements.",
            Message("Name the column of ids with ", Argument("feature_id", ...), ", or add one."),
        )
    if first_heading and unique_id_columns and not table.has_unique_values(0):
        return unique_id_columns[0]
    return 0


def select_measurement_rows(table: Table, id_column: int) -> Table:
    """Return the table without summaries, sample descriptions, controls and notes, and warn of those."""
    ids = table.get_column(id_column)
    label_row_count = len(find_label_rows(table)) if id_column == 0 else 0
    excluded = {*_NON_FEATURE_ROW.find_indices(ids), *range(label_row_count)}
    spike_ins = [index for index, row_id in enumerate(ids) if _SPIKE_IN_ID.fullmatch(row_id)]
    if len(spike_ins) >= _MIN_SPIKE_IN_COUNT:
        excluded.update(spike_ins)

    summaries = []
    descriptions = []
    controls = []
    for index in sorted(excluded):
        if ids[index] in headings.SUMMARY:
            summaries.append(ids[index])
        elif ids[index] in headings.CLINICAL or index < label_row_count:
            descriptions.append(ids[index])
        elif ids[index] not in headings.PIPELINE_SUMMARY:
            controls.append(ids[index])
    warn_not_read(summaries, "a summary row")
    warn_not_read(descriptions, "a description of the samples")
    warn_not_read(controls, "a control")

    rows = [row for index, row in enumerate(table.rows) if index not in excluded]
    if len(table.names) > 2:
        for end_index in (0, -1):
            while rows and rows[end_index].is_note():
                note = rows.pop(end_index)
                warn_not_read([note.get_cell(0)], "a note, with no values")
    if not rows:
        raise InputError("The table has only summary rows.", "Check that the counting step finished.")
    return replace(table, rows=rows)


def select_measurement_columns(table: Table, id_column: int) -> ColumnMap:
    """Return the columns of measurements, and warn of the numeric and text columns that are not read."""
    columns = _select_numeric_columns(table, id_column)
    if table.names[id_column] in _SAMPLE_OR_SUBJECT:
        return columns
    are_samples = infer_row_type(table, id_column) == "features"
    # MAX and GC are also genes, and "Mean cell volume" is a marker.
    properties = [
        index
        for index, name in columns.items()
        if (are_samples or not name.isupper()) and headings.is_feature_property(name)
    ]
    columns = _drop_columns(columns, properties, "named like annotation")
    columns = select_primary_quantity(columns)
    statistics = [
        index for index, name in columns.items() if headings.is_statistic_heading(name, are_samples)
    ]
    if len(statistics) < len(columns):
        columns = _drop_columns(columns, statistics, "named like a statistic")
    return columns


def _drop_columns(columns: ColumnMap, indices: list[int], reason: str) -> ColumnMap:
    """Return `columns` without `indices`, and warn of those."""
    remaining = dict(columns)
    dropped_names = [remaining.pop(index) for index in indices]
    warn_not_read(dropped_names, reason, KEEP_COLUMN_REMEDY)
    return remaining


def _select_numeric_columns(table: Table, id_column: int) -> ColumnMap:
    """Return the columns other than ids, standard annotation, summaries, controls and text."""
    names = table.names
    first_cells = table.rows[0].get_cells(len(names))
    excluded = {id_column}
    if not names[0] or table.starts_with_row_numbers():
        excluded.add(0)
    annotation = set(headings.ANNOTATION.find_indices(names))
    numeric_annotation = [index for index in sorted(annotation) if is_number(first_cells[index])]
    columns_by_reason = {
        "a summary column": headings.SUMMARY.find_indices(names),
        "a control": headings.BLANK_WELL.find_indices(names),
    }
    if names[id_column] in _POSSIBLE_SAMPLE or names[id_column] not in headings.FEATURE:
        columns_by_reason["a description of the samples"] = headings.CLINICAL.find_indices(names)
        columns_by_reason["named like annotation; rename it if it is a marker"] = numeric_annotation
    else:
        # Beside a column of genes, numbers with the heading "Patient" are that patient's measurements.
        annotation -= {
            index
            for index in numeric_annotation
            if names[index] in _POSSIBLE_SAMPLE and names[index] not in headings.FEATURE
        }
    columns_by_reason["text, not measurements"] = [
        index
        for index in table.list_columns(excluded | annotation)
        if not is_number(first_cells[index]) and is_text_column(table, index)
    ]
    for reason, indices in columns_by_reason.items():
        warn_not_read([names[index] for index in indices if index not in excluded], reason)
        excluded.update(indices)
    return {index: names[index] for index in table.list_columns(excluded | annotation)}


def infer_row_type(table: Table, id_column: int) -> RowType:
    """Return what the rows are, from the heading of the ids, the ids themselves and the table's shape."""
    heading = table.names[id_column]
    if heading in _SAMPLE_OR_SUBJECT:
        return "samples"
    is_tall = len(table.rows) >= max(_MIN_TALL_TABLE_ROWS, 10 * len(table.names))
    has_feature_ids = bool(headings.DATABASE_ID.match(table.rows[0].get_cell(id_column)))
    if headings.is_feature_id_heading(heading) or is_tall or has_feature_ids:
        return "features"
    return "unknown"
