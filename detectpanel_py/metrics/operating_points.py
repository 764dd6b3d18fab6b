"""Thresholds for a grid of target sensitivities and specificities, and the rates that they achieve.

An array of such thresholds has shape (2 * len(OPERATING_TARGETS),): the sensitivities come first.
"""

import numpy as np
import pandas as pd

from .delong import count_subjects_by_class
from .scored_samples import ScoredSamples

OPERATING_TARGETS = np.array([20, 30, 40, 50, 60, 70, 80, 85, 90, 95]) / 100
# A threshold is a quantile of one class. With fewer subjects than this on one side of it, it is unreliable.
MIN_SUPPORT = 5

_RATE_NAMES = np.repeat(np.array(["sensitivity", "specificity"], object), len(OPERATING_TARGETS))


def compute_positive_rates(scores: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Return the fraction of `scores` at or above each of `thresholds`. It is NaN without scores."""
    if not len(scores):
        return np.full(len(thresholds), np.nan)
    return (len(scores) - np.sort(scores).searchsorted(thresholds, "left")) / len(scores)


def _take_target_quantiles(ordered_scores: np.ndarray) -> np.ndarray:
    """Return, for each target, the last score of the shortest prefix that covers that fraction."""
    prefix_lengths = np.ceil(np.round(OPERATING_TARGETS * len(ordered_scores), 9)).astype(int)
    return ordered_scores[prefix_lengths - 1]


def compute_empirical_thresholds(scored: ScoredSamples) -> np.ndarray:
    """Return the probability thresholds that just reach each target in these samples."""
    case_scores = np.sort(scored.score[scored.y_true])
    control_scores = np.sort(scored.score[~scored.y_true])
    sensitivity_thresholds = _take_target_quantiles(case_scores[::-1])

    # Halfway to the next score, so that rounding the threshold does not make the last control positive.
    last_control = _take_target_quantiles(control_scores)
    distinct_scores = np.append(np.unique(scored.score), np.inf)
    next_score = np.minimum(distinct_scores[distinct_scores.searchsorted(last_control, "right")], 1.0)
    specificity_thresholds = np.maximum((last_control + next_score) / 2, np.nextafter(last_control, np.inf))
    return np.concatenate([sensitivity_thresholds, specificity_thresholds])


def build_operating_table(
    thresholds: np.ndarray,
    scored: ScoredSamples,
    class_sizes: tuple[int, int] | None = None,
    **constant_columns: str,
) -> pd.DataFrame:
    """Return a row for each target, with the sensitivity and specificity of its threshold in `scored`.

    `class_sizes` are the numbers of cases and controls that set the thresholds; by default, those scored.
    """
    class_sizes = class_sizes or count_subjects_by_class(scored.y_true, scored.subjects)
    tail_fractions = np.minimum(OPERATING_TARGETS, 1 - OPERATING_TARGETS)
    support = np.floor(np.outer(class_sizes, tail_fractions).ravel() + 1e-9).astype(int)
    columns = {
        "measure": _RATE_NAMES,
        "target": np.tile(OPERATING_TARGETS, 2),
        "cutoff": thresholds,
        "sensitivity": compute_positive_rates(scored.score[scored.y_true], thresholds),
        "specificity": 1 - compute_positive_rates(scored.score[~scored.y_true], thresholds),
        "support": support,
        "too_few_samples": support < MIN_SUPPORT,
    }
    return pd.DataFrame(columns | constant_columns)
