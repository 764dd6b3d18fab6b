"""The AUC, as the metric of a binary and of a multiclass outcome."""

from dataclasses import dataclass

import numpy as np

from .._kernels.ranks import compute_row_aucs
from ..metrics.concordance import ComparablePairs
from ..metrics.cross_validation import estimate_mean_fold_auc
from ..metrics.delong import (
    compute_auc_and_variance,
    count_subjects_by_class,
    estimate_added_auc,
    estimate_auc,
)
from ..metrics.paired import compare_aucs
from ..metrics.scored_samples import Interval, ScoredSamples
from .metric import ConcordanceMetric


class BinaryAUC(ConcordanceMetric):
    """The area under the ROC curve, with DeLong's variance."""

    name = "AUC"
    description = "AUC"

    def evaluate_batch(self, y_true: np.ndarray, responses: np.ndarray) -> np.ndarray:
        return compute_row_aucs(np.asarray(responses, float), y_true)

    def evaluate_with_variance(self, scored: ScoredSamples) -> tuple[float, float, tuple[float, float]]:
        is_case = scored.y_true == 1
        auc, variance = compute_auc_and_variance(is_case, scored.score, scored.subjects)
        return auc, variance, count_subjects_by_class(is_case, scored.subjects)

    def compute_interval(self, scored: ScoredSamples) -> Interval:
        return estimate_auc(_with_case_mask(scored))

    def compute_mean_interval(self, mean: float, scored: ScoredSamples, inflation: float) -> Interval:
        return estimate_mean_fold_auc(mean, _with_case_mask(scored), inflation)

    def compute_difference_interval(
        self, difference: float, scored: ScoredSamples, other_scores: np.ndarray, inflation: float = 1
    ) -> Interval:
        return estimate_added_auc(difference, _with_case_mask(scored), other_scores, inflation)

    def test_difference(
        self, difference: float, scored: ScoredSamples, other_scores: np.ndarray, inflation: float = 1
    ) -> tuple[float, float, float, float]:
        return compare_aucs(difference, _with_case_mask(scored), other_scores, inflation)

    def build_pairs(self, y_true: np.ndarray) -> list[ComparablePairs]:
        return [ComparablePairs.from_case_mask(y_true)]


@dataclass(frozen=True)
class OneVsRestAUC(ConcordanceMetric):
    """The unweighted mean of each class's AUC against all other classes."""

    name = "AUC"
    description = "one-against-rest AUC"

    class_count: int

    def build_pairs(self, y_true: np.ndarray) -> list[ComparablePairs]:
        return [ComparablePairs.from_case_mask(y_true == code) for code in range(self.class_count)]


def _with_case_mask(scored: ScoredSamples) -> ScoredSamples:
    """Return `scored` with a boolean `y_true`, which DeLong's routines index by."""
    return scored._replace(y_true=scored.y_true == 1)
