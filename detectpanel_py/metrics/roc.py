"""The ROC curve of repeated predictions, its confidence band, and metrics at high specificity."""

from typing import Literal, NamedTuple, Self

import numpy as np

from .auc import compute_roc_counts
from .rates import compute_min_effective_size, compute_wilson_limits
from .scored_samples import NO_INTERVAL, Interval, ScoredSamples

_PARTIAL_AUC_GRID_SIZE = 50


class ROCCurve(NamedTuple):
    """The vertices of a ROC curve, from (0, 0) to (1, 1). `fpr` is the false positive rate."""

    fpr: np.ndarray
    sensitivity: np.ndarray

    @classmethod
    def from_scores(cls, scored: ScoredSamples) -> Self:
        """Return the empirical curve of samples that include both classes."""
        _, true_positives, false_positives = compute_roc_counts(scored.y_true, scored.score)
        fpr = np.append(0, false_positives / false_positives[-1])
        sensitivity = np.append(0, true_positives / true_positives[-1])
        return cls(fpr, sensitivity)

    def interpolate_sensitivity(
        self, fpr: np.ndarray, side: Literal["left", "right"] = "right"
    ) -> np.ndarray:
        """Return the sensitivity at each of `fpr`. At a vertical step, `side` chooses the one-sided limit."""
        segment_end = np.clip(self.fpr.searchsorted(fpr, side), 1, len(self.fpr) - 1)
        segment_start = segment_end - 1
        run = self.fpr[segment_end] - self.fpr[segment_start]
        rise = self.sensitivity[segment_end] - self.sensitivity[segment_start]
        fraction = np.full(len(fpr), float(side == "right"))
        np.divide(fpr - self.fpr[segment_start], run, out=fraction, where=run > 0)
        return self.sensitivity[segment_start] + rise * fraction


def _average_sensitivity(
    curves: list[ROCCurve], fpr: np.ndarray, side: Literal["left", "right"] = "right"
) -> np.ndarray:
    return np.mean([curve.interpolate_sensitivity(fpr, side) for curve in curves], axis=0)


def average_roc_curves(folds: list[ScoredSamples]) -> ROCCurve:
    """Return the vertical average of the folds' curves.

    Each vertex has both its one-sided limits, so the area is exactly the mean of the folds' AUCs.
    """
    curves = [ROCCurve.from_scores(fold) for fold in folds if fold.has_both_classes]
    fpr = np.unique(np.concatenate([curve.fpr for curve in curves]))
    left_limit = _average_sensitivity(curves, fpr, "left")
    right_limit = _average_sensitivity(curves, fpr, "right")
    return ROCCurve(np.repeat(fpr, 2), np.column_stack([left_limit, right_limit]).ravel())


def _compute_effective_class_sizes(repeat: ScoredSamples) -> tuple[float, float]:
    """Return the effective numbers of cases and of controls."""
    case_subjects = repeat.subjects[repeat.y_true]
    control_subjects = repeat.subjects[~repeat.y_true]
    return compute_min_effective_size(case_subjects), compute_min_effective_size(control_subjects)


def compute_roc_band(
    scored: ScoredSamples, fpr: np.ndarray, inflation: float = 1
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the sensitivity at each of `fpr` (n_points,), and its pointwise lower and upper 95% limits.

    Sampling the cases moves the curve vertically, and sampling the controls moves it horizontally. Each gives
    a Wilson margin, and the two add in quadrature. The folds of a repeat are pooled, because one fold has too
    few controls to resolve a low false positive rate.
    """
    repeats = scored.get_two_class_repeats()
    curves = [ROCCurve.from_scores(repeat) for repeat in repeats]
    class_sizes = [_compute_effective_class_sizes(repeat) for repeat in repeats]
    case_count, control_count = np.mean(class_sizes, axis=0) / inflation
    sensitivity = _average_sensitivity(curves, fpr)

    continuity_correction = 0.5 / control_count
    fpr_low, _ = compute_wilson_limits(np.maximum(fpr - continuity_correction, 0), control_count)
    _, fpr_high = compute_wilson_limits(np.minimum(fpr + continuity_correction, 1), control_count)
    # The curve is unobserved beyond the highest control, so it is shrunk towards 0 there.
    sensitivity_at_low = _average_sensitivity(curves, fpr_low) * np.minimum(fpr_low * control_count, 1)
    sensitivity_at_high = _average_sensitivity(curves, fpr_high)

    low, high = compute_wilson_limits(sensitivity, case_count)
    lower_margin = np.hypot(sensitivity - low, sensitivity - sensitivity_at_low)
    upper_margin = np.hypot(high - sensitivity, sensitivity_at_high - sensitivity)
    return sensitivity, np.maximum(sensitivity - lower_margin, 0), np.minimum(sensitivity + upper_margin, 1)


def _compute_partial_auc(curve: ROCCurve, max_fpr: float) -> float:
    """Return the mean sensitivity over false positive rates from 0 to `max_fpr`."""
    edges = np.unique(np.minimum(curve.fpr, max_fpr))
    return np.diff(edges) @ curve.interpolate_sensitivity((edges[1:] + edges[:-1]) / 2) / max_fpr


def estimate_high_specificity_metrics(
    scored: ScoredSamples, specificity: float, inflation: float = 1
) -> tuple[Interval, Interval]:
    """Return the sensitivity at `specificity`, and the partial AUC: the mean sensitivity from there to 1.

    The partial AUC's limits are the means of the band's limits over that range.
    """
    repeats = scored.get_two_class_repeats()
    if not repeats:
        return NO_INTERVAL, NO_INTERVAL
    max_fpr = 1 - specificity
    partial_aucs = [_compute_partial_auc(ROCCurve.from_scores(repeat), max_fpr) for repeat in repeats]
    partial_auc = float(np.mean(partial_aucs))
    grid = (np.arange(_PARTIAL_AUC_GRID_SIZE) + 0.5) / _PARTIAL_AUC_GRID_SIZE * max_fpr
    # The last point lies just to the right of any vertical step at `max_fpr`.
    sensitivity, low, high = compute_roc_band(scored, np.append(grid, max_fpr + 1e-12), inflation)
    return (
        (sensitivity[-1], low[-1], high[-1]),
        (partial_auc, min(low[:-1].mean(), partial_auc), max(high[:-1].mean(), partial_auc)),
    )
