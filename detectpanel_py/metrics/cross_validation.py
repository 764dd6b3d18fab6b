"""Uncertainty and stability of a cross-validated procedure, whose folds and repeats are not independent."""

import math
from typing import NamedTuple

import numpy as np

from .delong import (
    PSEUDO_SUBJECT_WEIGHT,
    compute_auc_interval,
    compute_mean_auc_and_variance,
    count_subjects_by_class,
)
from .scored_samples import Interval, ScoredSamples

# The constants of `compute_selection_inflation`, which were set by simulation.
_ERROR_RATE_WEIGHT = 3
_MAX_ERROR_RATE = 0.5
_OPTIMISM_WEIGHT = 8
_MAX_INFLATION = 3.5


class VarianceInflation(NamedTuple):
    """The variance that selecting and fitting a model in each split adds to a performance estimate."""

    factor: float = 1.0  # relative to the variance for one locked model
    training_sensitivities: np.ndarray | None = None  # (n_splits,)
    training_specificities: np.ndarray | None = None  # (n_splits,)

    def for_subgroup(self, fraction: float) -> "VarianceInflation":
        """Return the inflation for a subgroup that is `fraction` of the cohort.

        Selection adds the same variance as for the cohort, which is a smaller multiple of the subgroup's
        sampling variance. The square root is a conservative margin.
        """
        return self._replace(factor=1 + (self.factor - 1) * math.sqrt(fraction))


NO_INFLATION = VarianceInflation()


def compute_selection_inflation(held_out_auc: float, training_auc: float) -> float:
    """Return the variance of a cross-validated estimate, as a multiple of that for a locked model.

    Both AUCs are means over the folds. Whether a cohort reveals its true markers is common to all its folds,
    so the variation between folds cannot measure it. It matters most when the signal is weak and the fits
    are optimistic. If either AUC is NaN, the result is the maximum.
    """
    error_rate = min(1 - held_out_auc, _MAX_ERROR_RATE)
    optimism = max(training_auc - held_out_auc, 0)
    inflation = 1 + _ERROR_RATE_WEIGHT * error_rate + _OPTIMISM_WEIGHT * optimism
    return inflation if inflation < _MAX_INFLATION else _MAX_INFLATION


def estimate_mean_fold_auc(mean_auc: float, scored: ScoredSamples, inflation: float) -> Interval:
    """Return `mean_auc`, the mean over the folds, with limits for the procedure's expected AUC."""
    class_sizes = count_subjects_by_class(scored.y_true, scored.subjects)
    _, variance = compute_mean_auc_and_variance(scored)
    # The inflation already gives most of the pseudo-subjects' margin, so their weight is halved.
    return compute_auc_interval(mean_auc, inflation * variance, class_sizes, PSEUDO_SUBJECT_WEIGHT / 2)


def compute_nogueira_stability(selection_counts: np.ndarray, panel_count: int, feature_count: int) -> float:
    """Return the stability of feature selection: 1 for identical panels, and about 0 for random ones.

    `selection_counts` has, for each feature that was selected, the number of panels that contain it. The
    index is that of Nogueira, Sechidis and Brown (2018, Journal of Machine Learning Research 18).
    """
    mean_frequency = selection_counts.sum() / panel_count / feature_count
    if panel_count < 2 or not 0 < mean_frequency < 1:
        return math.nan
    frequencies = selection_counts / panel_count
    variance = panel_count / (panel_count - 1) * (frequencies * (1 - frequencies)).sum() / feature_count
    return float(1 - variance / (mean_frequency * (1 - mean_frequency)))
