"""The steps of forward selection, as a pivoted Cholesky factorisation of the inputs' correlation matrix.

A *path* is one run of forward selection, on one weighting of the samples. The inputs are the markers, and
then the covariates.
"""

import math
from typing import NamedTuple

import numpy as np

from .compiler import kernel, subroutine
from .simd import LANE_COUNT, allocate_vectors, broadcast, load, muladd, store

MIN_VARIANCE = 1e-9

# Two markers are near-copies if their absolute correlation within the classes reaches the first limit. The
# second applies instead if their overall correlation reaches `_HIGH_OVERALL_CORRELATION`.
_COPY_CORRELATION = 0.9
_RELAXED_COPY_CORRELATION = 0.5
_HIGH_OVERALL_CORRELATION = 0.95


class SufficientStatistics(NamedTuple):
    """The statistics of each path's samples. Shapes are (n_paths, n_inputs) unless stated."""

    sample_weights: np.ndarray  # (n_paths, n_samples); each row sums to 1
    mean: np.ndarray
    inverse_sd: np.ndarray  # 0 for a constant input
    target_correlation: np.ndarray  # (n_paths, n_targets, n_inputs)
    within_variance: np.ndarray  # the fraction of the variance that lies within the classes
    shared_noise_sd: np.ndarray  # of a noise term that the inputs have in common


class PathState(NamedTuple):
    """The state that each step updates in place. Shapes are (n_paths, n_inputs) unless stated."""

    residual_covariance: np.ndarray  # (n_paths, n_targets, n_inputs): with the unexplained part of a target
    residual_variance: np.ndarray  # that the selected inputs do not explain
    is_eligible: np.ndarray  # whether an input may still be selected
    cholesky_factor: np.ndarray  # (n_paths, n_steps, n_inputs)
    correlation: np.ndarray  # (n_paths, n_steps, n_inputs): with the input selected at that step
    selected: np.ndarray  # (n_paths, n_steps): a preset input index, or -1 until one is selected
    gain: np.ndarray  # (n_paths, n_steps): the variance that the step explains
    length: np.ndarray  # (n_paths,): the number of steps at which an input was available


@subroutine
def _select_input(state: PathState, path: int, step: int) -> int:
    """Record and return the step's input: the preset one, or else the eligible one of highest gain."""
    preset = state.selected[path, step]
    best_input = 0
    best_gain = -1.0
    for index in range(state.residual_covariance.shape[2]):
        if index == preset or (preset < 0 and state.is_eligible[path, index]):
            sum_of_squares = 0.0
            for target in range(state.residual_covariance.shape[1]):
                covariance = state.residual_covariance[path, target, index]
                sum_of_squares += covariance * covariance
            gain = sum_of_squares / state.residual_variance[path, index]
            if gain > best_gain:
                best_input = index
                best_gain = gain
    state.selected[path, step] = best_input
    state.gain[path, step] = max(best_gain, 0.0)
    state.length[path] += best_gain >= 0
    return best_input


@subroutine
def _multiply_inputs(inputs: np.ndarray, vectors: np.ndarray, out: np.ndarray) -> None:
    """Write the product of `inputs` (input, sample) and `vectors` (sample, lane) to `out` (input, lane)."""
    last_row = len(inputs) - 1
    for row_0 in range(0, len(inputs), 4):  # Four independent sums fill the processor's pipeline.
        row_1 = min(row_0 + 1, last_row)
        row_2 = min(row_0 + 2, last_row)
        row_3 = min(row_0 + 3, last_row)
        total_0 = broadcast(0.0)
        total_1 = broadcast(0.0)
        total_2 = broadcast(0.0)
        total_3 = broadcast(0.0)
        for sample in range(inputs.shape[1]):
            vector = load(vectors, sample)
            total_0 = muladd(vector, inputs[row_0, sample], total_0)
            total_1 = muladd(vector, inputs[row_1, sample], total_1)
            total_2 = muladd(vector, inputs[row_2, sample], total_2)
            total_3 = muladd(vector, inputs[row_3, sample], total_3)
        store(out, row_0, total_0)
        store(out, row_1, total_1)
        store(out, row_2, total_2)
        store(out, row_3, total_3)


@subroutine
def _exclude_near_copies(
    statistics: SufficientStatistics, state: PathState, path: int, step: int, marker_count: int
) -> None:
    """Make the step's marker and its near-copies ineligible. A covariate excludes nothing."""
    selected = state.selected[path, step]
    if selected >= marker_count:
        return
    target_correlation = statistics.target_correlation[path]
    within_variance = statistics.within_variance[path]
    for marker in range(marker_count):
        correlation = state.correlation[path, step, marker]
        within_covariance = correlation
        for target in range(len(target_correlation)):
            within_covariance -= target_correlation[target, marker] * target_correlation[target, selected]
        is_high_overall = abs(correlation) >= _HIGH_OVERALL_CORRELATION
        limit = _RELAXED_COPY_CORRELATION if is_high_overall else _COPY_CORRELATION
        squared_limit = limit * limit * within_variance[marker] * within_variance[selected]
        if within_covariance * within_covariance >= squared_limit or marker == selected:
            state.is_eligible[path, marker] = False


@subroutine
def _update_residuals(statistics: SufficientStatistics, state: PathState, path: int, step: int) -> None:
    """Append a row to the Cholesky factor, and partial the step's input out of the inputs and the targets."""
    selected = state.selected[path, step]
    factor = state.cholesky_factor[path, step]
    variance = state.residual_variance[path]
    noise_sd = statistics.shared_noise_sd[path]
    pivot = math.sqrt(variance[selected])
    for index in range(len(factor)):
        factor[index] = state.correlation[path, step, index] + noise_sd[index] * noise_sd[selected]
    for earlier_step in range(step):
        earlier_factor = state.cholesky_factor[path, earlier_step]
        loading = earlier_factor[selected]
        for index in range(len(factor)):
            factor[index] -= loading * earlier_factor[index]
    for index in range(len(factor)):
        factor[index] /= pivot
        variance[index] = max(variance[index] - factor[index] * factor[index], MIN_VARIANCE)
    for target in range(state.residual_covariance.shape[1]):
        covariance = state.residual_covariance[path, target]
        loading = covariance[selected] / pivot
        for index in range(len(factor)):
            covariance[index] -= factor[index] * loading


@kernel
def _run_paths(
    inputs: np.ndarray,
    marker_count: int,
    statistics: SufficientStatistics,
    state: PathState,
    weighted: np.ndarray,
    products: np.ndarray,
) -> None:
    """Run one path in each lane. `weighted` (sample, lane) and `products` (input, lane) are buffers."""
    path_count, step_count = state.selected.shape
    for first_path in range(0, path_count, LANE_COUNT):
        paths = range(first_path, min(first_path + LANE_COUNT, path_count))
        for step in range(step_count):
            for path in paths:
                selected = _select_input(state, path, step)
                mean = statistics.mean[path, selected]
                inverse_sd = statistics.inverse_sd[path, selected]
                for sample in range(inputs.shape[1]):
                    weight = statistics.sample_weights[path, sample]
                    weighted[sample, path - first_path] = (
                        weight * (inputs[selected, sample] - mean) * inverse_sd
                    )
            _multiply_inputs(inputs, weighted, products)
            for path in paths:
                for index in range(len(inputs)):
                    covariance = products[index, path - first_path]
                    state.correlation[path, step, index] = covariance * statistics.inverse_sd[path, index]
                _exclude_near_copies(statistics, state, path, step, marker_count)
                _update_residuals(statistics, state, path, step)


def run_paths(
    inputs: np.ndarray, marker_count: int, statistics: SufficientStatistics, state: PathState
) -> None:
    """Take every step of every path on `inputs` (n_inputs, n_samples), and update `state` in place."""
    inputs = np.require(inputs, float, ["C", "W"])
    weighted = allocate_vectors(inputs.shape[1])
    weighted[:] = 0
    _run_paths(inputs, marker_count, statistics, state, weighted, allocate_vectors(len(inputs)))
