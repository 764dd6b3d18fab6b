"""The logistic loss with its gradient and Hessian, for `LANE_COUNT` problems at a time.

The inputs are padded with zeros to whole blocks of three, so that the sums of one 3 x 3 block of the Hessian
stay in registers. The *terms* of a model are the intercept and then the inputs.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from .compiler import subroutine
from .exponential import compute_negative_expit
from .simd import Mask, Vector, allocate_vectors, broadcast, load, log, maximum, muladd, store, where

_Block = tuple[Vector, Vector, Vector]

_BLOCK_SIZE = 3
_TILE_SIZE = 32  # Samples whose design rows stay in the L1 cache during the passes over the Hessian.
_MAX_PRODUCT_LENGTH = 30 * _TILE_SIZE  # A product of this many factors of at least 0.5 cannot underflow.


class LogisticWorkspace(NamedTuple):
    """One logistic problem in each lane, and the solver's buffers.

    Every array but `label_sign` is a vector array. Matrices are flattened in row-major order.
    """

    term_count: int  # without the padding
    design: np.ndarray  # sample x padded input
    label_sign: np.ndarray  # (n_samples,) scalars, shared by the lanes: 1 for a case, -1 for a control
    coefficients: np.ndarray  # padded term
    step: np.ndarray  # padded term: the log likelihood's gradient, which the solver turns into a Newton step
    hessian: np.ndarray  # padded term x padded term: the lower triangle of the loss's Hessian
    residual: np.ndarray  # sample of the current tile
    weight: np.ndarray  # sample of the current tile
    warm_start: np.ndarray  # padded term: the starting point of the next ridge fit


def allocate_workspace(input_count: int, sample_count: int) -> LogisticWorkspace:
    """Return a zeroed workspace for models of `input_count` inputs and up to `sample_count` samples."""
    padded_inputs = max(_BLOCK_SIZE, input_count + -input_count % _BLOCK_SIZE)
    padded_terms = 1 + padded_inputs
    sizes = {
        "design": sample_count * padded_inputs,
        "coefficients": padded_terms,
        "step": padded_terms,
        "hessian": padded_terms * padded_terms,
        "residual": _TILE_SIZE,
        "weight": _TILE_SIZE,
        "warm_start": padded_terms,
    }
    buffer = allocate_vectors(sum(sizes.values()))
    buffer[:] = 0
    stops = accumulate(sizes.values())
    arrays = {name: buffer[stop - sizes[name] : stop] for name, stop in zip(sizes, stops, strict=True)}
    return LogisticWorkspace(term_count=1 + input_count, label_sign=np.empty(sample_count), **arrays)


@subroutine
def _load_block(array: np.ndarray, index: int) -> _Block:
    return load(array, index), load(array, index + 1), load(array, index + 2)


@subroutine
def _store_block(array: np.ndarray, index: int, block: _Block) -> None:
    store(array, index, block[0])
    store(array, index + 1, block[1])
    store(array, index + 2, block[2])


@subroutine
def _add_scaled_block(total: _Block, block: _Block, factor: Vector) -> _Block:
    """Return `total + block * factor`."""
    return (
        muladd(block[0], factor, total[0]),
        muladd(block[1], factor, total[1]),
        muladd(block[2], factor, total[2]),
    )


@subroutine
def store_linear_predictors(
    workspace: LogisticWorkspace, first_sample: int, sample_count: int, out: np.ndarray
) -> None:
    """Write the linear predictors of `sample_count` samples from `first_sample` to the start of `out`."""
    padded_inputs = len(workspace.coefficients) - 1
    for column in range(0, padded_inputs, _BLOCK_SIZE):
        intercept = load(workspace.coefficients, 0)
        slopes = _load_block(workspace.coefficients, 1 + column)
        for sample in range(sample_count):
            inputs = _load_block(workspace.design, (first_sample + sample) * padded_inputs + column)
            total = load(out, sample) if column else intercept
            total = muladd(inputs[0], slopes[0], total)
            total = muladd(inputs[1], slopes[1], total)
            store(out, sample, muladd(inputs[2], slopes[2], total))


@subroutine
def _accumulate_tile(workspace: LogisticWorkspace, first_sample: int, sample_count: int) -> None:
    """Add one tile of samples to the inputs' gradient, and to their rows of the Hessian's lower triangle.

    This is the solver's innermost loop. It stays one function, so that each block's sums stay in registers.
    """
    design = workspace.design
    hessian = workspace.hessian
    padded_terms = len(workspace.coefficients)
    padded_inputs = padded_terms - 1
    for term in range(1, padded_terms, _BLOCK_SIZE):
        gradient = _load_block(workspace.step, term)
        for sample in range(sample_count):
            inputs = _load_block(design, (first_sample + sample) * padded_inputs + term - 1)
            gradient = _add_scaled_block(gradient, inputs, load(workspace.residual, sample))
        _store_block(workspace.step, term, gradient)

        # The offsets of the block's three rows in the flattened Hessian.
        row_1 = term * padded_terms
        row_2 = (term + 1) * padded_terms
        row_3 = (term + 2) * padded_terms

        # The intercept's column, and the lower triangle of the block on the diagonal.
        intercept_1 = load(hessian, row_1)
        intercept_2 = load(hessian, row_2)
        intercept_3 = load(hessian, row_3)
        entry_11 = load(hessian, row_1 + term)
        entry_21 = load(hessian, row_2 + term)
        entry_22 = load(hessian, row_2 + term + 1)
        sums_3 = _load_block(hessian, row_3 + term)
        for sample in range(sample_count):
            inputs = _load_block(design, (first_sample + sample) * padded_inputs + term - 1)
            weight = load(workspace.weight, sample)
            weighted_1 = inputs[0] * weight
            weighted_2 = inputs[1] * weight
            weighted_3 = inputs[2] * weight
            intercept_1 += weighted_1
            intercept_2 += weighted_2
            intercept_3 += weighted_3
            sums_3 = _add_scaled_block(sums_3, inputs, weighted_3)
            entry_11 = muladd(weighted_1, inputs[0], entry_11)
            entry_21 = muladd(weighted_2, inputs[0], entry_21)
            entry_22 = muladd(weighted_2, inputs[1], entry_22)
        _store_block(hessian, row_3 + term, sums_3)
        store(hessian, row_1, intercept_1)
        store(hessian, row_2, intercept_2)
        store(hessian, row_3, intercept_3)
        store(hessian, row_1 + term, entry_11)
        store(hessian, row_2 + term, entry_21)
        store(hessian, row_2 + term + 1, entry_22)

        # The full blocks to the left of the diagonal.
        for other_term in range(1, term, _BLOCK_SIZE):
            sums_1 = _load_block(hessian, row_1 + other_term)
            sums_2 = _load_block(hessian, row_2 + other_term)
            sums_3 = _load_block(hessian, row_3 + other_term)
            for sample in range(sample_count):
                offset = (first_sample + sample) * padded_inputs - 1
                weight = load(workspace.weight, sample)
                inputs = _load_block(design, offset + term)
                other_inputs = _load_block(design, offset + other_term)
                sums_1 = _add_scaled_block(sums_1, other_inputs, inputs[0] * weight)
                sums_2 = _add_scaled_block(sums_2, other_inputs, inputs[1] * weight)
                sums_3 = _add_scaled_block(sums_3, other_inputs, inputs[2] * weight)
            _store_block(hessian, row_1 + other_term, sums_1)
            _store_block(hessian, row_2 + other_term, sums_2)
            _store_block(hessian, row_3 + other_term, sums_3)


@subroutine
def evaluate_loss(workspace: LogisticWorkspace, sample_count: int, at_zero: np.bool_) -> tuple[Vector, Mask]:
    """Store the gradient and the Hessian. Return the loss, and the lanes whose classes are separated.

    With `at_zero`, the coefficients are taken to be zero, and the return values are meaningless. Pass it as
    an `np.bool_`, because Numba compiles a separate copy for each literal.
    """
    for index in range(len(workspace.coefficients)):
        store(workspace.step, index, broadcast(0.0))
    for index in range(len(workspace.hessian)):
        store(workspace.hessian, index, broadcast(0.0))
    # A sample's loss is max(-margin, 0) - log(max(p, 1 - p)). One logarithm serves a product of many samples.
    loss = broadcast(0.0)
    probability_product = broadcast(1.0)
    max_negated_margin = broadcast(-np.inf)
    residual_sum = broadcast(0.0)
    weight_sum = broadcast(0.0)
    for first_sample in range(0, sample_count, _TILE_SIZE):
        tile_size = min(_TILE_SIZE, sample_count - first_sample)
        if not at_zero:
            # Short loops pipeline better than one long chain per sample. Until the next loop overwrites them,
            # `residual` holds the linear predictors, and `weight` holds min(p, 1 - p).
            store_linear_predictors(workspace, first_sample, tile_size, workspace.residual)
            for sample in range(tile_size):
                store(workspace.weight, sample, compute_negative_expit(abs(load(workspace.residual, sample))))
        for sample in range(tile_size):
            sign = workspace.label_sign[np.uintp(first_sample + sample)]
            residual = broadcast(0.5 * sign)
            weight = broadcast(0.25)
            if not at_zero:
                negated_margin = load(workspace.residual, sample) * -sign
                min_probability = load(workspace.weight, sample)
                max_probability = 1.0 - min_probability
                residual = where(negated_margin < 0.0, min_probability, max_probability) * sign
                weight = max_probability * min_probability
                loss += maximum(negated_margin, 0.0)
                probability_product *= max_probability
                max_negated_margin = maximum(negated_margin, max_negated_margin)
            residual_sum += residual
            weight_sum += weight
            store(workspace.residual, sample, residual)
            store(workspace.weight, sample, weight)
        if first_sample % _MAX_PRODUCT_LENGTH == _MAX_PRODUCT_LENGTH - _TILE_SIZE:
            loss -= log(probability_product)
            probability_product = broadcast(1.0)
        _accumulate_tile(workspace, first_sample, tile_size)
    store(workspace.step, 0, residual_sum)
    store(workspace.hessian, 0, weight_sum)
    if not at_zero:
        loss -= log(probability_product)
    return loss, max_negated_margin < 0.0


@subroutine
def compute_max_linear_predictor(workspace: LogisticWorkspace, sample_count: int) -> Vector:
    """Return the largest absolute linear predictor among the first `sample_count` samples."""
    max_magnitude = broadcast(0.0)
    for first_sample in range(0, sample_count, _TILE_SIZE):
        tile_size = min(_TILE_SIZE, sample_count - first_sample)
        store_linear_predictors(workspace, first_sample, tile_size, workspace.residual)
        for sample in range(tile_size):
            max_magnitude = maximum(abs(load(workspace.residual, sample)), max_magnitude)
    return max_magnitude
