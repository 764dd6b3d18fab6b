"""Each sample's level of each technical variable, under names that a shareable file may show."""

import re
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from .._utils.names import format_label
from ..data.disclosure import MIN_SUBJECT_COUNT, is_shareable_value
from ..data.labels import encode_labels
from .technical_variables import Role, Variable, is_date_column, parse_numbers, read_technical_variables

OTHER_LEVELS = "other levels"
NOT_RECORDED = "not recorded"
TERTILE_NAMES = ("low", "medium", "high")
_PERIOD_NAME = re.compile(r"period \d+")
_MAX_UNBINNED_VALUE_COUNT = 6


def _assign_ordered_bins(numbers: np.ndarray, max_value_count: int) -> np.ndarray:
    """Return consecutive codes from 0 in the order of `numbers`, and -1 for NaN.

    Each value has its own code if there are at most `max_value_count`. Otherwise the codes are tertiles.
    """
    is_known = ~np.isnan(numbers)
    keys = numbers[is_known]
    if len(np.unique(keys)) > max_value_count:
        # Tied values share their mid-rank, so one frequent value does not absorb the others.
        percentiles = (pd.Series(keys).rank().to_numpy() - 0.5) / len(keys)
        keys = np.floor(len(TERTILE_NAMES) * percentiles)
    codes = np.full(len(numbers), -1)
    codes[is_known] = np.unique(keys, return_inverse=True)[1]
    return codes


def _look_up_names(codes: np.ndarray, names: Iterable[str]) -> np.ndarray:
    return np.array([*names, NOT_RECORDED], object)[codes]


def _name_tertiles(numbers: np.ndarray) -> np.ndarray:
    codes = _assign_ordered_bins(numbers, len(TERTILE_NAMES))
    return _look_up_names(codes, TERTILE_NAMES[::2] if codes.max() == 1 else TERTILE_NAMES)


def _name_periods(dates: np.ndarray) -> np.ndarray:
    codes = _assign_ordered_bins(dates, _MAX_UNBINNED_VALUE_COUNT)
    return _look_up_names(codes, (f"period {code + 1}" for code in range(codes.max() + 1)))


def _name_categories(values: pd.Series, subjects: np.ndarray, *, is_date: bool) -> np.ndarray:
    """Return each sample's label. Small levels are pooled, and a label that may not be shared is numbered."""
    codes, labels = encode_labels(values)
    names = []
    for code, label in enumerate(labels):
        level_subjects = subjects[codes == code]
        if len(level_subjects) < MIN_SUBJECT_COUNT:
            names.append(OTHER_LEVELS)
        elif is_date or not is_shareable_value(label, len(np.unique(level_subjects))):
            names.append(f"level {code + 1} (name withheld)")
        else:
            names.append(format_label(label))
    return _look_up_names(codes, names)


def _name_column_levels(variable: Variable, values: pd.Series, subjects: np.ndarray) -> np.ndarray:
    is_date = is_date_column(variable.name, values)
    dates = parse_numbers(variable.name, values) if is_date else None
    if dates is not None:
        return _name_periods(dates)
    if variable.is_continuous:
        return _name_tertiles(variable.values)
    return _name_categories(values, subjects, is_date=is_date)


def build_technical_levels(
    metadata: pd.DataFrame,
    roles: dict[Hashable, Role],
    subjects: np.ndarray,
    measured_variables: Iterable[Variable] = (),
) -> pd.DataFrame | None:
    """Return samples x technical variables, with each sample's level, or None if there is no such variable.

    Dates become numbered periods, and other numbers become tertiles. A variable with one level is omitted.

    Args:
        metadata: The sample sheet.
        roles: The role of each of its technical columns.
        subjects: Each sample's subject code.
        measured_variables: Numeric variables that were computed from the matrix.
    """
    column_by_name = {str(name): values for name, values in metadata.items()}
    levels = {
        variable.name: _name_column_levels(variable, column_by_name[variable.name], subjects)
        for variable in read_technical_variables(metadata, roles)
    }
    for variable in measured_variables:
        levels.setdefault(variable.name, _name_tertiles(variable.values))
    varying_levels = {name: names for name, names in levels.items() if len(set(names) - {NOT_RECORDED}) > 1}
    return pd.DataFrame(varying_levels, metadata.index) if varying_levels else None


def _get_sort_key(level: str) -> tuple[int, list[str]]:
    fixed_order = (*TERTILE_NAMES, OTHER_LEVELS, NOT_RECORDED)
    if level in fixed_order:
        return 1 + fixed_order.index(level), []
    # Padding the numbers puts "plate 2" before "plate 10".
    return 0, [part.zfill(12) if part.isdecimal() else part for part in re.split(r"(\d+)", level.casefold())]


def sort_levels(levels: Iterable[str]) -> list[str]:
    """Return the distinct `levels` in the order in which tables and plots show them."""
    return sorted(dict.fromkeys(levels), key=_get_sort_key)


def are_periods(levels: Iterable[str]) -> bool:
    """Return whether `levels` are those that replace a variable's dates."""
    return all(level == NOT_RECORDED or _PERIOD_NAME.fullmatch(level) for level in levels)


def are_tertiles(levels: Iterable[str]) -> bool:
    """Return whether `levels` are those that replace a variable's numbers."""
    return set(levels) <= {*TERTILE_NAMES, NOT_RECORDED}
