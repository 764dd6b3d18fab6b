"""Decision thresholds: choosing them from scores, and applying them."""

import math
from collections.abc import Sequence

import numpy as np

from .auc import compute_roc_counts
from .scored_samples import ScoredSamples

TARGET_METHODS = ("sensitivity", "specificity")
THRESHOLD_METHODS = ("youden", "midpoint", *TARGET_METHODS, "fixed")
GREY_ZONE = "grey"
ZONES = ("negative", GREY_ZONE, "positive")

_DEFAULT_FIXED_THRESHOLD = 0.5
_RELATIVE_TOLERANCE = 1e-12
_TIE_MARGIN = 1e-6  # in log odds


def is_positive(probability: np.ndarray, threshold: np.ndarray | float) -> np.ndarray:
    """Return a mask of the probabilities at or above `threshold`.

    A threshold can equal a training case's probability, so a tolerance keeps rounding from changing its call.
    """
    return probability >= threshold - np.abs(threshold) * _RELATIVE_TOLERANCE


def assign_zones(probability: np.ndarray, thresholds: Sequence[np.ndarray | float]) -> np.ndarray:
    """Return one of `ZONES` for each probability. `thresholds` are the rule-out and the rule-in threshold."""
    rule_out, rule_in = thresholds
    zone_indices = is_positive(probability, rule_out) * 1 + is_positive(probability, rule_in)
    return np.array(ZONES, object)[zone_indices]


def choose_threshold(
    y_true: np.ndarray, probability: np.ndarray, method: str, fixed_threshold: float | None = None
) -> float:
    """Return the threshold of one of `THRESHOLD_METHODS`, from training probabilities (n_samples,).

    "youden" is R's: the highest probability that maximises Youden's (1950) index. "midpoint" is halfway
    between that and the next lower probability. The `TARGET_METHODS` need held-out scores, and give NaN here.
    """
    if method == "fixed":
        return _DEFAULT_FIXED_THRESHOLD if fixed_threshold is None else fixed_threshold
    if method in TARGET_METHODS:
        return math.nan
    thresholds, true_positives, false_positives = compute_roc_counts(y_true, probability)
    sensitivity = true_positives / true_positives[-1]
    specificity = 1 - false_positives / false_positives[-1]
    best = int(np.argmax(sensitivity + specificity - 1))  # In R's order of operations: rounding breaks ties.
    if method == "youden" or best == len(thresholds) - 1:
        return float(thresholds[best])
    return float((thresholds[best] + thresholds[best + 1]) / 2)


def count_required_subjects(target: float, confidence: float | None = None) -> float:
    """Return the fewest cases (for a specificity, controls) whose most extreme score can meet `target`.

    Without a `confidence`, the target is met on average. The result is infinite for a target of 1.
    """
    if target == 0:
        return 1
    if target == 1:
        return math.inf
    count = target / (1 - target) if confidence is None else math.log1p(-confidence) / math.log(target)
    return max(math.ceil(count - 1e-9), 1)


def _compute_quantile_levels(
    sample_count: int, subject_count: int, targets: np.ndarray, confidence: float | None
) -> np.ndarray:
    """Return, for each target, the quantile level of one class's scores at which to set the threshold."""
    if confidence is None:  # A new score falls below the kth of n with probability k / (n + 1).
        return ((sample_count + 1) * (1 - targets) - 0.5) / sample_count
    from scipy.special import bdtrc

    # A distribution-free tolerance limit: the highest order statistic that reaches the `confidence`.
    coverage = bdtrc(np.arange(subject_count), subject_count, 1 - targets[:, None])
    ranks = (coverage >= confidence).sum(axis=1)
    return (np.floor((ranks - 1) * sample_count / subject_count) + 0.5) / sample_count


def _compute_quantiles(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Return quantiles by Hazen's definition, in which the kth of n values has level (k - 0.5) / n."""
    return np.interp(levels, (np.arange(len(values)) + 0.5) / len(values), np.sort(values))


def compute_target_thresholds(
    held_out: ScoredSamples,
    training: ScoredSamples,
    rate_name: str,
    targets: np.ndarray | Sequence[float],
    confidence: float | None = None,
) -> np.ndarray:
    """Return the thresholds (n_targets,), in log odds, at which new patients meet each target.

    Args:
        held_out: Out-of-fold log odds.
        training: The model's log odds in its training samples. They keep a threshold outside a block of tied
            scores, which the scores of several models would blur.
        rate_name: One of `TARGET_METHODS`.
        targets: The sensitivities or specificities to meet.
        confidence: The probability with which to meet a target. With None, it is met on average.
    """
    is_case = rate_name == "sensitivity"
    sign = 1 if is_case else -1
    training_class = training.subset(training.y_true == is_case)
    held_out_class = held_out.subset(held_out.y_true == is_case)
    if not len(held_out_class.y_true):
        held_out_class = training_class
    sample_count = int(np.bincount(held_out_class.repeats).max())
    subject_count = min(len(np.unique(held_out_class.subjects)), sample_count)
    levels = _compute_quantile_levels(sample_count, subject_count, np.asarray(targets), confidence)
    held_out_quantiles = _compute_quantiles(sign * held_out_class.score, levels)
    training_quantiles = _compute_quantiles(sign * training_class.score, levels)
    return sign * (np.minimum(held_out_quantiles, training_quantiles) - _TIE_MARGIN)


def resolve_grey_zone(rule_out: float, rule_in: float, threshold: float) -> tuple[float, float]:
    """Return the grey zone's lower and upper limit.

    If `rule_out` exceeds `rule_in`, any value between them meets both targets. The zone is then empty, at
    the value in that range nearest to `threshold`.
    """
    if rule_out > rule_in:
        limit = min(max(threshold, rule_in), rule_out)
        return limit, limit
    return rule_out, rule_in
