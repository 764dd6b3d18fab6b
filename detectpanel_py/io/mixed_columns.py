"""Detection of numeric columns that are not measurements of the same quantity as the others.

A table may have its features in columns, and those can differ by orders of magnitude. The values are
therefore compared only where the columns are samples. The headings are checked in either orientation.
"""

import re
from collections import defaultdict
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..data import headings
from ..data.headings import NamePattern
from ..errors import InputError
from ..messages import Argument, Message
from .sample_columns import group_columns_by_label

RowType: TypeAlias = Literal["features", "samples", "unknown"]
# The words of a heading, with "#" for each word that has a digit: "K01 area" is ("#", "area").
_Template: TypeAlias = tuple[str, ...]
_ColumnGroups: TypeAlias = dict[_Template, list[int]]

_AMOUNT_LABEL = NamePattern("area|abundances?|intensity|intensities|height|quantity|signal|lfq|ibaq")
_SAMPLED_ROW_COUNT = 500
_MIN_ROWS_FOR_RANKS = 10
_MIN_VALUES_PER_COLUMN = 5
_MIN_SAMPLE_CORRELATION = 0.8
_MIN_INFORMATIVE_CORRELATION = 0.6
_MIN_SERIES_LENGTH = 20
_MAX_MAGNITUDE_RATIO = 10
_MIN_SUMMARY_SD = 0.1


def check_homogeneous_columns(values: np.ndarray, names: list[str], row_type: RowType) -> None:
    """Raise an `InputError` that asks for `values` if some columns hold another quantity than the rest.

    Args:
        values: The numeric cells, rows x columns.
        names: The heading of each column.
        row_type: What the rows are.
    """
    if len(names) < 2:
        return
    groups = _group_by_template(names)
    flagged_by_reason = {
        "named like an instrument's settings or statistics": _find_instrument_fields(names),
        "without the label of the other columns": _find_unlabelled_columns(groups),
        "a running number": _find_counter_columns(values),
        "unlike the samples in name and values": _find_outlying_columns(values, names, groups, row_type),
    }
    flagged: set[int] = set()
    details = []
    for reason, indices in flagged_by_reason.items():
        new_names = [names[index] for index in sorted(set(indices) - flagged)]
        if new_names:
            details.append(f"{format_names(new_names, 4)}: {reason}")
        flagged.update(indices)
    if not flagged:
        return
    unflagged_groups = [sorted(set(indices) - flagged) for indices in groups.values()]
    raise InputError(
        f"The numeric columns are not measurements of one quantity ({'; '.join(details)}). "
        f"They are {format_names(names, 12)}.",
        Message(
            "Name the measurements with ",
            _suggest_values_argument(max(unflagged_groups, key=len), names),
            " (a shared label, names, or a range 'first:last'). If all are measurements, pass ",
            Argument("values", "*"),
            ".",
        ),
    )


def _build_template(name: str) -> _Template:
    words = re.findall(r"[^\W_]+", name.casefold())
    return tuple("#" if any(map(str.isdigit, word)) else word for word in words)


def _group_by_template(names: list[str]) -> _ColumnGroups:
    groups = defaultdict(list)
    for index, name in enumerate(names):
        groups[_build_template(name)].append(index)
    return groups


def _find_instrument_fields(names: list[str]) -> list[int]:
    """Return the columns named like instrument fields, unless all share one template, as "Well A1" does."""
    fields = [index for index, name in enumerate(names) if headings.is_instrument_field(name)]
    is_uniform = len(fields) == len(names) and len(set(map(_build_template, names))) == 1
    return [] if is_uniform else fields


def _find_unlabelled_columns(groups: _ColumnGroups) -> list[int]:
    """Return the other columns, if several are labelled as amounts, as "K01 Peak area" is."""

    def get_label(template: _Template) -> list[str]:
        return [word for word in template if word in _AMOUNT_LABEL]

    labelled = [template for template, indices in groups.items() if get_label(template) and len(indices) > 1]
    if not labelled:
        return []
    main_label = get_label(max(labelled, key=lambda template: len(groups[template])))
    unlabelled_columns = []
    for template, indices in groups.items():
        if get_label(template) != main_label:
            unlabelled_columns += indices
    return unlabelled_columns


def _find_counter_columns(values: np.ndarray) -> list[int]:
    """Return the columns that number the rows in some order, as a well number or an injection order does."""
    row_count = len(values)
    if row_count < _MIN_ROWS_FOR_RANKS:
        return []
    candidates = np.flatnonzero(np.ptp(values, axis=0) == row_count - 1).tolist()
    return [index for index in candidates if (np.diff(np.sort(values[:, index])) == 1).all()]


def _find_outlying_columns(
    values: np.ndarray, names: list[str], groups: _ColumnGroups, row_type: RowType
) -> list[int]:
    """Return the columns of those groups whose values are unlike the values of the reference columns.

    The reference is the largest group if it is large enough to be a series of samples, and otherwise all
    columns. A failed library has unusual values too, but is named like the other samples.
    """
    if row_type == "samples":
        return []
    frame = pd.DataFrame(values[:: max(1, len(values) // _SAMPLED_ROW_COUNT)])
    row_count, column_count = frame.shape
    largest_group = max(groups.values(), key=len)
    has_series = len(largest_group) >= max(2, column_count / 4)
    if len(largest_group) == column_count or row_count < 3 or (not has_series and column_count < 4):
        return []
    reference = largest_group if has_series else list(frame.columns)
    statistics = _compute_column_statistics(frame, reference)
    typical = statistics.loc[reference].median()
    has_ranks = row_count >= _MIN_ROWS_FOR_RANKS and len(reference) >= 3
    typical_correlation = typical["correlation"] if has_ranks else 0
    if row_type == "unknown":
        is_majority = has_series and 2 * len(reference) > column_count
        reference_names = [names[index] for index in reference]
        if not is_majority or not _are_sample_columns(reference_names, typical_correlation):
            return []

    group_numbers: dict[int, int] = {}
    for number, indices in enumerate(groups.values()):
        group_numbers.update(dict.fromkeys(indices, number))
    group_medians = statistics.groupby(group_numbers).transform("median")
    reference_magnitudes = statistics.loc[reference, "magnitude"]
    is_outlier = _flag_outlying_magnitudes(group_medians["magnitude"], reference_magnitudes, has_series)
    if typical["fractional"] == 0:
        is_outlier |= group_medians["fractional"] > 0.5
    elif typical["fractional"] > 0.5:
        is_outlier |= group_medians["fractional"] == 0
    if typical_correlation > _MIN_INFORMATIVE_CORRELATION:
        is_outlier |= group_medians["correlation"] < _compute_min_correlation(typical_correlation, row_count)
    if has_series:
        is_outlier |= _flag_summary_columns(frame, reference)
        series_template = _build_template(names[reference[0]])
        for template, indices in groups.items():
            if _is_same_series(template, series_template):
                is_outlier[indices] = False
    return np.flatnonzero(is_outlier).tolist()


def _flag_outlying_magnitudes(magnitudes: pd.Series, reference: pd.Series, has_series: bool) -> pd.Series:
    """Return a mask of the magnitudes that are far outside the range of `reference`."""
    # Without a series of similar names the reference includes the outliers, so its extremes are trimmed.
    trim_fraction = 0 if has_series else 0.25
    max_ratio = _MAX_MAGNITUDE_RATIO if has_series else _MAX_MAGNITUDE_RATIO**2
    lower, upper = reference.quantile([trim_fraction, 1 - trim_fraction])
    return (magnitudes < lower / max_ratio) | (magnitudes > upper * max_ratio)


def _compute_min_correlation(typical_correlation: float, row_count: int) -> float:
    """Return the lower of half the typical correlation, and three standard errors below it in Fisher's z."""
    standard_error = 1 / np.sqrt(row_count - 3)
    lower_limit = np.tanh(np.arctanh(min(typical_correlation, 0.99)) - 3 * standard_error)
    return min(lower_limit, typical_correlation / 2)


def _is_same_series(template: _Template, other: _Template) -> bool:
    """Return whether two templates are equal, or are barcodes with one prefix, such as TCGA's."""
    is_barcode = len(template) == len(other) > 2 and template[-1] == other[-1] == "#"
    return template == other or (is_barcode and template[0] == other[0] != "#")


def _are_sample_columns(names: list[str], correlation: float) -> bool:
    """Return whether columns are samples: their names have few stems, and they are many or correlated.

    Correlation alone is not sufficient, because the counts of all genes rise with the library size.
    """
    stem_count = len({re.sub(r"\d.*", "", name) for name in names})
    if stem_count > max(1, len(names) / 3) or any(map(headings.DATABASE_ID.match, names)):
        return False
    return correlation >= _MIN_SAMPLE_CORRELATION or (stem_count == 1 and len(names) >= _MIN_SERIES_LENGTH)


def _compute_column_statistics(frame: pd.DataFrame, reference: list[int]) -> pd.DataFrame:
    """Return a row of statistics for each column, or NaN for a column with too few non-zero values.

    `magnitude` is the median absolute value, `fractional` the fraction of non-integers, and `correlation`
    the correlation of the column's ranks with the median ranks of the `reference` columns.
    """
    nonzero = frame.where(frame != 0)
    is_informative = nonzero.count() >= min(len(frame), _MIN_VALUES_PER_COLUMN)
    ranks = frame.rank(pct=True)
    with np.errstate(all="ignore"):
        correlation = ranks.corrwith(ranks[reference].median(axis=1))
    is_constant = frame.max() == frame.min()
    statistics = {
        "magnitude": nonzero.abs().median(),
        "fractional": (nonzero % 1 > 0).sum() / nonzero.count(),
        "correlation": correlation.mask(is_constant, 0),
    }
    return pd.DataFrame(statistics).where(is_informative)


def _flag_summary_columns(frame: pd.DataFrame, reference: list[int]) -> np.ndarray:
    """Return a mask of the columns that are the sum, mean, median or an extreme of those in `reference`."""
    statistics = ("sum", "mean") if len(reference) < 3 else ("sum", "mean", "median", "max", "min")
    is_summary = np.zeros(frame.shape[1], bool)
    candidates = frame.drop(columns=reference)
    for statistic in statistics:
        summary = frame[reference].agg(statistic, axis=1).to_numpy()[:, None]
        if np.nanstd(summary) > _MIN_SUMMARY_SD:
            is_close = np.isclose(candidates, summary, rtol=1e-3, atol=0.005, equal_nan=True)
            is_summary[candidates.columns] |= is_close.all(axis=0)
    return is_summary


def _suggest_values_argument(indices: list[int], names: list[str]) -> Argument:
    """Return the argument `values`, set to the label or range of the columns `indices` if they have one."""
    if len(indices) >= 2:
        for label, group in group_columns_by_label(dict(enumerate(names))).items():
            if label and list(group) == indices:
                return Argument("values", label)
    if len(indices) >= 3 and indices[-1] - indices[0] + 1 == len(indices):
        return Argument("values", f"{names[indices[0]]}:{names[indices[-1]]}")
    return Argument("values", ...)
