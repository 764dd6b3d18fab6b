"""Rank statistics within strata, such as batches, and their SDs under the null hypothesis."""

import numpy as np

from .._kernels.ranks import compute_average_ranks


def rank_within_strata(score: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Return average ranks (n_samples,), from 1 within each stratum. `strata` holds codes from 0."""
    sort_keys = strata * (len(score) + 1.0) + compute_average_ranks(score[None])[0]
    stratum_sizes = np.bincount(strata)
    stratum_offsets = stratum_sizes.cumsum() - stratum_sizes
    return compute_average_ranks(sort_keys[None])[0] - stratum_offsets[strata]


def count_classes_by_stratum(y_true: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Return the numbers of controls and then of cases in each stratum, with shape (2, n_strata)."""
    return np.bincount(2 * strata + y_true, minlength=2 * strata.max() + 2).reshape(-1, 2).T


def compute_null_auc_sd(y_true: np.ndarray) -> float:
    """Return the SD of the AUC of an untied score that is independent of the classes (Mann-Whitney)."""
    sample_count = len(y_true)
    pair_count = y_true.sum() * (sample_count - y_true.sum())
    return float(np.sqrt((sample_count + 1) / (12 * max(pair_count, 1))))


def compute_null_concordance_sd(contrasts: np.ndarray) -> float:
    """Return the permutation SD of the concordance over the pooled pairs of several contrasts.

    `contrasts` has shape (n_contrasts, n_samples): 1 for a case, 0 for a control and -1 for neither. The
    concordance is then a linear rank statistic.
    """
    is_case = contrasts == 1
    is_control = contrasts == 0
    case_counts = is_case.sum(axis=1)
    control_counts = is_control.sum(axis=1)
    rank_coefficients = control_counts @ is_case - case_counts @ is_control
    pair_count = case_counts @ control_counts
    sample_count = int((is_case | is_control).any(axis=0).sum())
    variance = (rank_coefficients**2.0).sum() * (sample_count + 1) / (12 * max(sample_count, 1))
    return float(np.sqrt(variance) / max(pair_count, 1))
