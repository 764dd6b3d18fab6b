"""Paired comparisons of two scores of the same samples: in AUC, and in sensitivity at a fixed specificity."""

import math

import numpy as np

from .delong import Z_95, compute_auc_influence, compute_clustered_variance, estimate_added_auc
from .scored_samples import Interval, ScoredSamples

TestedDifference = tuple[float, float, float, float]  # an `Interval`, then its two-sided p-value

_BOOTSTRAP_DRAWS = 2000
_DRAWS_PER_CHUNK = 200
_MIN_MARGIN = 1e-10


def _compute_difference_variance(scored: ScoredSamples, other_score: np.ndarray) -> float:
    """Return DeLong's variance of the difference in AUC, in Obuchowski's form for clustered samples."""
    y_true = scored.y_true
    influence = compute_auc_influence(ScoredSamples.from_single_repeat(y_true, scored.score))
    other_influence = compute_auc_influence(ScoredSamples.from_single_repeat(y_true, other_score))
    row_influence = influence - other_influence
    case_influence = np.bincount(scored.subjects, row_influence * y_true)
    control_influence = np.bincount(scored.subjects, row_influence * ~y_true)
    return compute_clustered_variance(y_true, scored.subjects, case_influence, control_influence)


def append_p_value(interval: Interval) -> TestedDifference:
    """Return a difference with its Wald limits clipped to [-1, 1], and its p-value.

    One limit may already be clipped, so the standard error comes from the wider side.
    """
    difference, low, high = interval
    standard_error = max(difference - low, high - difference) / Z_95
    p_value = math.erfc(abs(difference) / standard_error / math.sqrt(2))
    return difference, max(low, -1.0), min(high, 1.0), p_value


def compare_aucs(
    difference: float, scored: ScoredSamples, other_score: np.ndarray, inflation: float = 1
) -> TestedDifference:
    """Test the `difference` in AUC from `other_score`. Without inflation, this is DeLong's test."""
    if inflation == 1:
        margin = Z_95 * math.sqrt(max(_compute_difference_variance(scored, other_score), 0))
        # Scores with equal ranks have no variance, yet other samples might tell them apart.
        if not margin < _MIN_MARGIN:
            return append_p_value((difference, difference - margin, difference + margin))
    return append_p_value(estimate_added_auc(difference, scored, other_score, inflation))


def _compute_weighted_sensitivities(scored: ScoredSamples, weights: np.ndarray, fpr: float) -> np.ndarray:
    """Return the ROC curve's sensitivity (n_draws,) at `fpr`, for each row of `weights` (n_draws, n_rows)."""
    order = np.argsort(-scored.score)
    last_of_ties = np.flatnonzero(np.append(np.diff(scored.score[order]) != 0, True))

    def accumulate_rates(class_mask: np.ndarray) -> np.ndarray:
        counts = np.cumsum(weights[:, order] * class_mask[order], axis=1)[:, last_of_ties]
        return np.pad(counts / np.maximum(counts[:, -1:], 1), ((0, 0), (1, 0)))

    curve_sensitivity = accumulate_rates(scored.y_true)
    curve_fpr = accumulate_rates(~scored.y_true)
    next_point = np.minimum((curve_fpr <= fpr).sum(axis=1, keepdims=True), len(last_of_ties))
    segment = np.hstack([next_point - 1, next_point])
    low, high = np.take_along_axis(curve_sensitivity, segment, axis=1).T
    left, right = np.take_along_axis(curve_fpr, segment, axis=1).T
    return low + (high - low) * (fpr - left) / np.maximum(right - left, 1e-12)


def _draw_subject_counts(generator: np.random.Generator, strata: np.ndarray) -> np.ndarray:
    """Return how often each subject is drawn, with shape (n_draws, n_subjects), in a stratified bootstrap."""
    counts = np.empty((_DRAWS_PER_CHUNK, len(strata)))
    for stratum, size in zip(*np.unique(strata, return_counts=True), strict=True):
        counts[:, strata == stratum] = generator.multinomial(size, np.full(size, 1 / size), _DRAWS_PER_CHUNK)
    return counts


def bootstrap_sensitivities(
    scored: ScoredSamples, scores: np.ndarray, specificity: float, seed: int
) -> np.ndarray:
    """Return bootstrap draws (n_scores, n_draws) of the sensitivity at `specificity`.

    `scores` has shape (n_scores, n_rows), and all share the draws. Subjects are resampled within three
    strata: cases, controls, and those with samples of both classes.
    """
    generator = np.random.default_rng(seed % 2**32)
    subjects = np.unique(scored.subjects, return_inverse=True)[1]
    has_case = np.sign(np.bincount(subjects, scored.y_true))
    has_control = np.sign(np.bincount(subjects, ~scored.y_true))
    repeats_by_score = [
        scored._replace(score=score, subjects=subjects).get_two_class_repeats() for score in scores
    ]
    fpr = 1 - specificity + 1e-12  # Just to the right of any vertical step.
    chunks = []
    for _ in range(_BOOTSTRAP_DRAWS // _DRAWS_PER_CHUNK):
        subject_counts = _draw_subject_counts(generator, has_case - has_control)
        chunk = []
        for repeats in repeats_by_score:
            sensitivities = [
                _compute_weighted_sensitivities(repeat, subject_counts[:, repeat.subjects], fpr)
                for repeat in repeats
            ]
            chunk.append(np.mean(sensitivities, axis=0))
        chunks.append(chunk)
    return np.hstack(chunks)


def compute_bootstrap_interval(
    difference: float, draws: np.ndarray, case_count: int, inflation: float = 1
) -> Interval:
    """Return a `difference` in sensitivity, with percentile limits from its bootstrap `draws` (n_draws,).

    Each margin is at least 1 / `case_count`, which is the step in which a sensitivity changes.
    """
    margins = np.abs(np.quantile(draws, [0.025, 0.975]) - difference) * math.sqrt(inflation)
    lower_margin, upper_margin = np.maximum(margins, 1 / case_count).tolist()
    return difference, max(difference - lower_margin, -1.0), min(difference + upper_margin, 1.0)
