"""Means and SDs by compensated summation, which round as R's extended-precision sums do.

Exact ties between these statistics decide between panels, so a plain sum would disagree with R.
"""

import math

import numpy as np

from .compiler import kernel, subroutine
from .simd import LANE_COUNT, Vector, broadcast, load, sqrt, store, where

# Indices along the first axis of the result of `summarise_rows`.
MEAN, SD, MEDIAN, MINIMUM, MAXIMUM, COUNT = range(6)

_SPLIT_FACTOR = 2.0**27 + 1  # Splits a double into two halves whose products are exact.


@subroutine
def add_compensated(total: Vector, error: Vector, value: Vector) -> tuple[Vector, Vector]:
    """Return `total + value`, and `error` plus its rounding error (Knuth's TwoSum). Scalars work too."""
    new_total = total + value
    rounded_value = new_total - total
    rounding_error = (total - (new_total - rounded_value)) + (value - rounded_value)
    return new_total, error + rounding_error


@subroutine
def _multiply_compensated(left: Vector, right: Vector) -> tuple[Vector, Vector]:
    """Return the rounded product and its rounding error (Dekker's TwoProduct)."""
    left_high = left * _SPLIT_FACTOR - (left * _SPLIT_FACTOR - left)
    right_high = right * _SPLIT_FACTOR - (right * _SPLIT_FACTOR - right)
    left_low = left - left_high
    right_low = right - right_high
    product = left * right
    remainder = ((product - left_high * right_high) - left_low * right_high) - left_high * right_low
    return product, left_low * right_low - remainder


@subroutine
def divide_compensated(total: Vector, error: Vector, divisor: Vector) -> Vector:
    """Return `(total + error) / divisor`, rounded once."""
    quotient = total / divisor
    product, product_error = _multiply_compensated(quotient, divisor)
    return quotient + (((total - product) - product_error) + error) / divisor


@kernel
def _summarise_rows(rows: np.ndarray, buffer: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` (statistic, row), with one row in each lane. The order statistics assume sorted rows."""
    row_length = rows.shape[1]
    for first_row in range(0, len(rows), LANE_COUNT):
        used_lanes = min(LANE_COUNT, len(rows) - first_row)
        for lane in range(used_lanes):
            for column in range(row_length):
                buffer[column, lane] = rows[first_row + lane, column]

        count = broadcast(0.0)
        total = broadcast(0.0)
        error = broadcast(0.0)
        for column in range(row_length):
            value = load(buffer, column)
            is_observed = value == value
            total, error = add_compensated(total, error, where(is_observed, value, 0.0))
            count += where(is_observed, 1.0, 0.0)
        mean = divide_compensated(total, error, count)

        total = broadcast(0.0)
        error = broadcast(0.0)
        for column in range(row_length):
            value = load(buffer, column)
            deviation = where(value == value, value - mean, 0.0)
            square, square_error = _multiply_compensated(deviation, deviation)
            total, error = add_compensated(total, error + square_error, square)

        # Single lanes can be read only from memory.
        store(buffer, 0, count)
        store(buffer, 1, mean)
        store(buffer, 2, sqrt(divide_compensated(total, error, count - 1.0)))
        for lane in range(used_lanes):
            row = first_row + lane
            observed_count = int(buffer[0, lane])
            out[COUNT, row] = observed_count
            if observed_count:
                out[MEAN, row] = buffer[1, lane]
                out[SD, row] = buffer[2, lane]
                out[MEDIAN, row] = (rows[row, (observed_count - 1) // 2] + rows[row, observed_count // 2]) / 2
                out[MINIMUM, row] = rows[row, 0]
                out[MAXIMUM, row] = rows[row, observed_count - 1]


def _summarise_last_axis(rows: np.ndarray) -> np.ndarray:
    *leading_shape, row_length = rows.shape
    row_count = math.prod(leading_shape)
    out = np.full((COUNT + 1, row_count), np.nan)
    buffer = np.zeros((row_length + 3, LANE_COUNT))
    _summarise_rows(rows.reshape(row_count, row_length), buffer, out)
    return out.reshape(len(out), *leading_shape)


def summarise_rows(rows: np.ndarray) -> np.ndarray:
    """Return the statistics of the non-missing values along the last axis of `rows` (..., n_values).

    The result has shape (6, ...), and is indexed by `MEAN`, `SD`, `MEDIAN`, `MINIMUM`, `MAXIMUM` and `COUNT`.
    The SD has n - 1 degrees of freedom. An undefined statistic is NaN.
    """
    sorted_rows = np.array(rows, dtype=float, order="C")
    sorted_rows.sort()
    return _summarise_last_axis(sorted_rows)


def compute_mean_and_sd(rows: np.ndarray) -> np.ndarray:
    """Return the mean and the SD of `summarise_rows`, with shape (2, ...), without sorting."""
    return _summarise_last_axis(np.require(rows, float, ["C", "W"]))[[MEAN, SD]]
