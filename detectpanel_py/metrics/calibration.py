"""The calibration slope and intercept of predicted probabilities (Cox 1958, Biometrika 45)."""

import numpy as np

from ..families.logistic import compute_sigmoid, solve_intercept
from ..families.newton import Derivatives, maximise_likelihood
from .delong import Z_95, count_subjects_by_class
from .scored_samples import NO_INTERVAL, Interval, ScoredSamples

_NUMERICAL_RIDGE = 1e-12  # Keeps an information matrix invertible.
_MAX_LOG_SLOPE_MARGIN = 2
_TIE_TOLERANCE = 1e-6  # Log odds that differ by less are tied, such as those whose tie a validation broke.


def _compute_logit(probability: np.ndarray) -> np.ndarray:
    """Return the log odds, which stay finite at probabilities of 0 and 1."""
    clipped = np.clip(probability, np.finfo(float).eps, 1 - np.finfo(float).eps)
    return np.log(clipped / (1 - clipped))


def _compute_wald_interval(
    scored: ScoredSamples, design: np.ndarray, fitted_log_odds: np.ndarray, estimate: float, inflation: float
) -> Interval:
    """Return `estimate` with the Wald limits of the last coefficient of a logistic fit to all repeats.

    `design` has shape (n_rows, n_terms). If a subject has several rows, the variance is the larger of the
    model-based one and the cluster-robust one, which alone is too small in small cohorts.
    """
    if min(count_subjects_by_class(scored.y_true, scored.subjects)) < 2:
        return float(estimate), np.nan, np.nan
    probability = compute_sigmoid(fitted_log_odds)
    information = design.T * (probability * (1 - probability)) @ design
    covariance = np.linalg.inv(information + _NUMERICAL_RIDGE * np.eye(design.shape[1]))
    variance = covariance[-1, -1] * len(np.unique(scored.repeats))
    if len(np.unique(scored.subjects)) < len(scored.y_true):
        row_influence = design @ covariance[-1] * (scored.y_true - probability)
        variance = max(variance, (np.bincount(scored.subjects, row_influence) ** 2).sum())
    margin = Z_95 * np.sqrt(inflation * variance)
    return float(estimate), float(estimate - margin), float(estimate + margin)


def _are_classes_separated(y_true: np.ndarray, score: np.ndarray) -> bool:
    cases = score[y_true]
    controls = score[~y_true]
    return bool(min(controls.max() - cases.min(), cases.max() - controls.min()) <= _TIE_TOLERANCE)


def estimate_calibration_slope(
    scored: ScoredSamples, inflation: float = 1, study_codes: np.ndarray | None = None
) -> Interval:
    """Return the slope of R's `glm(y ~ qlogis(score), binomial)`, where the scores are probabilities.

    With `study_codes` (n_rows,), each study has its own intercept, and a study with one class is left out.
    The slope is NaN if a class is absent, or the scores separate the classes in every study.
    """
    codes = np.zeros(len(scored.y_true), int) if study_codes is None else study_codes
    used_codes = np.intersect1d(codes[scored.y_true], codes[~scored.y_true])
    is_used = np.isin(codes, used_codes)
    scored = scored.subset(is_used)
    in_study = codes[is_used, None] == used_codes  # (n_rows, n_studies)
    y_true = scored.y_true
    log_odds = _compute_logit(scored.score)
    if all(_are_classes_separated(y_true[rows], log_odds[rows]) for rows in in_study.T):
        return NO_INTERVAL
    design = np.column_stack([in_study, log_odds - log_odds.mean()])

    def compute_derivatives(coefficients: np.ndarray) -> Derivatives:
        linear_predictor = design @ coefficients
        probability = compute_sigmoid(linear_predictor)
        log_likelihood = -np.logaddexp(0, np.where(y_true, -linear_predictor, linear_predictor)).sum()
        gradient = design.T @ (y_true - probability)
        information = design.T * (probability * (1 - probability)) @ design
        return log_likelihood, gradient, information

    coefficients = maximise_likelihood(compute_derivatives, np.full(design.shape[1], _NUMERICAL_RIDGE))
    if coefficients is None:
        return NO_INTERVAL
    slope, low, high = _compute_wald_interval(
        scored, design, design @ coefficients, coefficients[-1], inflation
    )
    if inflation > 1 and slope > 0:
        # One overconfident split can flatten the pooled slope, so the upper limit is on the log scale.
        log_margin = min((high - slope) / slope, _MAX_LOG_SLOPE_MARGIN)
        high = max(high, slope * np.exp(log_margin))
    return slope, low, float(high)


def estimate_calibration_intercept(scored: ScoredSamples, prevalence: float | None = None) -> Interval:
    """Return the intercept of R's `glm(y ~ offset(qlogis(score)), binomial)`.

    Each fit matches its training prevalence, so selection needs no variance inflation here. With a
    `prevalence`, the samples are a case-control sample of that population, and the intercept is the
    population's: it excludes the log odds that the sampling adds.
    """
    if not scored.has_both_classes:
        return NO_INTERVAL
    log_odds = _compute_logit(scored.score)
    intercept = solve_intercept(log_odds, scored.y_true.sum())
    sampling_offset = 0.0
    if prevalence is not None:
        population_log_odds, sample_log_odds = _compute_logit(np.array([prevalence, scored.y_true.mean()]))
        sampling_offset = sample_log_odds - population_log_odds
    design = np.ones((len(log_odds), 1))
    return _compute_wald_interval(scored, design, log_odds + intercept, intercept - sampling_offset, 1)
