"""Detection of a matrix that holds only features that were selected on the outcome."""

from typing import NamedTuple

import numpy as np

from ..metrics.auc import CHANCE_AUC

_MIN_FEATURE_COUNT = 10
_MAX_NULL_PROPORTION = 0.1


class NullProportions(NamedTuple):
    """The proportions of features whose AUC is within one and three standard errors of 0.5."""

    within_one_se: float
    within_three_se: float


def compute_null_proportions(raw_auc: np.ndarray, limits: np.ndarray) -> NullProportions:
    """Return the proportion of `raw_auc` that lies within each of the two `limits` of 0.5."""
    distances = np.abs(raw_auc - CHANCE_AUC)
    proportions = [1 - np.count_nonzero(distances > limit) / len(raw_auc) for limit in limits]
    return NullProportions(*proportions)


def looks_prefiltered(proportions_by_split: list[NullProportions], feature_count: int) -> bool:
    """Return whether features without signal are too rare for an unfiltered matrix."""
    if feature_count < _MIN_FEATURE_COUNT or not proportions_by_split:
        return False
    null_proportion, null_or_weak_proportion = np.mean(proportions_by_split, axis=0)
    weak_proportion = null_or_weak_proportion - null_proportion
    # In an unfiltered matrix, features without signal are at least as common as those with a weak one.
    return bool(null_proportion <= min(_MAX_NULL_PROPORTION, 0.01 + weak_proportion / 6))
