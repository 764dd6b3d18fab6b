"""The logistic elastic net along a path of penalties, by coordinate descent on a working set.

The method is glmnet's (Friedman, Hastie and Tibshirani 2010, Journal of Statistical Software 33(1)). It
minimises `weighted mean log loss + penalty * (l1_ratio * |b|_1 + (1 - l1_ratio) * |b|^2 / 2)`. Stability
selection needs thousands of such fits. scikit-learn's logistic solvers have no path, and are too slow for
that on wide data.

Unlike in the other kernels, the lanes of a vector hold consecutive samples of one problem.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .compiler import kernel, subroutine
from .exponential import compute_negative_exp
from .simd import LANE_COUNT, allocate_vectors, broadcast, load, maximum, muladd, store, where

_TOLERANCE = 1e-8  # on the decrease in the objective from one coordinate
_KKT_SLACK = 1.001  # A zero coefficient is optimal if its gradient is within this multiple of the L1 penalty.
_MIN_CURVATURE = 1e-3
_MAX_ITERATIONS = 50
_MAX_SWEEPS = 500


class _Workspace(NamedTuple):
    """The solver's buffers. Vector arrays over the samples are padded with samples of weight zero."""

    # Vector arrays:
    y: np.ndarray
    weight: np.ndarray  # sums to 1
    residual: np.ndarray  # weighted
    curvature: np.ndarray  # weighted
    working_values: np.ndarray  # working column x sample, flattened
    lane_sums: np.ndarray  # one vector, to sum across lanes
    # Each of shape (n_columns,):
    working_columns: np.ndarray  # the working set's column indices
    hessian_diagonal: np.ndarray  # in the order of `working_columns`
    gradient: np.ndarray  # of the log likelihood


@subroutine
def _sum_lanes(workspace: _Workspace) -> float:
    total = 0.0
    for lane in range(LANE_COUNT):
        total += workspace.lane_sums[0, lane]
    return total


@subroutine
def _update_quadratic_model(coefficients: np.ndarray, working_count: np.intp, workspace: _Workspace) -> None:
    """Store the residuals, the curvatures and the Hessian's diagonal at `coefficients`."""
    vector_count = len(workspace.y)
    for index in range(vector_count):
        linear_predictor = broadcast(0.0)
        for member in range(working_count):
            value = load(workspace.working_values, member * vector_count + index)
            linear_predictor = muladd(
                value, coefficients[workspace.working_columns[member]], linear_predictor
            )
        odds = compute_negative_exp(abs(linear_predictor))
        probability = where(linear_predictor > 0.0, 1.0, odds) / (1.0 + odds)
        weight = load(workspace.weight, index)
        store(workspace.residual, index, weight * (load(workspace.y, index) - probability))
        store(workspace.curvature, index, weight * maximum(probability * (1.0 - probability), _MIN_CURVATURE))
    for member in range(working_count):
        total = broadcast(0.0)
        for index in range(vector_count):
            value = load(workspace.working_values, member * vector_count + index)
            total = muladd(value * value, load(workspace.curvature, index), total)
        store(workspace.lane_sums, 0, total)
        workspace.hessian_diagonal[member] = _sum_lanes(workspace)


@subroutine
def _sweep_coordinates(
    coefficients: np.ndarray,
    working_count: np.intp,
    unpenalised_count: int,
    l1_penalty: float,
    l2_penalty: float,
    workspace: _Workspace,
) -> float:
    """Minimise the quadratic model along each working coordinate. Return the largest decrease."""
    vector_count = len(workspace.y)
    max_decrease = 0.0
    for member in range(working_count):
        column = workspace.working_columns[member]
        curvature = workspace.hessian_diagonal[member]
        total = broadcast(0.0)
        for index in range(vector_count):
            value = load(workspace.working_values, member * vector_count + index)
            total = muladd(value, load(workspace.residual, index), total)
        store(workspace.lane_sums, 0, total)
        gradient_at_zero = _sum_lanes(workspace) + curvature * coefficients[column]
        if column < unpenalised_count:
            updated = gradient_at_zero / curvature
        else:
            soft_thresholded = math.copysign(max(abs(gradient_at_zero) - l1_penalty, 0.0), gradient_at_zero)
            updated = soft_thresholded / (curvature + l2_penalty)
        if curvature > 0 and updated != coefficients[column]:
            change = coefficients[column] - updated
            coefficients[column] = updated
            max_decrease = max(max_decrease, curvature * change * change)
            for index in range(vector_count):
                value = load(workspace.working_values, member * vector_count + index)
                weighted_value = value * load(workspace.curvature, index)
                store(
                    workspace.residual, index, muladd(weighted_value, change, load(workspace.residual, index))
                )
    return max_decrease


@kernel
def _fit_one_penalty(
    design: np.ndarray,
    samples: np.ndarray,
    unpenalised_count: int,
    l1_penalty: float,
    l2_penalty: float,
    coefficients: np.ndarray,
    workspace: _Workspace,
) -> None:
    """Update `coefficients` and `workspace.gradient` in place, from their values at the previous penalty."""
    vector_count = len(workspace.y)
    gradient = workspace.gradient
    for _ in range(_MAX_ITERATIONS):
        # The working set: the columns that are in the model, or whose last gradient exceeds the L1 penalty.
        working_count = np.intp(0)
        for column in range(len(coefficients)):
            if column < unpenalised_count or coefficients[column] != 0 or abs(gradient[column]) > l1_penalty:
                offset = working_count * vector_count
                store(workspace.working_values, offset + vector_count - 1, broadcast(0.0))  # The padding.
                for row in range(len(samples)):
                    value = design[samples[row], column]
                    workspace.working_values[offset + row // LANE_COUNT, row % LANE_COUNT] = value
                workspace.working_columns[working_count] = column
                working_count += 1

        for _ in range(_MAX_ITERATIONS):
            _update_quadratic_model(coefficients, working_count, workspace)
            sweep_count = 0
            while True:
                decrease = _sweep_coordinates(
                    coefficients, working_count, unpenalised_count, l1_penalty, l2_penalty, workspace
                )
                if not (decrease > _TOLERANCE and sweep_count < _MAX_SWEEPS):
                    break
                sweep_count += 1
            if not sweep_count:
                break

        # Stop once every zero coefficient meets the Karush-Kuhn-Tucker condition.
        for column in range(len(coefficients)):
            gradient[column] = 0.0
        for row in range(len(samples)):
            residual = workspace.residual[row // LANE_COUNT, row % LANE_COUNT]
            values = design[samples[row]]
            for column in range(len(coefficients)):
                gradient[column] += residual * values[column]
        is_optimal = True
        for column in range(unpenalised_count, len(coefficients)):
            is_optimal &= coefficients[column] != 0 or abs(gradient[column]) <= _KKT_SLACK * l1_penalty
        if is_optimal:
            return


def _pack_vectors(values: np.ndarray) -> np.ndarray:
    """Return `values` (n,) as a vector array, padded with zeros."""
    vectors = allocate_vectors(math.ceil(len(values) / LANE_COUNT))
    vectors[:] = np.append(values, np.zeros(-len(values) % LANE_COUNT)).reshape(vectors.shape)
    return vectors


def fit_elastic_net_path(
    design: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    unpenalised_count: int,
    penalties: np.ndarray,
    l1_ratio: float,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the coefficients and the log likelihood's gradient, each (n_columns,), at each penalty.

    Args:
        design: (n_samples, n_columns), in C order. It includes the intercept's column.
        y: (n_samples,), from 0 to 1.
        weights: (n_samples,). A sample of weight zero is excluded.
        unpenalised_count: The number of leading columns that are not penalised.
        penalties: From strong to weak, because each fit starts from the previous one.
        l1_ratio: 1 for the lasso, less for the elastic net.
    """
    samples = np.flatnonzero(weights)
    column_count = design.shape[1]
    vector_count = math.ceil(len(samples) / LANE_COUNT)
    workspace = _Workspace(
        y=_pack_vectors(y[samples]),
        weight=_pack_vectors(weights[samples] / weights.sum()),
        residual=allocate_vectors(vector_count),
        curvature=allocate_vectors(vector_count),
        working_values=allocate_vectors(column_count * vector_count),
        lane_sums=allocate_vectors(1),
        working_columns=np.empty(column_count, np.int64),
        hessian_diagonal=np.empty(column_count),
        gradient=np.zeros(column_count),
    )
    coefficients = np.zeros(column_count)
    for penalty in penalties:
        l1_penalty = penalty * l1_ratio
        l2_penalty = penalty * (1 - l1_ratio)
        _fit_one_penalty(design, samples, unpenalised_count, l1_penalty, l2_penalty, coefficients, workspace)
        yield coefficients.copy(), workspace.gradient.copy()
