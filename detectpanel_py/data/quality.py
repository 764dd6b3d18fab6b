"""Quality statistics for each sample: depth, detection and missingness."""

import numpy as np
import pandas as pd

from ..config.presets import is_linear_transform
from .assay import Assay

NO_VALUES_REASON = "no values"
_MIN_UNTARGETED_FEATURE_COUNT = 100  # With this many features, a valid sample cannot have only zeros.
_MIN_CONTROL_DETECTION_RATE = 0.95
_MAX_FAILED_RUN_FRACTION = 0.2
# A sample is flagged if it is this many times below the median.
_LOW_DETECTION_FACTOR = 10
_LOW_DEPTH_FACTOR = 100


def count_detected_features(assay: Assay, transform_method: str) -> np.ndarray:
    """Return each sample's number of features with a value. On a linear scale, zero is not a value."""
    entry_counts = (
        assay.totals.nonzero_count if is_linear_transform(transform_method) else len(assay.features)
    )
    return entry_counts - assay.totals.missing_count


def count_missing_values(assay: Assay, transform_method: str, missing_is_low: bool) -> np.ndarray:
    """Return each sample's number of missing values. With `missing_is_low`, undetected ones are included."""
    if missing_is_low:
        return len(assay.features) - count_detected_features(assay, transform_method)
    return assay.totals.missing_count


def compute_depths(assay: Assay, transform_method: str) -> np.ndarray:
    """Return each sample's total on a linear scale, or its mean for log values and Ct values."""
    if is_linear_transform(transform_method):
        return assay.totals.library_size
    return assay.totals.library_size / np.maximum(count_detected_features(assay, transform_method), 1)


def _flag_negative_results(assay: Assay, transform_method: str, missing_is_low: bool) -> np.ndarray:
    """Return a mask of the samples for which "nothing detected" would be a result, as with on/off markers."""
    is_empty = count_detected_features(assay, transform_method) == 0
    is_targeted = len(assay.features) < _MIN_UNTARGETED_FEATURE_COUNT and transform_method != "log2_cpm"
    if not is_targeted or is_empty.all() or not is_empty.any():
        return np.zeros(len(is_empty), bool)
    values = assay.get_dense_rows(np.arange(len(assay.features)))[:, ~is_empty]
    is_detected = values > 0 if is_linear_transform(transform_method) else ~np.isnan(values)
    # A feature that the other samples have is an internal control, unless too many samples lack it for that.
    has_control = is_detected.mean(axis=1).max() >= _MIN_CONTROL_DETECTION_RATE
    if has_control and is_empty.mean() <= _MAX_FAILED_RUN_FRACTION:
        return np.zeros(len(is_empty), bool)
    return (assay.totals.missing_count == 0) | missing_is_low | (transform_method == "ct")


def flag_empty_samples(assay: Assay, transform_method: str, missing_is_low: bool = False) -> np.ndarray:
    """Return a mask of the samples without any value, except where that can be a negative result."""
    totals = assay.totals
    is_undetected = count_detected_features(assay, transform_method) == 0
    is_failed = is_undetected & ~_flag_negative_results(assay, transform_method, missing_is_low)
    # In a sparse matrix, such as one of mutations, a sample with only zeros is not unusual.
    is_dense = np.median(totals.nonzero_count) >= max(_MIN_UNTARGETED_FEATURE_COUNT, len(assay.features) / 2)
    has_only_zeros = totals.nonzero_count == totals.missing_count
    return is_failed | (has_only_zeros & is_dense)


def _compute_medians(values: np.ndarray, studies: np.ndarray | None) -> np.ndarray | float:
    """Return the median of each sample's study, or that of all samples without `studies`."""
    if studies is None:
        return float(np.median(values))
    return pd.Series(values).groupby(studies).transform("median").to_numpy()


def build_quality_table(
    assay: Assay,
    transform_method: str,
    missing_is_low: bool,
    empty_samples: list[str],
    studies: np.ndarray | None = None,
) -> pd.DataFrame:
    """Return a row for each sample of `assay`, followed by one for each of the dropped `empty_samples`.

    The columns are `sample`, `depth`, `detected` (a count), `missing` (a fraction) and `flag`. With
    `studies`, a sample is flagged by comparison with its own study.
    """
    depths = compute_depths(assay, transform_method)
    detected_counts = count_detected_features(assay, transform_method)
    missing_fractions = count_missing_values(assay, transform_method, missing_is_low) / len(assay.features)
    flags = np.full(len(depths), "", object)
    min_detected_counts = _compute_medians(detected_counts, studies) / _LOW_DETECTION_FACTOR
    flags[detected_counts < min_detected_counts] = "few features detected"
    if transform_method == "log2_cpm":
        flags[depths < _compute_medians(depths, studies) / _LOW_DEPTH_FACTOR] = "very low depth"

    def append_empty_rows(column: np.ndarray, value: object) -> np.ndarray:
        return np.append(column, np.full(len(empty_samples), value, column.dtype))

    empty_depth = 0.0 if is_linear_transform(transform_method) else np.nan
    return pd.DataFrame(
        {
            "sample": np.append(assay.samples.to_numpy(object), np.array(empty_samples, object)),
            "depth": append_empty_rows(depths, empty_depth),
            "detected": append_empty_rows(detected_counts.astype(int), 0),
            "missing": append_empty_rows(missing_fractions, 1.0),
            "flag": append_empty_rows(flags, NO_VALUES_REASON),
        }
    )
