"""The logistic regression solver: `LANE_COUNT` fits at a time, of any size.

It minimises `sum(log(1 + exp(-margin))) + ridge / 2 * |slopes|^2` by Newton's method.

With `ridge = 0` it follows the iteratively reweighted least squares of R's `glm`: the same start, steps and
stopping rule. A fit that does not converge, is rank-deficient or is extreme is then replaced by the fit with
`FALLBACK_RIDGE`.
"""

import math

import numpy as np

from .compiler import kernel, subroutine
from .exponential import compute_negative_exp
from .logistic_derivatives import LogisticWorkspace, compute_max_linear_predictor, evaluate_loss
from .simd import LANE_COUNT, Mask, Vector, any_lane, broadcast, load, maximum, store, where

FALLBACK_RIDGE = 1.0

# The defaults of R's glm.control.
_MAX_GLM_ITERATIONS = 25
_GLM_TOLERANCE = 1e-8
# glm starts from probabilities of 1/4 and 3/4, which makes its first step this multiple of Newton's.
_GLM_FIRST_STEP_LENGTH = (math.log(3) + 4 / 3) / 2
_GLM_INITIAL_DEVIANCE = -2 * math.log(0.75)  # per sample
# Beyond this linear predictor, glm's probability stays at machine epsilon from 0 or 1.
_GLM_SATURATION = 30.0
_MACHINE_EPSILON = 2.0**-52

# An unpenalised fit beyond either limit is extreme.
_MAX_SLOPE = 25.0
_MAX_LINEAR_PREDICTOR = math.log(1e8 - 1)  # A fitted probability within 1e-8 of 0 or 1.

_MIN_RELATIVE_PIVOT = 1e-12
_MAX_RIDGE_ITERATIONS = 200
_RIDGE_STEP_TOLERANCE = 1e-6  # Convergence is quadratic, so the error after such a step is near 1e-12.
_RIDGE_OBJECTIVE_SLACK = 1e-10  # A relative increase this small is rounding error.


@subroutine
def _solve_newton_step(workspace: LogisticWorkspace, ridge: float) -> tuple[Mask, Vector]:
    """Turn the gradient in `workspace.step` into a Newton step, by an LDL' factorisation in place.

    Return the lanes of full rank, and the squared Newton decrement, which bounds the decrease in the loss.
    """
    step = workspace.step
    hessian = workspace.hessian  # Ends with L below the diagonal, D L' above it and 1 / D on it.
    stride = len(workspace.coefficients)
    is_full_rank = broadcast(1.0) > 0.0
    for row in range(workspace.term_count):
        penalty = ridge if row else 0.0  # The intercept is not penalised.
        diagonal = load(hessian, row * stride + row) + penalty
        pivot = diagonal
        solution = load(step, row) - load(workspace.coefficients, row) * penalty
        for column in range(row):
            entry = load(hessian, row * stride + column)
            for inner in range(column):
                entry -= load(hessian, row * stride + inner) * load(hessian, inner * stride + column)
            factor = entry * load(hessian, column * stride + column)
            store(hessian, column * stride + row, entry)
            store(hessian, row * stride + column, factor)
            pivot -= factor * entry
            solution -= factor * load(step, column)
        is_full_rank &= pivot > diagonal * _MIN_RELATIVE_PIVOT
        store(hessian, row * stride + row, where(is_full_rank, 1.0 / pivot, 0.0))
        store(step, row, solution)

    decrement = broadcast(0.0)
    for row in range(workspace.term_count - 1, -1, -1):
        solution = load(step, row) * load(hessian, row * stride + row)
        decrement += solution * load(step, row)
        for later_row in range(row + 1, workspace.term_count):
            solution -= load(hessian, later_row * stride + row) * load(step, later_row)
        store(step, row, solution)
    return is_full_rank, decrement


@subroutine
def _apply_step(workspace: LogisticWorkspace, step_length: Vector, is_active: Mask) -> Vector:
    """Add `step_length` times the step to the active lanes' coefficients. Return the step's maximum norm."""
    step_norm = broadcast(0.0)
    for term in range(workspace.term_count):
        coefficient = load(workspace.coefficients, term)
        step = load(workspace.step, term)
        store(workspace.coefficients, term, where(is_active, coefficient + step * step_length, coefficient))
        step_norm = maximum(abs(step), step_norm)
    return step_norm


@subroutine
def _fit_unpenalised(workspace: LogisticWorkspace, sample_count: int) -> Mask:
    """Fit every lane as R's `glm` does. Return the lanes that converged to a fit that is not extreme."""
    is_active = broadcast(1.0) > 0.0
    has_converged = ~is_active
    deviance = broadcast(sample_count * _GLM_INITIAL_DEVIANCE)
    for term in range(workspace.term_count):
        store(workspace.coefficients, term, broadcast(0.0))
    evaluate_loss(workspace, sample_count, np.bool_(True))
    for iteration in range(_MAX_GLM_ITERATIONS):
        is_full_rank, decrement = _solve_newton_step(workspace, np.float64(0))
        is_active &= is_full_rank
        _apply_step(workspace, broadcast(1.0 if iteration else _GLM_FIRST_STEP_LENGTH), is_active)
        if iteration:
            # A step with so small a decrement must meet glm's stopping rule, so its evaluation is skipped.
            has_converged |= is_active & (2.0 * decrement < _GLM_TOLERANCE * (deviance + 0.1))
            is_active &= ~has_converged
        if not any_lane(is_active):
            break
        loss, is_separated = evaluate_loss(workspace, sample_count, np.bool_(False))
        new_deviance = 2.0 * loss
        has_converged |= is_active & (abs(new_deviance - deviance) < _GLM_TOLERANCE * (new_deviance + 0.1))
        # Once the classes are separated, further iterations can only end in the ridge fallback.
        is_active = is_active & ~has_converged & ~is_separated
        deviance = new_deviance
        if not any_lane(is_active):
            break
    for term in range(1, workspace.term_count):
        has_converged &= abs(load(workspace.coefficients, term)) <= _MAX_SLOPE
    return has_converged & (compute_max_linear_predictor(workspace, sample_count) <= _MAX_LINEAR_PREDICTOR)


@subroutine
def _fit_ridge(workspace: LogisticWorkspace, sample_count: int, ridge: float, is_active: Mask) -> Mask:
    """Fit the active lanes from their warm start, with step halving. Return those that did not converge."""
    coefficients = workspace.coefficients
    best_coefficients = workspace.warm_start
    best_objective = broadcast(np.inf)
    for term in range(workspace.term_count):
        store(coefficients, term, where(is_active, load(best_coefficients, term), load(coefficients, term)))
    for _ in range(_MAX_RIDGE_ITERATIONS):
        objective = evaluate_loss(workspace, sample_count, np.bool_(False))[0]
        for term in range(1, workspace.term_count):
            objective += load(coefficients, term) * load(coefficients, term) * (ridge / 2)
        has_improved = objective <= best_objective * (1 + _RIDGE_OBJECTIVE_SLACK)
        best_objective = where(has_improved, objective, best_objective)
        # A lane that improved becomes the best point, and stays. Any other moves halfway back to the best.
        for term in range(workspace.term_count):
            current = load(coefficients, term)
            best = where(is_active & has_improved, current, load(best_coefficients, term))
            store(coefficients, term, where(is_active, (current + best) * 0.5, current))
            store(best_coefficients, term, best)
        is_full_rank = _solve_newton_step(workspace, ridge)[0]
        takes_step = is_full_rank & is_active & has_improved
        step_norm = _apply_step(workspace, broadcast(1.0), takes_step)
        is_active &= ~(takes_step & (step_norm < _RIDGE_STEP_TOLERANCE))
        if not any_lane(is_active):
            break
    return is_active


@subroutine
def fit_logistic(workspace: LogisticWorkspace, sample_count: int, ridge: float) -> tuple[Mask, Mask]:
    """Fit the first `sample_count` samples into `workspace.coefficients`.

    Return the lanes that are penalised, and those that failed. Set `workspace.warm_start` to zero before a
    new panel. Each later fold of that panel then starts from the previous ridge fit.
    """
    is_penalised = broadcast(1.0) > 0.0 if ridge else ~_fit_unpenalised(workspace, sample_count)
    if not any_lane(is_penalised):
        return is_penalised, is_penalised
    return is_penalised, _fit_ridge(workspace, sample_count, ridge if ridge else FALLBACK_RIDGE, is_penalised)


@subroutine
def apply_inverse_link(linear_predictor: Vector, is_penalised: Mask) -> Vector:
    """Return probabilities, rounded as R rounds them: by `plogis` if penalised, and otherwise by `glm`.

    The last bit matters, because ties between probabilities change an AUC.
    """
    magnitude = abs(linear_predictor)
    is_saturated = ~is_penalised & (magnitude > _GLM_SATURATION)
    odds = where(is_saturated, _MACHINE_EPSILON, compute_negative_exp(magnitude))
    inverse_odds = 1.0 / odds
    max_probability = where(is_penalised, 1.0 / (1.0 + odds), inverse_odds / (1.0 + inverse_odds))
    return where(linear_predictor > 0.0, max_probability, odds / (1.0 + odds))


@kernel
def _apply_inverse_link_in_place(values: np.ndarray, is_penalised: bool) -> None:
    for index in range(len(values) // LANE_COUNT):
        store(values, index, apply_inverse_link(load(values, index), broadcast(is_penalised) > 0.0))


def compute_probabilities(linear_predictor: np.ndarray, is_penalised: bool) -> np.ndarray:
    """Return the probabilities (n_samples,) for the linear predictors (n_samples,) of one fit."""
    sample_count = len(linear_predictor)
    padded = np.zeros(sample_count + -sample_count % LANE_COUNT)
    padded[:sample_count] = linear_predictor
    _apply_inverse_link_in_place(padded, bool(is_penalised))
    return padded[:sample_count]
