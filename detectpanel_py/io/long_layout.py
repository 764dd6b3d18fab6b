"""The layout of a long table, which has one measurement per row: its sample, feature and value columns."""

from itertools import combinations
from typing import NamedTuple

import pandas as pd

from .._utils.formatting import format_names
from .._utils.names import coerce_names
from ..data import headings
from ..data.headings import NamePattern
from ..errors import InputError
from ..messages import Argument, Message
from .header import MAX_PREAMBLE_ROWS
from .numbers import is_missing, is_number
from .options import ReadOptions
from .row import Row
from .table import Table, build_table

# Applied Biosystems writes Ct with a Cyrillic т.
_CT = NamePattern("(throughhole)?(ct|cq|cт|crt|cp)|(ct|cq)value")
_MEAN_CT = NamePattern("(ct|cq|cт|crt)mean|mean(ct|cq)")
RAW_CT_HEADING = _CT | _MEAN_CT
DELTA_CT_HEADING = NamePattern("(mean)?(delta|δ|d){1,2}(ct|cq|cт|crt)(mean)?")
QUANTIFIED_VALUE_HEADING = NamePattern("quantifiedvalue")
WELL_HEADING = NamePattern("well(position)?|pos")
_TARGET = NamePattern("(assay)?assay(name)?|target(name)?|detector(name)?")
_PLATE_SETUP = NamePattern("task|omit|fluor")
_LIGHTCYCLER_COLOR = NamePattern("color")
_UNAMBIGUOUS_VALUE = NamePattern("ct|cq|npx")
_LIKELY_VALUE = NamePattern(".*(conc|value|area|quantity|result).*")
_STUDY_DESIGN = (
    headings.SUBJECT
    | headings.CLINICAL
    | NamePattern("donor|individual|animal|mouse|visit|time(point)?|pair|treatment")
)

# The headings for each role, in order of preference.
_SAMPLE_PATTERNS = (NamePattern("(sampleinfo)?sampleid"), headings.SAMPLE, headings.SUBJECT)
_FEATURE_PATTERNS = (NamePattern("assay|target(name)?|detector(name)?"), _TARGET, headings.FEATURE)
_VENDOR_VALUE_PATTERNS = (NamePattern("npx"), _CT, QUANTIFIED_VALUE_HEADING, _MEAN_CT)
_VALUE_PATTERNS = (
    *_VENDOR_VALUE_PATTERNS,
    DELTA_CT_HEADING,
    NamePattern("value|counts?|expression|intensity|abundance|concentration|conc|(peak)?area|level|result"),
)

_MAX_COLUMNS = 100
_SAMPLED_ROW_COUNT = 100
_MAX_REPLICATES = 4
_MIN_REPLICATED_PAIRS = 12
_MIN_CROSSED_PAIRS = 4
_MIN_CROSSED_FRACTION = 0.8


class LongTable(NamedTuple):
    """A long table, with the indices of the columns that identify each measurement."""

    table: Table
    sample_column: int
    feature_column: int


def assign_id_columns(table: Table, options: ReadOptions) -> LongTable:
    """Return the table with the sample and feature columns that its header or `feature_id` names."""
    sample_column = table.find_column(*_SAMPLE_PATTERNS) or 0
    if options.feature_id is None:
        feature_column = table.find_column(*_FEATURE_PATTERNS) or 0
    else:
        feature_column = table.get_column_index(options.feature_id, "feature_id")
    return LongTable(table, sample_column, feature_column)


def find_long_table_by_header(rows: list[Row], separator: str, options: ReadOptions) -> LongTable | None:
    """Return the long table whose header names a sample column and a feature column, or None.

    Raises:
        InputError: If the rows are the wells of a qPCR plate, and a required column is absent.
    """
    for index, row in enumerate(rows[:MAX_PREAMBLE_ROWS]):
        if row.filled_width >= _MAX_COLUMNS:
            continue
        header = Table(row.get_cells(), [], separator)
        has_sample = header.has_column(*_SAMPLE_PATTERNS)
        has_value = header.has_column(*_VALUE_PATTERNS) or options.values is not None
        has_feature = header.has_column(*_FEATURE_PATTERNS) or (has_value and options.feature_id is not None)
        is_plate = header.has_column(WELL_HEADING) and header.has_column(_CT)
        if not has_value:
            _check_not_plate_setup(header)
        if not (has_sample and has_feature):
            if is_plate:
                _check_incomplete_plate(header, has_sample)
            continue
        following_rows = rows[index + 1 :]
        if not has_value and not any(map(_has_numeric_cell, following_rows[:2])):
            continue  # The row belongs to the preamble.
        candidate = assign_id_columns(build_table(row, following_rows, separator), options)
        return candidate if is_plate or _has_measurement_rows(candidate, has_value) else None
    return None


def _has_numeric_cell(row: Row) -> bool:
    return any(map(is_number, row.get_cells()))


def _check_not_plate_setup(header: Table) -> None:
    """Raise `InputError` if a header without a value column is that of a qPCR plate."""
    if all(map(header.has_column, (WELL_HEADING, _PLATE_SETUP, headings.SAMPLE))):
        raise InputError(
            "The table lists the wells of a qPCR plate, but has no column Ct or Cq.",
            Message(
                "Export the results of a quantification run, or name the measurements in ",
                Argument("values", ...),
                ".",
            ),
        )


def _check_incomplete_plate(header: Table, has_sample: bool) -> None:
    """Raise `InputError` for a header with wells and Ct values that lacks a sample or a target column."""
    if not has_sample and header.has_column(_LIGHTCYCLER_COLOR):
        raise InputError(
            "The file is a LightCycler export, which has no target column, so the wells' assays are unknown.",
            "Add a column 'Target', and name the column of samples 'Sample'.",
        )
    ct_heading = header.names[_CT.find_indices(header.names)[0]]
    if ct_heading.casefold() == "cp":
        return  # CP is also a marker, ceruloplasmin.
    absent_role = "target" if has_sample else "sample"
    raise InputError(
        f"The table has a Ct for each well, but no {absent_role} column.",
        f"Add one with the heading {absent_role.title()!r}.",
    )


def _has_measurement_rows(candidate: LongTable, has_value: bool) -> bool:
    """Return whether the table is long. A wide table may also have a column ID and a marker named CP."""
    table, sample_column, feature_column = candidate
    feature_heading = table.names[feature_column]
    if feature_heading in _TARGET and table.has_column(_UNAMBIGUOUS_VALUE):
        return True
    samples = table.get_column(sample_column)
    features = table.get_column(feature_column)
    pair_count = len(set(zip(samples, features, strict=True)))
    if pair_count < len(table.rows) and feature_heading in _TARGET and table.has_column(WELL_HEADING):
        return True  # It has replicate wells.
    sample_count = len(set(samples))
    if feature_heading in headings.GENERIC_SAMPLE_ID or not has_value:
        return pair_count > max(sample_count, len(set(features)))
    return pair_count > sample_count or len(_find_numeric_columns(candidate)) == 1


def find_long_table_by_content(table: Table, options: ReadOptions) -> LongTable | None:
    """Return the table as a long one if its rows are the combinations of two text columns, or else None."""
    if len(table.names) >= _MAX_COLUMNS or _has_row_ids(table) or _requests_several_columns(table, options):
        return None
    factors = _find_factor_columns(table)
    pair_counts = {}
    for first, second in combinations(factors, 2):
        pair_count = _count_crossed_pairs(factors[first], factors[second])
        if pair_count:
            pair_counts[first, second] = pair_count
    if not pair_counts:
        return None

    def is_feature_column(index: int) -> bool:
        if options.feature_id is None:
            return headings.is_feature_id_heading(table.names[index])
        return index == table.get_column_index(options.feature_id, "feature_id")

    first, second = max(pair_counts, key=lambda pair: (pair_counts[pair], any(map(is_feature_column, pair))))
    if is_feature_column(first) or table.names[second] in headings.SAMPLE:
        return LongTable(table, sample_column=second, feature_column=first)
    return LongTable(table, sample_column=first, feature_column=second)


def _has_row_ids(table: Table) -> bool:
    """Return whether a column of sample or feature ids has a different value in every row."""
    return any(
        (name in headings.SAMPLE or headings.is_feature_id_heading(name)) and table.has_unique_values(index)
        for index, name in enumerate(table.names)
    )


def _requests_several_columns(table: Table, options: ReadOptions) -> bool:
    """Return whether `values` is given and is not the name of one column."""
    if options.values is None:
        return False
    requested = headings.normalize_name(", ".join(coerce_names(options.values)))
    return not requested or requested not in map(headings.normalize_name, table.names)


def _find_factor_columns(table: Table) -> dict[int, list[str]]:
    """Return the cells of each text column whose values repeat, other than the study's design variables."""
    factors = {}
    for index, name in enumerate(table.names):
        if name in _STUDY_DESIGN or _has_numbers(table, index):
            continue
        cells = table.get_column(index)
        if 2 <= len(set(cells) - {""}) <= len(cells) / 2:
            factors[index] = cells
    return factors


def _count_crossed_pairs(first_cells: list[str], second_cells: list[str]) -> int:
    """Return the number of distinct pairs if nearly all combinations occur, in few rows each; else 0."""
    # Empty wells and totals have no names.
    pairs = [pair for pair in zip(first_cells, second_cells, strict=True) if all(pair)]
    pair_count = len(set(pairs))
    combination_count = len({first for first, _ in pairs}) * len({second for _, second in pairs})
    is_crossed = pair_count >= max(_MIN_CROSSED_PAIRS, _MIN_CROSSED_FRACTION * combination_count)
    max_replicates = _MAX_REPLICATES if pair_count >= _MIN_REPLICATED_PAIRS else 1
    return pair_count if is_crossed and len(pairs) <= max_replicates * pair_count else 0


def find_value_column(long_table: LongTable, options: ReadOptions) -> int:
    """Return the column that `values` names, the vendor's standard one, or the only one with measurements."""
    table = long_table.table
    if options.values is not None:
        return table.get_column_index(", ".join(coerce_names(options.values)), "values")
    vendor_column = table.find_column(*_VENDOR_VALUE_PATTERNS)
    if vendor_column is not None:
        return vendor_column
    numeric_columns = _find_numeric_columns(long_table)
    candidates = [index for index in numeric_columns if _varies_by_pair(long_table, index)] or numeric_columns
    if not candidates:
        raise InputError("No column holds measurements. Is this the sample sheet rather than the matrix?")
    candidate_names = [table.names[index] for index in candidates]
    first_name = candidate_names[0]
    has_sample_heading = table.find_column(*_SAMPLE_PATTERNS) == long_table.sample_column
    has_value_heading = any(first_name in pattern for pattern in _VALUE_PATTERNS)
    is_measurement = has_value_heading or not headings.is_instrument_field(first_name)
    if len(candidates) == 1 and has_sample_heading and is_measurement:
        return candidates[0]

    example = next((name for name in candidate_names if name in _LIKELY_VALUE), first_name)
    remedy = Message("Name it, as in ", Argument("values", example), ".")
    if not has_sample_heading:
        remedy = Message(
            remedy, " If each row is a sample, name all its markers in ", Argument("values", ...), "."
        )
    numeric_names = [table.names[index] for index in numeric_columns]
    raise InputError(
        "The table has a row for each sample and feature, and the column of measurements is ambiguous. The "
        f"numeric columns are {format_names(numeric_names, 20)}.",
        remedy,
    )


def _has_numbers(table: Table, index: int) -> bool:
    """Return whether a column has a number in any of some evenly spaced rows."""
    step = max(1, len(table.rows) // _SAMPLED_ROW_COUNT)
    return any(is_number(row.get_cell(index)) for row in table.rows[::step])


def _find_numeric_columns(long_table: LongTable) -> list[int]:
    """Return the columns with numbers, other than ids, row numbers and well numbers."""
    table, *id_columns = long_table
    return [
        index
        for index, name in enumerate(table.names)
        if index not in id_columns
        and name not in headings.ROW_NUMBER
        and name not in WELL_HEADING
        and _has_numbers(table, index)
    ]


def _varies_by_pair(long_table: LongTable, index: int) -> bool:
    """Return False for a property of the sample or of the feature alone, such as an age or an LOD."""
    table, *id_columns = long_table
    cells = pd.Series(table.get_column(index))
    cells = cells.mask(cells.map(is_missing))
    for id_column in id_columns:
        groups = cells.groupby(table.get_column(id_column))
        if groups.count().max() > 1 and groups.nunique().max() <= 1:
            return False
    return True
