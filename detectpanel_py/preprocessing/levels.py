"""What the normalisation steps share: a feature's level, a sample's shift, and the limit for a blank.

A level is a measurement on an additive scale, on which higher means more abundant: log2 of an amount, a
negated Ct, or a value that is already a logarithm.
"""

import numpy as np

from .._kernels.logarithms import compute_signed_log
from ..config.presets import is_linear_transform
from ..scoring.nodes import Expression, Log2, MeanDeviation, MissingIf
from .samples import Samples
from .step import ExpressionContext

TOO_FEW_READS = "too few reads"
NO_MARKER_MEASURED = "no marker measured"


def compute_levels(values: np.ndarray, transform_method: str) -> np.ndarray:
    """Return the levels of measurements. An amount of zero is NaN: it says nothing of the sample's level."""
    if is_linear_transform(transform_method):
        return compute_signed_log(np.where(values > 0, values, np.nan), 0.0)
    return -values if transform_method == "ct" else values


def build_level_expression(measurement: Expression, transform_method: str) -> Expression:
    """Return the arithmetic of `compute_levels`."""
    if is_linear_transform(transform_method):
        return Log2(MissingIf(measurement, at_most=0.0))
    return -measurement if transform_method == "ct" else measurement


def read_levels(samples: Samples, features: list[str], transform_method: str) -> np.ndarray:
    """Return the levels of these features, features x samples."""
    return compute_levels(samples.get_values(samples.get_feature_indices(features)), transform_method)


def compute_mean_shift(levels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return each sample's mean deviation of `levels` from their training `centres`; NaN if it has none."""
    deviations = levels - centres[:, None]
    measured_counts = (~np.isnan(deviations)).sum(axis=0)
    # The built-in sum adds row by row, so a single sample is summed in the same order as in a batch.
    return sum(np.nan_to_num(deviations)) / np.where(measured_counts, measured_counts, np.nan)


def build_shift_expression(
    features: list[str], centres: np.ndarray, transform_method: str, context: ExpressionContext
) -> Expression:
    """Return the arithmetic of `compute_mean_shift` for the levels of `features`."""
    levels = (build_level_expression(context.build_measurement(name), transform_method) for name in features)
    return MeanDeviation(tuple(levels), tuple(centres.tolist()))


def get_detection_floor(transform_method: str) -> float:
    """Return the smallest measurement that has a level."""
    return float(np.finfo(float).tiny) if is_linear_transform(transform_method) else -np.inf


def select_most_abundant(
    feature_indices: np.ndarray, means: np.ndarray, transform_method: str, count: int
) -> np.ndarray:
    """Return the `count` most abundant of `feature_indices`, given every feature's untransformed mean."""
    sort_keys = means if transform_method == "ct" else -means
    return feature_indices[np.argsort(sort_keys[feature_indices], kind="stable")[:count]]


def compute_blank_limit(amounts: np.ndarray) -> float:
    """Return the amount of material below which a sample can only be a blank.

    It is the lower of a quarter of the 5th percentile and a hundredth of the median training amount.
    """
    sorted_amounts = np.sort(amounts)
    fifth_percentile = sorted_amounts[len(sorted_amounts) // 20]
    median = sorted_amounts[len(sorted_amounts) // 2]
    return float(min(fifth_percentile / 4, median / 100))
