"""Imputation and standardisation of many features on one split, for models that use all the features."""

import numpy as np

from .compiler import kernel
from .simd import LANE_COUNT, broadcast, load, sqrt, store, where

_MIN_RELATIVE_VARIANCE = 1e-12  # Below this multiple of the squared mean, a variance is rounding error.


@kernel
def _standardise_split(
    values: np.ndarray,
    rows: np.ndarray,
    samples: np.ndarray,
    max_missing_fraction: float,
    buffer: np.ndarray,
    training_out: np.ndarray,
    held_out_out: np.ndarray,
) -> None:
    """Fill both outputs (sample, row), one feature per lane. `samples` starts with the training samples."""
    training_count = len(training_out)
    for first_row in range(0, len(rows), LANE_COUNT):
        used_lanes = min(LANE_COUNT, len(rows) - first_row)
        for lane in range(used_lanes):
            row_values = values[rows[first_row + lane]]
            for index in range(len(samples)):
                buffer[index, lane] = row_values[np.uintp(samples[index])]

        observed_count = broadcast(0.0)
        total = broadcast(0.0)
        sum_of_squares = broadcast(0.0)
        minimum = broadcast(np.inf)
        for index in range(training_count):
            value = load(buffer, index)
            observed_count += where(value == value, 1.0, 0.0)
            minimum = where(value < minimum, value, minimum)
            value = where(value == value, value, 0.0)
            total += value
            sum_of_squares += value * value

        missing_count = training_count - observed_count
        is_often_missing = missing_count > max_missing_fraction * training_count
        fill_value = where(is_often_missing, minimum, total / observed_count)
        fill_value = where(observed_count > 0.0, fill_value, 0.0)
        mean = (total + missing_count * fill_value) / training_count
        sum_of_squares += missing_count * fill_value * fill_value
        variance = (sum_of_squares - training_count * mean * mean) / (training_count - 1)
        has_variance = (variance > _MIN_RELATIVE_VARIANCE * mean * mean) & (variance > 0.0)
        inverse_sd = where(has_variance, 1.0 / sqrt(variance), 0.0)

        for index in range(len(samples)):
            value = load(buffer, index)
            store(buffer, index, (where(value == value, value, fill_value) - mean) * inverse_sd)
        for index in range(training_count):
            for lane in range(used_lanes):
                training_out[index, np.uintp(first_row + lane)] = buffer[index, lane]
        for index in range(len(held_out_out)):
            for lane in range(used_lanes):
                held_out_out[index, np.uintp(first_row + lane)] = buffer[training_count + index, lane]


def standardise_split(
    values: np.ndarray,
    rows: np.ndarray,
    training_indices: np.ndarray,
    held_out_indices: np.ndarray,
    max_missing_fraction: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Impute and standardise the `rows` of `values` (n_features, n_samples) by their training statistics.

    A missing value becomes the feature's mean, or its minimum if more than `max_missing_fraction` of its
    training values are missing. A constant feature becomes 0. Return float32 arrays of shapes
    (n_rows, n_training) and (n_rows, n_held_out).
    """
    values = np.require(values, float, ["C", "W"])
    samples = np.concatenate([training_indices, held_out_indices]).astype(np.int64)
    buffer = np.zeros((len(samples), LANE_COUNT))
    training = np.empty((len(training_indices), len(rows)), np.float32)
    held_out = np.empty((len(held_out_indices), len(rows)), np.float32)
    _standardise_split(
        values, rows.astype(np.int64), samples, float(max_missing_fraction), buffer, training, held_out
    )
    return training.T, held_out.T
