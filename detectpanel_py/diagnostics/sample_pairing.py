"""Tests that two cohorts hold the same subjects, where no single pair of samples proves it."""

import math
import re

import numpy as np
import pandas as pd

from ..data.identifiers import normalize_id
from .replicates import compute_aligned_profiles
from .sample_profiles import MIN_FEATURE_COUNT, compute_distance_floor, find_nearest_neighbours
from .tail_bounds import compute_log_binomial, compute_neg_log_p_value
from .tied_values import MAX_P_VALUE, compute_poisson_tail

MIN_PAIR_COUNT = 8
_MIN_NEG_LOG_P_VALUE = 10.0
_MAX_INT64_DIGITS = 18
_MAX_ID_DENSITY = 0.1
_MAX_LABEL_PERIOD = 12
_MIN_LABEL_CHANGES = 6  # Fewer changes are blocks, as in a design with several sites.
_MAX_LAG = 8
_MIN_LAGGED_Z_SCORE = 2.5
_MAX_ABSOLUTE_CORRELATION = 0.99
_MIN_SD = 1e-9
_MIN_AMOUNT_MAXIMUM = 100
_RELATIVE_PSEUDOCOUNT = 0.02
_CLASS_SEPARATION = 100  # in SDs, so that neighbours have the same class
_NEIGHBOUR_COUNT = 4
_MIN_CROSS_MATCH_FRACTION = 0.1


def pair_by_id(reference_ids: np.ndarray, new_ids: np.ndarray) -> np.ndarray:
    """Return for each new id the index of the first equivalent reference id, or -1 if it has none."""
    index_by_key: dict[str, int] = {}
    for index, reference_id in enumerate(reference_ids):
        if reference_id:
            index_by_key.setdefault(normalize_id(reference_id), index)
    return np.array([index_by_key.get(normalize_id(new_id), -1) for new_id in new_ids], int)


def extract_id_numbers(ids: np.ndarray) -> np.ndarray:
    """Return each id's most variable number as text, such as "7" for S07 and rerun2_S7; empty if none."""
    numbers = pd.DataFrame([_list_numbers(identifier) for identifier in ids])
    if numbers.empty:
        return np.full(len(ids), "", object)
    return numbers[numbers.nunique().idxmax()].fillna("").to_numpy(object)


def _list_numbers(identifier: str) -> list[str]:
    return [digits.lstrip("0") or "0" for digits in re.findall(r"\d+", identifier)]


def is_id_overlap_improbable(reference_ids: np.ndarray, new_ids: np.ndarray, shared_count: int) -> bool:
    """Return whether two cohorts that number their samples independently would hardly share so many ids."""
    numbers = sorted({int(number[-_MAX_INT64_DIGITS:] or 0) for number in extract_id_numbers(reference_ids)})
    if len(numbers) < MIN_PAIR_COUNT:
        return False
    gaps = np.diff(numbers)
    # The lower quartile of the gaps gives the density where the ids are clustered.
    density = np.gcd.reduce(gaps) / np.quantile(gaps, 0.25, method="lower")
    expected_count = density * len(set(new_ids))
    return density <= _MAX_ID_DENSITY and compute_poisson_tail(shared_count, expected_count) < MAX_P_VALUE


def is_label_agreement_improbable(
    reference_y: np.ndarray, new_y: np.ndarray, orders: list[np.ndarray]
) -> bool:
    """Return whether paired labels agree better than chance allows.

    Labels that are sorted, or that alternate, in one of the pairs' `orders` agree by construction.
    """
    pair_count = len(reference_y)
    if pair_count < 2 * MIN_PAIR_COUNT:
        return False
    change_count, period = min(_find_best_period(reference_y[order]) for order in orders)
    if change_count < _MIN_LABEL_CHANGES:
        return False
    # The labels are one of this many equally regular sequences, or of those with the same class sizes.
    log_sequence_count = min(
        compute_log_binomial(pair_count - period, change_count),
        compute_log_binomial(pair_count, int(np.bincount(reference_y).max())),
    )
    mismatch_count = min(int((reference_y != new_y).sum()), pair_count // 2)
    return log_sequence_count - compute_log_binomial(pair_count, mismatch_count) > _MIN_NEG_LOG_P_VALUE


def _find_best_period(y: np.ndarray) -> tuple[int, int]:
    """Return the fewest labels that differ from the one a period earlier, and that period."""
    periods = range(1, min(len(y) // 4, _MAX_LABEL_PERIOD) + 1)
    return min((int((y[period:] != y[:-period]).sum()), period) for period in periods)


def _rank_within_classes(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return pairs x features of standardised ranks within each class, which thus explains no agreement."""
    ranks = pd.DataFrame(values.T).groupby(classes).rank(pct=True)
    centred = (ranks - ranks.groupby(classes).transform("mean")).fillna(0).to_numpy()
    sds = centred.std(axis=0)
    return centred / np.where(sds > _MIN_SD, sds, np.inf)


def correlate_pairs(reference: np.ndarray, new: np.ndarray, classes: np.ndarray) -> tuple[float, float]:
    """Return the mean rank correlation between paired samples' values (features x pairs), and its z score."""
    order = np.argsort(classes, kind="stable")
    reference_ranks = _rank_within_classes(reference[:, order], classes[order])
    new_ranks = _rank_within_classes(new[:, order], classes[order])
    pair_count = len(classes)
    varying_feature_count = int((reference_ranks.any(axis=0) & new_ranks.any(axis=0)).sum())
    value_count = pair_count * varying_feature_count
    if pair_count < MIN_PAIR_COUNT or value_count == 0:
        return 0.0, 0.0
    degrees_of_freedom = max(pair_count - len(np.unique(classes)) - 2, 1)
    # Correlated features give less independent evidence.
    covariance_sum = ((reference_ranks.T @ reference_ranks) * (new_ranks.T @ new_ranks)).sum()
    standard_error = math.sqrt(max(covariance_sum, pair_count**2) / degrees_of_freedom) / value_count

    def correlate_at_lag(lag: int) -> float:
        return float((reference_ranks * np.roll(new_ranks, lag, axis=0)).sum() / value_count)

    correlation = correlate_at_lag(0)
    # Cohorts that are sorted alike, by batch or by severity, also agree with their neighbours in that order.
    lags = (1, -1, *range(2, min(pair_count // 2, _MAX_LAG + 1)))
    lagged_correlation = max(map(correlate_at_lag, lags))
    if lagged_correlation > _MIN_LAGGED_Z_SCORE * standard_error:
        correlation -= lagged_correlation
    fisher_z = math.atanh(np.clip(correlation, -_MAX_ABSOLUTE_CORRELATION, _MAX_ABSOLUTE_CORRELATION))
    return correlation, fisher_z / standard_error


def _standardise_features(values: np.ndarray) -> np.ndarray:
    """Return samples x features of z scores, on a log scale if the values are amounts or proportions."""
    maximum = np.nanmax(values)
    if np.nanmin(values) >= 0 and (maximum > _MIN_AMOUNT_MAXIMUM or maximum <= 1):
        pseudocounts = _RELATIVE_PSEUDOCOUNT * np.nanmean(values, axis=1, keepdims=True)
        values = np.log(values + pseudocounts + 1e-300)
    table = pd.DataFrame(values.T)
    return ((table - table.mean()) / table.std().replace(0, np.nan)).fillna(0).to_numpy()


def _find_neighbours_in_class(
    reference: np.ndarray, new: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each sample's nearest neighbours of its class over a few features, and the squared distances."""
    from scipy.spatial import KDTree

    z_scores = np.vstack([_standardise_features(reference), _standardise_features(new)])
    points = np.column_stack([z_scores, _CLASS_SEPARATION * y])
    distances, neighbours = KDTree(points).query(points, k=_NEIGHBOUR_COUNT + 1)
    # Among equal points the query may list a sample after its duplicate, which must then stay in the list.
    is_self = neighbours == np.arange(len(y))[:, None]
    return np.where(is_self, neighbours[:, :1], neighbours)[:, 1:], distances[:, 1:] ** 2


def _find_mutual_pairs(neighbours: np.ndarray, distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower and the higher index of each pair of mutual nearest neighbours without a tie."""
    sample_indices = np.arange(len(neighbours))
    nearest = neighbours[sample_indices, distances.argmin(axis=1)]
    sorted_distances = np.sort(distances, axis=1)
    is_untied = sorted_distances[:, 1] > sorted_distances[:, 0] * (1 + 1e-6) + 1e-9
    is_mutual = (nearest[nearest] == sample_indices) & is_untied & is_untied[nearest]
    lower_indices = np.flatnonzero(is_mutual & (nearest > sample_indices))
    return lower_indices, nearest[lower_indices]


def find_cross_matches(reference: np.ndarray, new: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """Test whether more mutual nearest neighbours span the cohorts than two random halves would give.

    Args:
        reference: Features x samples.
        new: The same features x other samples.
        y: The reference samples' classes, and then the new ones'.

    Returns:
        For each new sample the index of its reference neighbour or -1, and the proportion of all mutual pairs
        that span the cohorts. Unless the test is significant, these are all -1, and 0.
    """
    reference_count = reference.shape[1]
    new_count = new.shape[1]
    smaller_count = min(reference_count, new_count)
    is_new = np.arange(len(y)) >= reference_count
    matches = np.full(new_count, -1)
    is_measured = ~np.isnan(reference).all(axis=1) & ~np.isnan(new).all(axis=1)
    reference = reference[is_measured]
    new = new[is_measured]
    if smaller_count < 2 * MIN_PAIR_COUNT or len(reference) < 2:
        return matches, 0.0
    if len(reference) < MIN_FEATURE_COUNT:
        neighbours, distances = _find_neighbours_in_class(reference, new, y)
    else:
        profiles = compute_aligned_profiles(reference, new)
        neighbours, distances, _, _ = find_nearest_neighbours(profiles, compute_distance_floor(reference))
        y = np.zeros(len(y), int)  # These neighbours are not restricted to a class.

    # Centring each cohort on its own mean reduces the distances between the two by this factor.
    is_same_cohort = is_new[neighbours] == is_new[:, None]
    distances = distances * np.where(is_same_cohort, 1, 1 + 1 / smaller_count)
    lower_indices, higher_indices = _find_mutual_pairs(neighbours, distances)
    is_cross_pair = is_new[lower_indices] != is_new[higher_indices]
    cross_count = int(is_cross_pair.sum())
    new_proportions = np.array([is_new[y == code].mean() for code in np.unique(y)])
    cross_probability = float((2 * new_proportions * (1 - new_proportions)).max())
    neg_log_p_value = compute_neg_log_p_value(cross_count, len(lower_indices), cross_probability)
    if neg_log_p_value < _MIN_NEG_LOG_P_VALUE or cross_count < _MIN_CROSS_MATCH_FRACTION * new_count:
        return matches, 0.0
    matches[higher_indices[is_cross_pair] - reference_count] = lower_indices[is_cross_pair]
    return matches, cross_count / len(lower_indices)
