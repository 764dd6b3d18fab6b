"""Features whose rounding or range differs from the rest of an assay. Arrays are features x samples."""

import numpy as np
import pandas as pd

MIN_FEATURE_COUNT = 5  # A comparison needs more features than this.
_MAX_MINORITY_FRACTION = 0.3
_MAX_MINORITY_COUNT = 30

_MAX_SIGNIFICANT_DIGITS = 6
_FLOAT32_RELATIVE_ERROR = 2e-7
_MIN_INDICATOR_POSITIVES = 5
_MIN_MODAL_FRACTION = 0.75
_MAX_SCORE_LEVELS = 10
_MAX_SCORE = 20
_MAX_CLINICAL_VALUE = 1000
# With this many digits or decimals, a feature is never coarsely rounded.
_FINE_DIGIT_COUNT = 5
_FINE_DECIMAL_COUNT = 3

_QUANTILE_LEVELS = [0.1, 0.25, 0.5, 0.75, 0.9]
_LOWER_DECILE, _LOWER_QUARTILE, _MEDIAN, _UPPER_QUARTILE, _UPPER_DECILE = range(len(_QUANTILE_LEVELS))
_MIN_FLOOR_FRACTION = 0.25
_MIN_FEATURES_FOR_LINEAR_RANGE = 50
_MIN_LOG_GAP = 4  # in log2 units; a true marker can be 16 times as abundant as any other
_CHANCE_GAP_ODDS = 2000
# A margin is a gap relative to the range of the other features.
_MIN_MARGIN = 0.5
_UNUSUAL_NAME_MARGIN = 0.1
_MAX_LOG_SPREAD_RATIO = 3
_MAX_LOG_SKEWNESS = 0.15


def is_minority(count: int, feature_count: int) -> bool:
    """Return whether so few features have a property that it is not a property of the assay."""
    return count <= _get_max_minority_count(feature_count)


def _get_max_minority_count(feature_count: int) -> int:
    return int(min(_MAX_MINORITY_COUNT, _MAX_MINORITY_FRACTION * feature_count))


def _keep_if_minority(mask: np.ndarray | pd.Series) -> np.ndarray:
    """Return `mask` if it selects a minority, and otherwise a mask that selects nothing."""
    return np.asarray(mask) & is_minority(mask.sum(), len(mask))


def flag_outlying_precision(values: np.ndarray) -> np.ndarray:
    """Return a mask of fractional features among integer ones, or of coarsely rounded ones among others."""
    sorted_values = np.sort(np.nan_to_num(values), axis=1)
    level_counts = (np.diff(sorted_values, axis=1) > 0).sum(axis=1) + 1
    rows = np.flatnonzero(_flag_precision_evident(sorted_values, level_counts))
    is_outlier = np.zeros(len(values), bool)
    if len(rows) <= MIN_FEATURE_COUNT:
        return is_outlier
    digit_counts, decimal_counts = _count_digits(sorted_values[rows])
    max_digits = digit_counts.max(axis=1)
    max_decimals = decimal_counts.max(axis=1)
    typical_decimals = np.sort(max_decimals)[len(rows) // 2]

    # Rounding to significant digits leaves more decimals in small features, but the same number of digits.
    if typical_decimals == 0:
        is_integer = max_decimals == 0
        magnitudes = np.abs(sorted_values[rows]).mean(axis=1)
        is_explained = _flag_rounded_to_same_digits(max_digits, magnitudes, is_integer)
        is_plausible = (level_counts[rows] > _MAX_SCORE_LEVELS) & (magnitudes < _MAX_CLINICAL_VALUE)
        is_outlier[rows] = _keep_if_minority(~is_integer) & ~is_explained & is_plausible
    else:
        typical_digits = np.quantile(max_digits[max_decimals >= typical_decimals], 0.75)
        has_fewer_digits = np.quantile(digit_counts, 0.8, axis=1) < min(typical_digits, _FINE_DIGIT_COUNT)
        has_fewer_decimals = max_decimals < min(typical_decimals, _FINE_DECIMAL_COUNT)
        is_outlier[rows] = _keep_if_minority(has_fewer_decimals & has_fewer_digits)
    return is_outlier


def _flag_precision_evident(sorted_values: np.ndarray, level_counts: np.ndarray) -> np.ndarray:
    """Return a mask of the features whose values show their precision.

    A feature that is mostly undetected, or at a floor, shows little, unless it is an indicator or a score.
    """
    minima = sorted_values[:, 0]
    maxima = sorted_values[:, -1]
    is_zero_or_one = (level_counts == 2) & (minima == 0) & (maxima == 1)
    is_indicator = is_zero_or_one & (sorted_values.sum(axis=1) >= _MIN_INDICATOR_POSITIVES)
    medians = sorted_values[:, [sorted_values.shape[1] // 2]]
    is_at_floor = (sorted_values == medians).mean(axis=1) >= _MIN_MODAL_FRACTION
    has_half_steps = (sorted_values % 0.5 == 0).all(axis=1)
    is_score = (level_counts <= _MAX_SCORE_LEVELS) & has_half_steps & (maxima < _MAX_SCORE)
    is_sparse = ((sorted_values == 0).mean(axis=1) >= 0.5) & ~is_score
    return is_indicator | ~(is_at_floor | is_sparse)


def _count_digits(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each value's significant digits, up to a maximum, and its decimals. Zero has neither."""
    magnitudes = np.abs(values)
    exponents = np.floor(np.log10(magnitudes, out=np.zeros_like(values), where=magnitudes > 0))
    mantissas = magnitudes / 10 ** np.maximum(exponents, -300)  # The bound prevents underflow.
    digit_counts = (magnitudes > 0).astype(int)
    for shift in range(_MAX_SIGNIFICANT_DIGITS - 1):
        shifted = mantissas * 10.0**shift
        digit_counts += np.abs(shifted - shifted.round()) > _FLOAT32_RELATIVE_ERROR * shifted
    decimal_counts = np.where(values % 1 == 0, 0, np.maximum(digit_counts - exponents - 1, 1))
    return digit_counts, decimal_counts


def _flag_rounded_to_same_digits(
    max_digits: np.ndarray, magnitudes: np.ndarray, is_integer: np.ndarray
) -> np.ndarray:
    """Return a mask of the small features whose decimals result from the integer features' rounding."""
    integer_digits = max_digits[is_integer]
    has_fixed_digits = np.ptp(np.quantile(integer_digits, [0.1, 0.9])) == 0  # Counts differ in digits.
    has_enough_digits = max_digits >= np.quantile(integer_digits, 0.75)
    is_small = magnitudes < np.median(magnitudes[is_integer])
    return has_fixed_digits & has_enough_digits & is_small


def flag_outlying_range(values: np.ndarray, stems: pd.Series) -> np.ndarray:
    """Return a mask of the features far outside the range that all the others share on a log scale.

    `stems` are the names without their numbers. A smaller gap suffices for a feature with an unusual stem.
    """
    is_outlier = np.zeros(len(values), bool)
    is_measured = (values != 0) & ~np.isnan(values)
    rows = np.flatnonzero((is_measured.mean(axis=1) >= 0.5) & ~_flag_detection_floor(values))
    if len(rows) <= MIN_FEATURE_COUNT:
        return is_outlier
    sorted_values = np.sort(np.where(is_measured, values, np.nan)[rows], axis=1)
    quantile_indices = np.outer(is_measured[rows].sum(axis=1) - 1, _QUANTILE_LEVELS).round().astype(int)
    quantiles = np.take_along_axis(sorted_values, quantile_indices, axis=1)
    if not _is_log_scale(quantiles):
        if len(rows) < _MIN_FEATURES_FOR_LINEAR_RANGE or quantiles.min() <= 0:
            return is_outlier
        quantiles = np.log2(quantiles)

    # Among few features, a wide gap arises by chance. Its probability is (1 + margin) ** -(count - 2).
    chance_margin = _CHANCE_GAP_ODDS ** (1 / (len(rows) - 2)) - 1
    margins = np.full(len(rows), max(_MIN_MARGIN, chance_margin))
    row_stems = stems.iloc[rows]
    margins[_keep_if_minority(row_stems != row_stems.mode()[0])] = _UNUSUAL_NAME_MARGIN
    mirrored_quantiles = -quantiles[:, ::-1]
    is_outlier[rows] = _flag_above_gap(quantiles, margins) | _flag_above_gap(mirrored_quantiles, margins)
    return is_outlier


def _flag_detection_floor(values: np.ndarray) -> np.ndarray:
    """Return a mask of the features in which many samples share an extreme value, such as a Ct of 40."""
    minimum_fractions = (values == np.fmin.reduce(values, axis=1, keepdims=True)).mean(axis=1)
    maximum_fractions = (values == np.fmax.reduce(values, axis=1, keepdims=True)).mean(axis=1)
    return np.maximum(minimum_fractions, maximum_fractions) >= _MIN_FLOOR_FRACTION


def _is_log_scale(quantiles: np.ndarray) -> bool:
    """Return whether the features are symmetric with similar spreads, which linear amounts are not."""
    lower = quantiles[:, _LOWER_DECILE]
    upper = quantiles[:, _UPPER_DECILE]
    spreads = np.maximum(upper - lower, np.finfo(float).tiny)
    narrow_spread, wide_spread = np.quantile(spreads, [0.15, 0.7])
    if not wide_spread < _MAX_LOG_SPREAD_RATIO * narrow_spread:
        return False
    skewness = (upper + lower - 2 * quantiles[:, _MEDIAN]) / spreads
    return bool(np.median(skewness) < _MAX_LOG_SKEWNESS)


def _flag_above_gap(quantiles: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """Return a mask of the top features whose lower quartiles exceed the others' range by `margins` of it."""
    order = np.argsort(quantiles[:, _MEDIAN])
    upper_limits = np.maximum.accumulate(quantiles[order, _UPPER_DECILE])
    lower_limit = np.quantile(quantiles[:, _LOWER_DECILE], 0.1)
    is_outlier = np.zeros(len(order), bool)
    for outlier_count in range(_get_max_minority_count(len(order)), 0, -1):
        upper_limit = upper_limits[-outlier_count - 1]
        candidates = order[-outlier_count:]
        min_gaps = np.maximum(margins[candidates] * (upper_limit - lower_limit), _MIN_LOG_GAP)
        if (quantiles[candidates, _LOWER_QUARTILE] - upper_limit > min_gaps).all():
            is_outlier[candidates] = True
            break
    return is_outlier
