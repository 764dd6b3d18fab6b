"""The empirical ROC curve, and the area under it (AUC)."""

import numpy as np
import pandas as pd

from .._kernels.ranks import compute_row_aucs

CHANCE_AUC = 0.5  # As `min_auc`, it removes no feature.


def compute_auc(y_true: np.ndarray, score: np.ndarray) -> float:
    """Return the fraction of case-control pairs in which the case scores higher, with ties counted as half.

    Both arrays have shape (n_samples,). The result is NaN if `y_true` has one class, or a score is missing.
    """
    return float(compute_row_aucs(np.asarray(score, float)[None], np.asarray(y_true))[0])


def compute_roc_counts(y_true: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct scores in descending order, and the true and false positives at or above each."""
    order = np.argsort(-score)
    sorted_scores = score[order]
    last_of_ties = np.flatnonzero(np.append(sorted_scores[1:] != sorted_scores[:-1], True))
    true_positives = np.cumsum(y_true[order])[last_of_ties]
    false_positives = last_of_ties + 1 - true_positives
    return sorted_scores[last_of_ties], true_positives, false_positives


def build_roc_table(y_true: np.ndarray, score: np.ndarray) -> pd.DataFrame:
    """Return the ROC curve's points from (0, 0) to (1, 1). Samples with a missing score are excluded."""
    y_true = np.asarray(y_true, int)
    score = np.asarray(score, float)
    is_scored = ~np.isnan(score)
    thresholds, true_positives, false_positives = compute_roc_counts(y_true[is_scored], score[is_scored])
    fpr = np.append(0, false_positives / false_positives[-1])
    return pd.DataFrame(
        {
            "fpr": fpr,
            "sensitivity": np.append(0, true_positives / true_positives[-1]),
            "specificity": 1 - fpr,
            "threshold": np.append(np.inf, thresholds),
        }
    )
