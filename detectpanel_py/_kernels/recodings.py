"""Detection of features that only recode a metadata column. Ordinary features exit after a few values."""

import math

import numpy as np

from .compiler import kernel, subroutine
from .csr import CSRMatrix

MAX_CODE_COUNT = 10

_MAX_MISSING_FRACTION = 0.25
_LINE_TOLERANCE = 1e-3  # relative to the rise of the line
_MIN_POINTS_ON_LINE = 6


@subroutine
def _count_covered_levels(
    level_sizes: np.ndarray, stored_counts: np.ndarray, code_levels: np.ndarray, code_count: int
) -> tuple[int, int]:
    """Return the number of levels that contain a zero, and the number that contain a zero or another code."""
    zero_level_count = 0
    covered_level_count = 0
    for level in range(len(level_sizes)):
        has_zeros = stored_counts[level] < level_sizes[level]
        has_code = has_zeros
        for code in range(code_count):
            has_code |= code_levels[code] == level
        zero_level_count += has_zeros
        covered_level_count += has_code
    return zero_level_count, covered_level_count


@kernel
def _count_level_codes(
    matrix: CSRMatrix, levels: np.ndarray, level_sizes: np.ndarray, buffer: np.ndarray, out: np.ndarray
) -> None:
    code_values = buffer[0]
    code_levels = buffer[1]
    stored_counts = buffer[2]  # of each level
    min_stored_count = level_sizes.sum() - level_sizes.max()  # Zero is a code too, so it lies in one level.
    for row in range(len(out)):
        if matrix.indptr[row + 1] - matrix.indptr[row] < min_stored_count:
            continue
        is_recoding = True
        code_count = 0
        missing_count = 0
        stored_counts[:] = 0
        for entry in range(matrix.indptr[row], matrix.indptr[row + 1]):
            value = matrix.data[entry]
            level = levels[matrix.indices[entry]]
            if level < 0:
                continue
            stored_counts[level] += 1
            if math.isnan(value):
                missing_count += 1
                continue
            code = 0
            while code < code_count and code_values[code] != value:
                code += 1
            if code == MAX_CODE_COUNT or (code < code_count and code_levels[code] != level):
                is_recoding = False
                break
            code_values[code] = value
            code_levels[code] = level
            code_count = max(code_count, code + 1)
        if not is_recoding or missing_count > _MAX_MISSING_FRACTION * level_sizes.sum():
            continue
        zero_levels, covered_levels = _count_covered_levels(
            level_sizes, stored_counts, code_levels, code_count
        )
        if zero_levels <= 1 and covered_levels == len(level_sizes):
            out[row] = code_count + zero_levels


def count_level_codes(matrix: CSRMatrix, levels: np.ndarray) -> np.ndarray:
    """Return the number of distinct values of each feature that recodes `levels`, and 0 for the others.

    A feature recodes a categorical column if it has at most `MAX_CODE_COUNT` distinct non-zero values, and
    each of its values occurs in one level only. `levels` (n_samples,) holds codes below `MAX_CODE_COUNT`, or
    -1 for a missing level. The result has shape (n_features,).
    """
    level_sizes = np.bincount(levels[levels >= 0])
    buffer = np.zeros((3, MAX_CODE_COUNT + 1))
    out = np.zeros(len(matrix.indptr) - 1, np.int64)
    _count_level_codes(matrix, levels.astype(np.int64), level_sizes, buffer, out)
    return out


@kernel
def _find_linear_recodings(matrix: CSRMatrix, column: np.ndarray, min_points: int, out: np.ndarray) -> None:
    """Test each feature against the line through its first two points with distinct values of `column`."""
    for row in range(len(out)):
        if matrix.indptr[row + 1] - matrix.indptr[row] < min_points:
            continue
        first_x = np.nan
        first_y = np.nan
        slope = np.nan
        first_run = 0.0
        point_count = 0
        for entry in range(matrix.indptr[row], matrix.indptr[row + 1]):
            x = column[matrix.indices[entry]]
            y = matrix.data[entry]
            if math.isnan(x) or math.isnan(y):
                continue
            if math.isnan(first_x):
                first_x = x
                first_y = y
            elif math.isnan(slope):
                if x != first_x:
                    slope = (y - first_y) / (x - first_x)
                    first_run = abs(x - first_x)
            else:
                residual = y - first_y - slope * (x - first_x)
                if not abs(residual) < _LINE_TOLERANCE * abs(slope) * max(first_run, abs(x - first_x)):
                    point_count = 0
                    break
            point_count += 1
        out[row] = point_count >= min_points


def find_linear_recodings(matrix: CSRMatrix, column: np.ndarray) -> np.ndarray:
    """Return a mask (n_features,) of the features that are a linear function of `column` (n_samples,).

    Only a feature's stored values are tested. They must cover half of the non-zero values of `column`.
    """
    min_points = max(_MIN_POINTS_ON_LINE, int(np.count_nonzero(np.nan_to_num(column))) // 2)
    out = np.zeros(len(matrix.indptr) - 1, np.bool_)
    _find_linear_recodings(matrix, np.array(column, float), min_points, out)
    return out
