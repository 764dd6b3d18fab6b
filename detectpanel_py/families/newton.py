"""Newton's method for the fits inside cross-validation, where statsmodels and SciPy are too slow."""

from collections.abc import Callable

import numpy as np

from .._kernels.logistic import FALLBACK_RIDGE
from ..errors import InputError
from .family import MAXIMUM_LIKELIHOOD, FitResult

# The log-likelihood, its gradient, and the observed information (the negative Hessian).
Derivatives = tuple[float, np.ndarray, np.ndarray]
# The first derivatives and the negative second derivatives of independent one-parameter problems.
ScalarDerivatives = tuple[np.ndarray, np.ndarray]

_MAX_ITERATIONS = 50
_STEP_TOLERANCE = 1e-6
_OBJECTIVE_TOLERANCE = 1e-9
_MIN_CURVATURE = 1e-12
# Per SD of an input. Above it the likelihood is flat: the data are separated, or inputs are collinear.
_MAX_STANDARD_ERROR = 30
_MAX_SLOPE_ITERATIONS = 30
_SLOPE_TOLERANCE = 1e-3
_MIN_SCORE_SD = 1e-9


def maximise_likelihood(
    compute_derivatives: Callable[[np.ndarray], Derivatives], penalties: np.ndarray
) -> np.ndarray | None:
    """Maximise `log_likelihood(beta) - sum(penalties * beta**2) / 2` by Newton's method with step halving.

    Returns:
        `beta`, with the shape of `penalties`, or None if there is no finite maximum.
    """
    beta = np.zeros(len(penalties))
    step = np.zeros(len(penalties))
    best_objective = -np.inf
    for _ in range(_MAX_ITERATIONS):
        candidate = beta + step
        log_likelihood, gradient, information = compute_derivatives(candidate)
        objective = log_likelihood - penalties @ candidate**2 / 2
        if not objective >= best_objective - _OBJECTIVE_TOLERANCE:  # Also true for NaN.
            step /= 2
            continue
        beta = candidate
        best_objective = objective
        covariance = np.linalg.inv(information + np.diag(penalties + _MIN_CURVATURE))
        step = covariance @ (gradient - penalties * beta)
        is_identified = covariance.diagonal().max(initial=0) < _MAX_STANDARD_ERROR**2
        if not penalties.any() and not is_identified:
            return None
        if np.abs(step).max(initial=0) < _STEP_TOLERANCE:
            return beta + step
    return None


def fit_with_ridge_fallback(
    compute_derivatives: Callable[[np.ndarray], Derivatives], is_penalised: np.ndarray, ridge: float
) -> FitResult:
    """Fit with a penalty of `ridge` on the parameters that the mask `is_penalised` marks.

    With `ridge=0`, return the maximum likelihood estimate if it exists, and otherwise use `FALLBACK_RIDGE`.
    """
    if not ridge:
        beta = maximise_likelihood(compute_derivatives, np.zeros(len(is_penalised)))
        if beta is not None:
            return FitResult(beta, MAXIMUM_LIKELIHOOD, 0.0)
    penalty = float(ridge or FALLBACK_RIDGE)
    beta = maximise_likelihood(compute_derivatives, penalty * is_penalised)
    if beta is None:
        raise InputError("The model did not converge, even with a ridge penalty.", "Use fewer markers.")
    return FitResult(beta, "ridge" if ridge else "ridge_fallback", penalty)


def maximise_within_bounds(
    compute_derivatives: Callable[[np.ndarray], ScalarDerivatives],
    start: np.ndarray,
    bounds: tuple[np.ndarray, np.ndarray],
    *,
    max_iterations: int,
    gradient_tolerance: float = 0.0,
    step_tolerance: float = 0.0,
) -> np.ndarray:
    """Return the maximisers of independent concave functions of one parameter, in the shape of `start`.

    Newton's method diverges where a likelihood is flat, so each problem keeps a bracket around its maximum,
    and bisects it whenever a step would leave it. Iteration stops once all problems meet either tolerance.
    """
    estimate = start
    lower, upper = bounds
    for _ in range(max_iterations):
        gradient, curvature = compute_derivatives(estimate)
        if np.abs(gradient).max() < gradient_tolerance:
            break
        lower = np.where(gradient > 0, estimate, lower)
        upper = np.where(gradient > 0, upper, estimate)
        previous = estimate
        proposal = estimate + gradient / curvature
        is_bracketed = (lower <= proposal) & (proposal <= upper)
        estimate = np.where(is_bracketed, proposal, (lower + upper) / 2)
        if np.abs(estimate - previous).max() < step_tolerance:
            break
    return estimate


def fit_bounded_slopes(
    compute_derivatives: Callable[[np.ndarray], ScalarDerivatives], score_sds: np.ndarray, max_slope: float
) -> np.ndarray:
    """Return the maximum likelihood slope of each score, between 0 and `max_slope` per SD of that score."""

    def compute_safe_derivatives(slopes: np.ndarray) -> ScalarDerivatives:
        gradient, curvature = compute_derivatives(slopes)
        return gradient, curvature + _MIN_CURVATURE

    zeros = np.zeros(len(score_sds))
    return maximise_within_bounds(
        compute_safe_derivatives,
        start=zeros,
        bounds=(zeros, max_slope / np.maximum(score_sds, _MIN_SCORE_SD)),
        max_iterations=_MAX_SLOPE_ITERATIONS,
        step_tolerance=_SLOPE_TOLERANCE,
    )
