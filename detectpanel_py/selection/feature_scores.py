"""R's scores of single features (detectability, AUC and filters), and the order of the candidates.

A table here is a dict of (n_features,) arrays under R's column names. A discovery keeps only a few rows of
each table, so a DataFrame would be wasted work.
"""

from collections.abc import Mapping

import numpy as np

from .._kernels.logarithms import compute_signed_log
from .._kernels.ranks import compute_average_ranks
from ..config.settings import Settings
from ..metrics.auc import CHANCE_AUC
from .feature_statistics import AbundanceStatistics

Columns = dict[str, np.ndarray]

# Setting -> the column that it limits, and the column that records which features pass.
FILTERS = {
    "min_mean": ("mean_value", "pass_mean"),
    "min_median": ("median_value", "pass_median"),
    "min_detection": ("detection_rate", "pass_detection"),
    "min_group_detection": ("min_group_detection_rate", "pass_group_detection"),
    "min_auc": ("discrimination_AUC", "pass_auc"),
}
CANDIDATE_ORDER = ("candidate_score", "detectability_score", "discrimination_AUC")


def compute_percent_ranks(values: np.ndarray) -> np.ndarray:
    """Return `(average rank - 1) / (n - 1)` among the n values that are not NaN. A single value gets 1."""
    ranks = compute_average_ranks(values[None])[0]
    observed_count = len(values) - np.count_nonzero(np.isnan(ranks))
    if observed_count <= 1:
        return ranks
    return (ranks - 1) / (observed_count - 1)


def build_abundance_columns(abundance: AbundanceStatistics) -> Columns:
    """Return the columns that the abundance and detection filters limit."""
    return {
        "mean_value": abundance.mean,
        "median_value": abundance.median,
        "detection_rate": abundance.detection,
        "min_group_detection_rate": np.fmin.reduce(abundance.group_detection),
    }


def _average_group_mads(group_mad: np.ndarray) -> np.ndarray:
    """Return the mean over the groups that have a value, rounded as R's extended-precision sum rounds it."""
    is_observed = ~np.isnan(group_mad)
    precision = float if len(group_mad) <= 2 else np.longdouble
    with np.errstate(invalid="ignore"):
        total = np.where(is_observed, group_mad, 0).sum(axis=0, dtype=precision)
        return (total / is_observed.sum(axis=0)).astype(float, copy=False)


def build_detectability_columns(
    abundance: AbundanceStatistics,
    group_names: list[str],
    weights: tuple[float, ...],
    *,
    low_is_abundant: bool = False,
) -> Columns:
    """Return the columns of R's `score_detectability`.

    The score is a sum of the percent ranks of abundance, detection and stability, with these `weights`.
    `low_is_abundant` is for Ct values.
    """
    mean_mad = _average_group_mads(abundance.group_mad)
    oriented_mean = -abundance.mean if low_is_abundant else abundance.mean
    abundance_rank = compute_percent_ranks(compute_signed_log(oriented_mean, decimal=True))
    detection_rank = compute_percent_ranks(abundance.detection)
    stability_rank = compute_percent_ranks(-mean_mad)
    abundance_weight, detection_weight, stability_weight = weights
    score = (
        abundance_weight * abundance_rank
        + detection_weight * detection_rank
        + stability_weight * stability_rank
    )
    columns = build_abundance_columns(abundance) | {
        "mean_within_group_mad": mean_mad,
        "abundance_rank": abundance_rank,
        "detection_rank": detection_rank,
        "stability_rank": stability_rank,
        "detectability_score": score,
    }
    for code, name in enumerate(group_names):
        columns[f"detection_rate_{name}"] = abundance.group_detection[code]
        columns[f"mad_{name}"] = abundance.group_mad[code]
    return columns


def build_auc_columns(raw_auc: np.ndarray) -> Columns:
    """Return the AUC, and the AUC in the feature's better direction."""
    return {"raw_AUC": raw_auc, "discrimination_AUC": np.maximum(raw_auc, 1 - raw_auc)}


def label_directions(raw_auc: np.ndarray) -> np.ndarray:
    """Return R's `direction` column, with None where the AUC is NaN."""
    labels = np.array(["lower_in_positive", "higher_in_positive", None], dtype=object)
    return labels[np.where(np.isnan(raw_auc), 2, raw_auc >= CHANCE_AUC)]


def get_filter_minimums(settings: Settings) -> dict[str, float]:
    """Return the value of each setting in `FILTERS`."""
    return {
        "min_mean": settings.assay.min_mean,
        "min_median": settings.assay.min_median,
        "min_detection": settings.assay.min_detection,
        "min_group_detection": settings.assay.min_group_detection,
        "min_auc": settings.screening.min_auc,
    }


def build_filter_columns(columns: Columns, minimums: Mapping[str, float]) -> Columns:
    """Return a mask of the features that pass each of `FILTERS`, and `pass_all`."""
    pass_masks = {
        pass_column: columns[value_column] >= minimums[setting]
        for setting, (value_column, pass_column) in FILTERS.items()
    }
    return pass_masks | {"pass_all": np.logical_and.reduce(list(pass_masks.values()))}


def build_preselection_columns(
    columns: Columns, minimums: Mapping[str, float], weights: tuple[float, ...]
) -> Columns:
    """Return the filter columns and the candidate score: detectability and AUC rank, with these `weights`."""
    detectability_weight, auc_weight = weights
    auc_rank = compute_percent_ranks(columns["discrimination_AUC"])
    score = detectability_weight * columns["detectability_score"] + auc_weight * auc_rank
    return build_filter_columns(columns, minimums) | {"auc_rank": auc_rank, "candidate_score": score}


def sort_descending(rows: np.ndarray, keys: list[np.ndarray], max_count: int | None = None) -> np.ndarray:
    """Return up to `max_count` of the indices `rows`, in descending order of `keys`, with NaN last.

    The first key has priority, and the sort is stable.
    """
    if max_count is not None and 0 < max_count < len(rows):  # Sort only the rows that can be in the result.
        negated_key = -keys[0][rows]
        worst_kept = np.partition(negated_key, max_count - 1)[max_count - 1]
        rows = rows[~(negated_key > worst_kept)]
    order = np.lexsort([-key[rows] for key in reversed(keys)])
    return rows[order][:max_count]


def rank_candidates(
    pass_mask: np.ndarray,
    sort_keys: list[np.ndarray],
    eligible_mask: np.ndarray,
    fallback_count: int,
    max_count: int | None = None,
) -> np.ndarray:
    """Return the indices of up to `max_count` eligible features that pass the filters, best first.

    If there are fewer than `fallback_count`, the best features that fail are appended up to that number.
    """
    passed = sort_descending(np.flatnonzero(pass_mask & eligible_mask), sort_keys, max_count)
    if len(passed) >= fallback_count:
        return passed
    failed = np.flatnonzero(~pass_mask & eligible_mask & ~np.isnan(sort_keys[0]))
    return np.concatenate([passed, sort_descending(failed, sort_keys, fallback_count - len(passed))])
