"""Decision curve analysis (Vickers and Elkin 2006, Medical Decision Making 26)."""

import math

import numpy as np
import pandas as pd

from .operating_points import compute_positive_rates

_DEFAULT_PREVALENCE = 0.5
_MIN_STEPS_BELOW_PREVALENCE = 2.5
_MAX_PREVALENCE_MULTIPLE = 20
_MAX_THRESHOLD = 0.99


def build_risk_thresholds(prevalence: float | None) -> np.ndarray:
    """Return evenly spaced risk thresholds, from well below the `prevalence` up to 20 times it.

    The step is a power of ten, and at most 0.01.
    """
    if prevalence is None:
        prevalence = _DEFAULT_PREVALENCE
    decimals = max(2, math.ceil(-math.log10(prevalence / _MIN_STEPS_BELOW_PREVALENCE) - 1e-9))
    steps_per_unit = 10**decimals
    max_threshold = min(_MAX_PREVALENCE_MULTIPLE * prevalence, _MAX_THRESHOLD)
    return np.arange(1, round(max_threshold * steps_per_unit) + 1) / steps_per_unit


def adjust_to_prevalence(
    probability: np.ndarray, training_prevalence: np.ndarray | float, prevalence: float
) -> np.ndarray:
    """Return the risks (n_samples,) in a population with another `prevalence`, by Bayes' rule."""
    case_weight = probability * prevalence / training_prevalence
    control_weight = (1 - probability) * (1 - prevalence) / (1 - training_prevalence)
    return case_weight / (case_weight + control_weight)


def compute_decision_curve(
    y_true: np.ndarray,
    probability: np.ndarray,
    prevalence: float | None,
    training_prevalence: np.ndarray | float,
) -> pd.DataFrame:
    """Return the net benefit of acting on a risk of t or more, with a row for each threshold t.

    At prevalence p it is `sensitivity * p - (1 - specificity) * (1 - p) * t / (1 - t)`. Without a
    `prevalence`, p is that of the samples, and the probabilities are the risks. With one, the probabilities
    are first adjusted to it from `training_prevalence`, because t is a risk in that population.
    """
    thresholds = build_risk_thresholds(prevalence)
    if prevalence is None:
        case_fraction = y_true.mean()
        risk = probability
    else:
        case_fraction = prevalence
        risk = adjust_to_prevalence(probability, training_prevalence, prevalence)
    false_positive_cost = (1 - case_fraction) * thresholds / (1 - thresholds)
    sensitivity = compute_positive_rates(risk[y_true], thresholds)
    fpr = compute_positive_rates(risk[~y_true], thresholds)
    return pd.DataFrame(
        {
            "threshold": thresholds,
            "net_benefit": case_fraction * sensitivity - false_positive_cost * fpr,
            "treat_all": case_fraction - false_positive_cost,
            "treat_none": 0.0,
        }
    )
