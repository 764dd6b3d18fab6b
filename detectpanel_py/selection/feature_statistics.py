"""Passes over the assay matrix that measure each feature's abundance and AUC in several sets of samples.

`train_masks` has shape (n_sets, n_samples), with at most `LANE_COUNT` sets. A sample outside a set has no
effect on that set's statistics.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._kernels import screening
from .._kernels.csr import CSRMatrix, from_dense, to_dense
from .._kernels.logarithms import compute_signed_log
from .._kernels.screening import SampleSets, sort_features
from .._kernels.simd import LANE_COUNT
from .._utils.parallel import map_on_threads
from ..data.assay import Assay
from ..metrics.auc import CHANCE_AUC
from ..preprocessing.impute import CENSORED_MISSING_RATE
from .study_agreement import shrink_to_common_effect

# Maps values, and the sample index of each along the last axis, to transformed values.
Transform = Callable[[np.ndarray, np.ndarray], np.ndarray]

_MAX_DENSE_CHUNK_VALUES = 1 << 20
_LOWEST_VALUE = -np.finfo(float).max


class AbundanceStatistics(NamedTuple):
    """Each feature's statistics in one training split, on the scale on which it was measured.

    `Strategy.score` receives them.

    Attributes:
        mean: (n_features,): each feature's mean.
        median: (n_features,): each feature's median. It is infinite, and so passes any minimum, if no filter
            or strategy needs it.
        detection: (n_features,): the proportion of the samples at or above `detection_threshold`.
        group_detection: (n_classes, n_features): that proportion within each class.
        group_mad: (n_classes, n_features): the unscaled median absolute deviation of the log2 values within
            each class. It is NaN unless the strategy sets `reads_spread`.

    Examples:
        >>> class MostAbundant(dp.Strategy):
        ...     def score(self, abundance, raw_auc, settings):
        ...         columns, sort_keys = super().score(abundance, raw_auc, settings)
        ...         return columns, [sort_keys[0], abundance.mean]
        ...     def choose(self, training, size):
        ...         return training.features[:size]
        >>> fit = dp.discover_panel(expression, metadata, "group", preset="log", strategy=MostAbundant())
        >>> len(fit.final_panel)
        3
    """

    mean: np.ndarray
    median: np.ndarray
    detection: np.ndarray
    group_detection: np.ndarray
    group_mad: np.ndarray


class SortedBlockCache(dict[tuple[str, int], CSRMatrix]):
    """Sorted or transformed blocks of one matrix, by variant and first feature, for later passes."""

    def __reduce__(self) -> tuple[type["SortedBlockCache"], tuple[()]]:
        """Pickle as an empty cache, which a worker process fills itself."""
        return SortedBlockCache, ()


def _get_or_build(
    cache: SortedBlockCache | None, variant: str, features: slice, build: Callable[[], CSRMatrix]
) -> CSRMatrix:
    if cache is None:
        return build()
    key = variant, features.start
    if key not in cache:
        cache[key] = build()
    return cache[key]


def _process_blocks(assay: Assay, process: Callable[[CSRMatrix, slice], None]) -> None:
    """Call `process` in parallel on each block of features, with the block's slice of all features."""

    def process_range(feature_range: tuple[int, int]) -> None:
        process(assay.matrix.slice_rows(*feature_range), slice(*feature_range))

    map_on_threads(process_range, assay.split_feature_blocks())


def split_into_passes(set_count: int) -> list[slice]:
    """Return slices of the sets, each with as many as one pass over the matrix can measure."""
    return [slice(start, start + LANE_COUNT) for start in range(0, set_count, LANE_COUNT)]


def _get_denominators(sets: SampleSets) -> np.ndarray:
    """Return the sets' sizes, with shape (n_sets, 1), and NaN for an empty set."""
    return np.where(sets.sizes, sets.sizes, np.nan)[: sets.set_count, None]


def _take_logarithms(block: CSRMatrix) -> CSRMatrix:
    """Return log2(1 + value), which keeps a sorted block sorted and maps zero to zero."""
    return block._replace(data=compute_signed_log(block.data))


def measure_abundance(
    assay: Assay,
    train_masks: np.ndarray,
    groups: np.ndarray,
    detection_threshold: float,
    *,
    with_median: bool = True,
    mad_scale: str | None = "log2",
    cache: SortedBlockCache | None = None,
) -> list[AbundanceStatistics]:
    """Return the abundance statistics of each set.

    `groups` (n_samples,) holds codes from 0, or -1 for a sample in no group. `mad_scale` is the scale of the
    groups' median absolute deviations: "log2", "none", or None to skip them. They need `with_median`.
    """
    sets = SampleSets(train_masks)
    group_sets = [SampleSets(train_masks & (groups == code)) for code in range(groups.max() + 1)]
    set_sizes = _get_denominators(sets)
    group_sizes = [_get_denominators(group) for group in group_sets]
    groups_cover_samples = (groups >= 0).all()
    mean, median, detection = np.empty((3, len(train_masks), len(assay.features)))
    group_detection, group_mad = np.empty((2, len(train_masks), len(group_sets), len(assay.features)))

    def measure_block(block: CSRMatrix, features: slice) -> None:
        if with_median:
            block = _get_or_build(cache, "sorted", features, partial(sort_features, block))
        remaining_detected = screening.count_detected(block, sets, detection_threshold)
        detection[:, features] = remaining_detected / set_sizes
        mean[:, features] = screening.compute_means(block, sets)
        median[:, features] = screening.compute_medians(block, sets) if with_median else np.inf
        mad_block = block
        if mad_scale == "log2":
            mad_block = _get_or_build(cache, "log2", features, partial(_take_logarithms, block))
        for code, group in enumerate(group_sets):
            if groups_cover_samples and group is group_sets[-1]:  # Subtraction saves a pass.
                detected = remaining_detected
            else:
                detected = screening.count_detected(block, group, detection_threshold)
                remaining_detected = remaining_detected - detected
            group_detection[:, code, features] = detected / group_sizes[code]
            group_mad[:, code, features] = screening.compute_mads(mad_block, group) if mad_scale else np.nan

    _process_blocks(assay, measure_block)
    return list(map(AbundanceStatistics, mean, median, detection, group_detection, group_mad))


class _BlockScorer:
    """Computes the AUCs of one block of features for every contrast and set."""

    def __init__(self, train_masks: np.ndarray, contrasts: np.ndarray, missing_is_low: bool) -> None:
        self._sets = SampleSets(train_masks)
        self._controls_and_cases = [
            (SampleSets(train_masks & (contrast == 0)), SampleSets(train_masks & (contrast == 1)))
            for contrast in contrasts
        ]
        self._missing_is_low = missing_is_low

    def _compute_observed_aucs(self, sorted_block: CSRMatrix, implicit_value: float) -> np.ndarray:
        aucs = [
            screening.compute_aucs(sorted_block, implicit_value, controls, cases)
            for controls, cases in self._controls_and_cases
        ]
        return np.array(aucs)

    def compute_aucs(self, sorted_block: CSRMatrix, implicit_value: float) -> np.ndarray:
        """Return AUCs (n_contrasts, n_sets, n_block_features). An unstored value equals `implicit_value`."""
        if not np.isnan(sorted_block.data).any():
            return self._compute_observed_aucs(sorted_block, implicit_value)
        filled_block = sorted_block._replace(data=np.nan_to_num(sorted_block.data, nan=_LOWEST_VALUE))
        filled_aucs = self._compute_observed_aucs(sort_features(filled_block), implicit_value)
        if self._missing_is_low:
            return filled_aucs
        set_sizes = self._sets.sizes[: self._sets.set_count, None]
        missing_counts = set_sizes - screening.count_detected(sorted_block, self._sets, -np.inf)
        is_often_missing = missing_counts > CENSORED_MISSING_RATE * set_sizes
        return np.where(
            is_often_missing, filled_aucs, self._compute_observed_aucs(sorted_block, implicit_value)
        )


def measure_aucs(
    assay: Assay,
    train_masks: np.ndarray,
    contrasts: np.ndarray,
    *,
    transform: Transform = lambda values, sample_indices: values,
    missing_is_low: bool = False,
    adjust: Callable[[np.ndarray], np.ndarray] | None = None,
    cache: SortedBlockCache | None = None,
) -> np.ndarray:
    """Return each feature's AUC, with shape (n_contrasts, n_sets, n_features).

    Args:
        assay: The measured values.
        train_masks: The sets.
        contrasts: (n_contrasts, n_sets, n_samples): 1 for a case, 0 for a control and -1 for neither.
        transform: Applied to the values first.
        missing_is_low: Whether a missing value always ranks lowest. Otherwise it does so only in a feature
            that is often missing, and is excluded in the others.
        adjust: Applied next, to dense arrays of features x samples.
        cache: For the transformed blocks. Every call that shares it must have the same `transform`.
    """
    sample_count = train_masks.shape[1]
    sample_indices = np.arange(sample_count)
    scorer = _BlockScorer(train_masks, contrasts, missing_is_low)
    transformed_zeros = transform(np.zeros(sample_count), sample_indices)
    if missing_is_low:
        transformed_zeros = np.nan_to_num(transformed_zeros, nan=_LOWEST_VALUE)
    aucs = np.empty((len(contrasts), len(train_masks), len(assay.features)))

    def measure_sparse_block(block: CSRMatrix, features: slice) -> None:
        def transform_and_sort() -> CSRMatrix:
            return sort_features(block._replace(data=transform(block.data, block.indices)))

        sorted_block = _get_or_build(cache, "transformed", features, transform_and_sort)
        aucs[..., features] = scorer.compute_aucs(sorted_block, transformed_zeros[0])

    def measure_dense_block(block: CSRMatrix, features: slice) -> None:
        row_count = features.stop - features.start
        chunk_count = min(row_count, 1 + row_count * sample_count // _MAX_DENSE_CHUNK_VALUES)
        for rows in np.array_split(np.arange(row_count), chunk_count):
            values = transform(to_dense(block, sample_count, rows), sample_indices)
            if adjust is not None:
                values = adjust(values)
            aucs[..., features.start + rows] = scorer.compute_aucs(sort_features(from_dense(values)), 0.0)

    # Zeros can stay unstored only if they all map to the same value.
    stays_sparse = adjust is None and (transformed_zeros == transformed_zeros[0]).all()
    _process_blocks(assay, measure_sparse_block if stays_sparse else measure_dense_block)
    return aucs


def measure_aucs_within_studies(
    studies: np.ndarray, assay: Assay, train_masks: np.ndarray, contrasts: np.ndarray, **options: Any
) -> np.ndarray:
    """Return what `measure_aucs` does, but as the AUC that the studies have in common.

    `studies` (n_samples,) has each sample's study. Only samples of one study are compared.
    """
    study_contrasts = np.array([np.where(studies == study, contrasts, -1) for study in np.unique(studies)])
    aucs = measure_aucs(assay, train_masks, np.concatenate(study_contrasts), **options)
    aucs = aucs.reshape(len(study_contrasts), len(contrasts), *aucs.shape[1:])
    case_counts = (study_contrasts == 1).sum(axis=-1, keepdims=True)
    control_counts = (study_contrasts == 0).sum(axis=-1, keepdims=True)
    # The inverse of an AUC's variance under the null hypothesis.
    precisions = 12 * case_counts * control_counts / (case_counts + control_counts + 1) * ~np.isnan(aucs)
    common_effects = shrink_to_common_effect(np.nan_to_num(aucs - CHANCE_AUC), precisions)
    return np.where(precisions.any(axis=0), CHANCE_AUC + common_effects, np.nan)
