"""Nearest neighbours among samples, from values on any scale and without labels.

Values are features x samples. A profile is one sample's row of z scores.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from .._kernels.neighbours import merge_neighbours, update_neighbours
from .._utils.parallel import limit_threads, map_on_threads, raise_if_cancelled
from ..data.assay import Assay

MIN_FEATURE_COUNT = 10  # With fewer features, unrelated samples correlate by chance.
_PROFILE_FEATURE_COUNT = 400
_LARGE_COHORT_FEATURE_COUNT = 200
_MIN_MEASURED_FRACTION = 0.9
_MIN_SD = 1e-5
# Non-negative values are amounts if they are this large, or vary this much relative to their means.
_MIN_AMOUNT_MAXIMUM = 100
_MIN_AMOUNT_DEVIATION = 0.35
_RELATIVE_PSEUDOCOUNT = 0.02
_MIN_DISTANCE = 1e-4
_MAX_DISTANCE = 2.0  # for a cosine of -1
_NEIGHBOUR_COUNT = 20
_MAX_EXHAUSTIVE_SAMPLES = 2_500  # Up to this count, every pair of samples is compared.
_SAMPLES_PER_PIVOT = 32
_MAX_PIVOT_COUNT = 2_000
_PIVOTS_PER_SAMPLE = 8
_BLOCK_ROWS = 250
_PROJECTION_OFFSET = 3.0  # in units of a typical sample's distance from the centre


class Neighbours(NamedTuple):
    """The nearest neighbours of each sample.

    Attributes:
        nearest: Sample indices, as samples x ranks, with the nearest first.
        distance: One minus the cosine between the two profiles, in the same layout.
        variance: Each sample's squared distance from the cohort's centre.
        feature_count: The number of features in a profile.
    """

    nearest: np.ndarray
    distance: np.ndarray
    variance: np.ndarray
    feature_count: int


def get_profile_values(assay: Assay) -> np.ndarray:
    """Return the values of a few hundred well-measured features, evenly spaced in the matrix.

    Several assays give their z scores, so that each counts on its own scale, and none decides alone.
    """
    if len(assay.by_name) > 1:
        blocks = map(get_profile_values, assay.by_name.values())
        return np.vstack(
            [compute_profiles(block).T if len(block) else block for block in blocks], dtype=float
        )
    sample_count = len(assay.samples)
    measured_counts = np.diff(assay.matrix.indptr) - assay.totals.feature_missing_count
    max_count = (
        _PROFILE_FEATURE_COUNT if sample_count <= _MAX_EXHAUSTIVE_SAMPLES else _LARGE_COHORT_FEATURE_COUNT
    )
    candidates = np.flatnonzero(measured_counts >= _MIN_MEASURED_FRACTION * sample_count)
    if len(candidates) < max_count:
        candidates = np.sort(np.argsort(-measured_counts, kind="stable")[:max_count])
        candidates = candidates[measured_counts[candidates] > 0]
    feature_count = min(max_count, len(candidates))
    spaced_indices = np.arange(feature_count) * len(candidates) // max(feature_count, 1)
    return assay.get_dense_rows(candidates[spaced_indices])


def _compute_mean(values: np.ndarray, is_observed: np.ndarray, axis: int) -> np.ndarray:
    """Return the mean of the observed values along `axis`, which is kept. The other values must be zero."""
    sums = values.sum(axis, keepdims=True)
    if is_observed.all():
        return sums / is_observed.shape[axis]
    return sums / np.maximum(is_observed.sum(axis, keepdims=True, dtype=np.float32), 1)


def _compute_sd(centred: np.ndarray, is_observed: np.ndarray) -> np.ndarray:
    """Return each feature's SD, or infinity for a constant feature, which holds only rounding errors."""
    sd = np.sqrt(_compute_mean(centred * centred, is_observed, axis=1))
    return np.where(sd > _MIN_SD, sd, np.inf)


def _convert_to_additive_scale(values: np.ndarray, is_observed: np.ndarray, remove_depth: bool) -> np.ndarray:
    """Return float32 values in which a sample's depth is an offset: logarithms, if the values are amounts."""
    if not is_observed.all():
        values = np.where(is_observed, values, 0.0)
    means = _compute_mean(values, is_observed, axis=1)
    if values.min() >= 0:
        relative = np.divide(values, np.where(means > 0, means, 1), out=np.empty(values.shape, np.float32))
        # The expected relative value is 1 where a value is observed and 0 elsewhere, as in the mask.
        if (
            values.max() > _MIN_AMOUNT_MAXIMUM
            or np.abs(relative - is_observed).mean() > _MIN_AMOUNT_DEVIATION
        ):
            if remove_depth:
                depth = _compute_mean(np.sqrt(relative), is_observed, axis=0) ** 2
                relative /= np.where(depth > 0, depth, 1)
            relative += _RELATIVE_PSEUDOCOUNT
            return np.log(relative, out=relative) * is_observed
    centred = values - means
    centred *= is_observed
    return (centred / (np.abs(centred).mean() or 1)).astype(np.float32)


def _centre_features(values: np.ndarray, is_observed: np.ndarray, remove_depth: bool) -> np.ndarray:
    """Return the values on an additive scale, minus each feature's mean, with 0 where they are missing."""
    additive = _convert_to_additive_scale(values, is_observed, remove_depth)
    return (additive - _compute_mean(additive, is_observed, axis=1)) * is_observed


def compute_profiles(values: np.ndarray) -> np.ndarray:
    """Return samples x features of z scores without each sample's offset; zeros if it has too few values."""
    is_observed = ~np.isnan(values)
    centred = _centre_features(values, is_observed, remove_depth=True)
    sd = _compute_sd(centred, is_observed)
    # Low-variance features estimate a sample's offset best, and the offset must not count in their SD.
    weights = (1 / np.maximum(sd, np.median(sd))).T ** 2
    sample_offsets = weights @ centred / np.maximum(weights @ is_observed, 1e-30)
    z_scores = (centred - sample_offsets) * (is_observed & np.isfinite(sd))
    z_scores /= _compute_sd(z_scores, is_observed)
    has_enough_values = (is_observed & (values != 0)).sum(axis=0) >= MIN_FEATURE_COUNT // 2
    return (z_scores * has_enough_values).T


def compute_distance_floor(values: np.ndarray) -> float:
    """Return the distance below which tied values or rounding errors make samples indistinguishable."""
    sample_count = values.shape[1]
    lags = [lag for lag in (1, sample_count // 3) if 0 < lag < sample_count]
    tie_rates = [np.mean(values[:, lag:] == values[:, :-lag]) for lag in lags]
    return _MIN_DISTANCE + 4 * float(min(tie_rates, default=0)) / len(values)


def _iterate_buckets(profiles: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the samples near each random pivot. Two close samples very likely share a bucket."""
    sample_count = len(profiles)
    if sample_count <= _MAX_EXHAUSTIVE_SAMPLES:
        yield np.arange(sample_count)
        return
    pivot_count = min(sample_count // _SAMPLES_PER_PIVOT, _MAX_PIVOT_COUNT)
    pivots = profiles[np.random.default_rng(0).choice(sample_count, pivot_count, replace=False)]

    def find_nearest_pivots(start: int) -> np.ndarray:
        similarity = profiles[start : start + _BLOCK_ROWS] @ pivots.T
        return similarity.argpartition(-_PIVOTS_PER_SAMPLE)[:, -_PIVOTS_PER_SAMPLE:].ravel()

    blocks = map_on_threads(find_nearest_pivots, range(0, sample_count, _BLOCK_ROWS))
    pivot_indices = np.concatenate(blocks).astype(np.int16)
    order = np.argsort(pivot_indices, kind="stable")
    boundaries = np.flatnonzero(np.diff(pivot_indices[order])) + 1
    for bucket in np.split(order // _PIVOTS_PER_SAMPLE, boundaries):
        yield from np.array_split(bucket, len(bucket) // _MAX_EXHAUSTIVE_SAMPLES + 1)


def find_nearest_neighbours(profiles: np.ndarray, distance_floor: float) -> Neighbours:
    """Return the nearest neighbours of each row of `profiles`, with `distance_floor` added to the distances.

    The search is exact up to `_MAX_EXHAUSTIVE_SAMPLES` samples, and approximate beyond that.
    """
    sample_count, feature_count = profiles.shape
    variance = np.einsum("ij,ij->i", profiles, profiles)
    norms = np.sqrt(np.where(variance > 0, variance, 1))
    unit_profiles = np.ascontiguousarray(profiles / norms[:, None], np.float32)
    neighbour_count = min(_NEIGHBOUR_COUNT, sample_count - 1)

    def search_buckets(buckets: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        nearest = np.repeat(np.arange(sample_count), neighbour_count).reshape(sample_count, neighbour_count)
        distance = np.full(nearest.shape, _MAX_DISTANCE)
        for bucket in buckets:
            raise_if_cancelled()
            block = unit_profiles[bucket]
            update_neighbours(block @ block.T, bucket, nearest, distance)
        return nearest, distance

    with limit_threads(None) if sample_count > _MAX_EXHAUSTIVE_SAMPLES else nullcontext():
        buckets = list(_iterate_buckets(unit_profiles))
        # There are at most two tasks, so that the order of ties does not depend on the number of cores.
        tasks = [task for task in (buckets[::2], buckets[1::2]) if task]
        (nearest, distance), *other_results = map_on_threads(search_buckets, tasks)
    for other_nearest, other_distance in other_results:
        merge_neighbours(other_nearest, other_distance, nearest, distance)
    return Neighbours(nearest, np.maximum(distance, 0) + distance_floor, variance, feature_count)


def find_euclidean_neighbours(values: np.ndarray) -> Neighbours:
    """Return each sample's nearest neighbours by the Euclidean distance between z scores.

    This suits a few features, where a correlation would discard two of the dimensions.
    """
    feature_count, sample_count = values.shape
    is_observed = ~np.isnan(values)
    z_scores = _centre_features(values, is_observed, remove_depth=False)
    z_scores /= _compute_sd(z_scores, is_observed)
    # With a large constant coordinate, the cosine distance is nearly proportional to the squared distance.
    offset = np.full(sample_count, _PROJECTION_OFFSET * np.sqrt(feature_count))
    # Missing values are tied, since each has the z score 0.
    distance_floor = compute_distance_floor(np.where(is_observed, values, np.inf)) / (
        1 + _PROJECTION_OFFSET**2
    )
    neighbours = find_nearest_neighbours(np.vstack([z_scores, offset]).T, distance_floor)
    return neighbours._replace(feature_count=feature_count)
