"""Proportions such as sensitivity, and the likelihood ratios and predictive values that follow from them.

Limits of derived quantities use the method of variance estimates recovery (MOVER; Zou and Donner 2008,
Statistics in Medicine 27), which combines the limits of independent proportions.
"""

import math

import numpy as np

from .delong import Z_95
from .scored_samples import NO_INTERVAL, Interval, ScoredSamples

# The variance that a fitted threshold adds, as a multiple of the variance between overlapping training sets.
_THRESHOLD_VARIANCE_FACTOR = 1.25


def compute_wilson_limits(
    proportion: np.ndarray | float, sample_size: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower and upper limits of Wilson's (1927) 95% score interval. The arguments broadcast."""
    centre = proportion + Z_95**2 / (2 * sample_size)
    margin = Z_95 * np.sqrt(proportion * (1 - proportion) / sample_size + (Z_95 / sample_size / 2) ** 2)
    denominator = 1 + Z_95**2 / sample_size
    low = np.minimum((centre - margin) / denominator, proportion)
    high = np.maximum((centre + margin) / denominator, proportion)
    return np.where(proportion > 0, low, 0), np.where(proportion < 1, high, 1)


def compute_min_effective_size(subjects: np.ndarray) -> float:
    """Return the effective sample size if each subject's samples are identical (Kish's formula)."""
    return float(len(subjects) ** 2 / (np.bincount(subjects) ** 2).sum())


def _compute_effective_size(is_success: np.ndarray, subjects: np.ndarray) -> float:
    """Return the sample size divided by the design effect of clustering by subject."""
    sample_count = len(is_success)
    subject_count = np.count_nonzero(np.bincount(subjects))
    proportion = is_success.mean()
    min_size = compute_min_effective_size(subjects)
    if proportion in (0, 1) or subject_count in (1, sample_count):
        return min_size
    subject_residuals = np.bincount(subjects, is_success - proportion)
    clustered_variance = (subject_residuals**2).sum() * subject_count / (subject_count - 1)
    design_effect = max(clustered_variance / (sample_count * proportion * (1 - proportion)), 1)
    return max(float(sample_count / design_effect), min_size)


def estimate_rate(
    successes: ScoredSamples, inflation: float = 1, training_rates: np.ndarray | None = None
) -> Interval:
    """Return the proportion of true `successes.y_true`, with Wilson limits at the effective sample size.

    `training_rates` (n_splits,) is the same rate in each split's training samples. Its variance measures how
    much the threshold varies, as Youden's does even in large cohorts, and may raise the inflation.
    """
    if not len(successes.y_true):
        return NO_INTERVAL
    proportion = float(successes.y_true.mean())
    repeats = successes.split_by_repeat()
    effective_size = np.mean([_compute_effective_size(repeat.y_true, repeat.subjects) for repeat in repeats])
    if training_rates is not None and len(training_rates) > 1:
        mean_rate = training_rates.mean()
        if 0 < mean_rate < 1:
            added_variance = _THRESHOLD_VARIANCE_FACTOR * effective_size * training_rates.var(ddof=1)
            inflation = max(inflation, 1 + added_variance / (mean_rate * (1 - mean_rate)))
    low, high = compute_wilson_limits(proportion, effective_size / inflation)
    return proportion, float(low), float(high)


def complement_interval(rate: Interval) -> Interval:
    """Return `1 - rate` with its limits."""
    estimate, low, high = rate
    return 1 - estimate, 1 - high, 1 - low


def average_rates(rates: list[Interval]) -> Interval:
    """Return the mean of the independent `rates` that are not NaN, with MOVER limits."""
    defined_rates = np.array([rate for rate in rates if not math.isnan(rate[0])])
    mean = defined_rates[:, 0].mean()
    margins = defined_rates[:, 1:] - defined_rates[:, :1]
    lower_margin, upper_margin = np.linalg.norm(margins, axis=0) / len(defined_rates)
    return mean, mean - lower_margin, mean + upper_margin


def _compute_lower_ratio_limit(numerator: Interval, denominator: Interval) -> float:
    """Return the smaller root of MOVER-R's quadratic, in a form that is stable when a cell is empty."""
    dividend, dividend_low, _ = numerator
    divisor, _, divisor_high = denominator
    constant_term = dividend_low * (2 * dividend - dividend_low)
    if not constant_term:
        return 0.0
    product = dividend * divisor
    discriminant = product**2 - constant_term * divisor_high * (2 * divisor - divisor_high)
    return constant_term / (product + math.sqrt(max(discriminant, 0)))


def _divide_rates(numerator: Interval, denominator: Interval) -> Interval:
    """Return the ratio of two independent proportions, with MOVER-R limits. It may be 0 or infinite."""
    if math.isnan(numerator[0] + denominator[0]):
        return NO_INTERVAL
    low = _compute_lower_ratio_limit(numerator, denominator)
    reciprocal_low = _compute_lower_ratio_limit(denominator, numerator)
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.divide(numerator[0], denominator[0])), low, float(np.divide(1, reciprocal_low))


def compute_likelihood_ratios(sensitivity: Interval, specificity: Interval) -> tuple[Interval, Interval]:
    """Return the likelihood ratios of a positive call and of a negative call."""
    positive_ratio = _divide_rates(sensitivity, complement_interval(specificity))
    negative_ratio = _divide_rates(complement_interval(sensitivity), specificity)
    return positive_ratio, negative_ratio


def _compute_control_probability(likelihood_ratio: Interval, prevalence: float) -> Interval:
    """Return the probability of being a control after a call. A higher likelihood ratio lowers it."""
    posterior_odds = np.array(likelihood_ratio) * prevalence / (1 - prevalence)
    estimate, high, low = (1 / (1 + posterior_odds)).tolist()
    return estimate, low, high


def compute_predictive_values(
    likelihood_ratios: tuple[Interval, Interval], prevalence: float
) -> tuple[Interval, Interval]:
    """Return the PPV and the NPV, by Bayes' rule. The `prevalence` is treated as known exactly."""
    positive_ratio, negative_ratio = likelihood_ratios
    ppv = complement_interval(_compute_control_probability(positive_ratio, prevalence))
    npv = _compute_control_probability(negative_ratio, prevalence)
    return ppv, npv
