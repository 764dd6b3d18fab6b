"""Statistics of every feature within many sets of samples, from one sort of each feature.

Each set occupies one lane of a 0/1 membership array. A sample outside a set has no effect on that set's
statistics: sums give it a weight of zero, and order statistics skip it. A *sorted* block comes from
`sort_features`. Missing values are excluded from every statistic.
"""

import math

import numpy as np

from .compensated_sum import add_compensated, divide_compensated
from .compiler import kernel, subroutine
from .csr import CSRMatrix
from .ranks import sort_rows
from .simd import LANE_COUNT, Vector, allocate_vectors, any_lane, broadcast, load, muladd, store, where

_MAX_EXACT_INTEGER = 2.0**31  # Four million integers up to this have a sum that is exact in a double.
_MIN_AUC_SAMPLES = 4.0


def sort_features(block: CSRMatrix) -> CSRMatrix:
    """Return the same matrix with each feature's stored values in ascending order, and NaN last."""
    sorted_values, source_indices = sort_rows(block.indptr, block.data)
    return CSRMatrix(block.indptr, block.indices.take(source_indices), sorted_values)


class SampleSets:
    """Up to `LANE_COUNT` sets of samples, from `masks` of shape (n_sets, n_samples).

    Attributes:
        set_count: The number of lanes in use.
        membership: (n_samples, LANE_COUNT): 1 where the sample is in the lane's set, and otherwise 0.
        sizes: (LANE_COUNT,): the number of samples in each set.
    """

    def __init__(self, masks: np.ndarray) -> None:
        self.set_count = len(masks)
        self.membership = allocate_vectors(masks.shape[1])
        self.membership[:] = 0
        self.membership[:, : len(masks)] = masks.T
        self.sizes = self.membership.sum(axis=0)

    def unpack_lanes(self, vectors: np.ndarray) -> np.ndarray:
        """Return the lanes in use of `vectors` (n_features, LANE_COUNT), with shape (n_sets, n_features)."""
        return vectors.T[: self.set_count].copy()


def _allocate_output(block: CSRMatrix) -> np.ndarray:
    """Return an uninitialised vector for each feature of `block`."""
    return allocate_vectors(len(block.indptr) - 1)


@subroutine
def _load_membership(block: CSRMatrix, membership: np.ndarray, entry: int) -> Vector:
    """Return 1 in the lanes whose set contains the sample of a stored entry, and 0 in the others."""
    return load(membership, block.indices[np.uintp(entry)])


@subroutine
def _count_members(block: CSRMatrix, membership: np.ndarray, start: int, stop: int) -> Vector:
    """Return the number of each set's samples among the stored entries from `start` up to `stop`."""
    count = broadcast(0.0)
    for entry in range(start, stop):
        count += _load_membership(block, membership, entry)
    return count


@subroutine
def _locate_entries(sorted_block: CSRMatrix, row: int) -> tuple[int, int, int]:
    """Return where a feature's entries start, where its missing values start, and where both end."""
    start = sorted_block.indptr[row]
    missing_start = sorted_block.indptr[row + 1]
    while missing_start > start and math.isnan(sorted_block.data[missing_start - 1]):
        missing_start -= 1
    return start, missing_start, sorted_block.indptr[row + 1]


@subroutine
def _find_lower_bound(sorted_block: CSRMatrix, start: int, stop: int, min_value: float) -> int:
    """Return the first entry from `start` whose value is at least `min_value`, or else `stop`."""
    while start < stop and sorted_block.data[np.uintp(start)] < min_value:
        start += 1
    return start


@kernel
def _compute_means(block: CSRMatrix, membership: np.ndarray, sizes: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        total = broadcast(0.0)
        error = broadcast(0.0)
        observed_count = load(sizes, 0)
        start = block.indptr[row]
        stop = block.indptr[row + 1]
        while start < stop:  # Leading counts have an exact sum, and need no compensation.
            value = block.data[np.uintp(start)]
            if not value == np.floor(min(value, _MAX_EXACT_INTEGER)) > 0:
                break
            total += _load_membership(block, membership, start) * value
            start += 1
        for entry in range(start, stop):
            is_member = _load_membership(block, membership, entry)
            value = block.data[np.uintp(entry)]
            if math.isnan(value):
                observed_count -= is_member
            else:
                total, error = add_compensated(total, error, is_member * value)
        store(out, row, divide_compensated(total, error, observed_count))


def compute_means(block: CSRMatrix, sets: SampleSets) -> np.ndarray:
    """Return the compensated means, with shape (n_sets, n_features)."""
    out = _allocate_output(block)
    _compute_means(block, sets.membership, sets.sizes, out)
    return sets.unpack_lanes(out)


@kernel
def _count_detected(
    block: CSRMatrix, membership: np.ndarray, sizes: np.ndarray, threshold: float, out: np.ndarray
) -> None:
    # Start from the count if every value were zero, and correct it for each stored value.
    is_zero_detected = 1.0 if threshold <= 0 else 0.0
    for row in range(len(out)):
        count = load(sizes, 0) * is_zero_detected
        for entry in range(block.indptr[row], block.indptr[row + 1]):
            is_detected = block.data[np.uintp(entry)] >= threshold
            count += _load_membership(block, membership, entry) * (is_detected - is_zero_detected)
        store(out, row, count)


def count_detected(block: CSRMatrix, sets: SampleSets, threshold: float) -> np.ndarray:
    """Return the number of values at or above `threshold`, with shape (n_sets, n_features)."""
    out = _allocate_output(block)
    _count_detected(block, sets.membership, sets.sizes, float(threshold), out)
    return sets.unpack_lanes(out)


@kernel
def _compute_medians(
    sorted_block: CSRMatrix, membership: np.ndarray, sizes: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(out)):
        start, missing_start, stop = _locate_entries(sorted_block, row)
        observed_count = load(sizes, 0) - _count_members(sorted_block, membership, missing_start, stop)
        zero_count = observed_count - _count_members(sorted_block, membership, start, missing_start)
        positive_start = _find_lower_bound(sorted_block, start, missing_start, 0.0)
        # The lower middle value is the last with fewer than half of the set before it. The upper middle
        # value is the last with at most half.
        half_count = observed_count * 0.5
        preceding_count = broadcast(0.0)
        lower = broadcast(np.nan)
        upper = broadcast(np.nan)
        for entry in range(start, missing_start + 1):
            if entry == positive_start:  # The zeros, which are not stored, sort here.
                lower = where(preceding_count < half_count, 0.0, lower)
                upper = where(preceding_count <= half_count, 0.0, upper)
                preceding_count += zero_count
            if entry < missing_start:
                value = sorted_block.data[np.uintp(entry)]
                lower = where(preceding_count < half_count, value, lower)
                upper = where(preceding_count <= half_count, value, upper)
                preceding_count += _load_membership(sorted_block, membership, entry)
        store(out, row, (lower + upper) / 2.0)


def compute_medians(sorted_block: CSRMatrix, sets: SampleSets) -> np.ndarray:
    """Return the medians, with shape (n_sets, n_features)."""
    out = _allocate_output(sorted_block)
    _compute_medians(sorted_block, sets.membership, sets.sizes, out)
    return sets.unpack_lanes(out)


@subroutine
def _compute_sorted_mad(values: np.ndarray, start: int, count: int) -> float:
    """Return the median absolute deviation of `count` sorted values from `start`.

    The half of the values nearest to the median is a contiguous window, which a branch-free binary search
    finds. The element before and the element after the values may be overwritten.
    """
    median = (values[np.uintp(start + ((count - 1) >> 1))] + values[np.uintp(start + (count >> 1))]) / 2
    window_size = (count + 1) >> 1
    window_start = start
    window_count = count - window_size + 1
    while window_count > 1:
        half = window_count >> 1
        probe = window_start + half - 1
        is_too_low = median - values[np.uintp(probe)] > values[np.uintp(probe + window_size)] - median
        window_start += half * is_too_low
        window_count -= half
    window_stop = window_start + window_size
    max_inside = max(
        abs(median - values[np.uintp(window_start)]), abs(values[np.uintp(window_stop - 1)] - median)
    )
    if count & 1:
        return max_inside
    values[np.uintp(start - 1)] = -np.inf
    values[np.uintp(start + count)] = np.inf
    min_outside = min(
        abs(median - values[np.uintp(window_start - 1)]), abs(values[np.uintp(window_stop)] - median)
    )
    return (max_inside + min_outside) / 2


@kernel
def _compute_mads(
    sorted_block: CSRMatrix,
    sample_bitmasks: np.ndarray,
    sizes: np.ndarray,
    buffers: tuple[np.ndarray, ...],
    out: np.ndarray,
) -> None:
    """Fill `out` (feature, set). Bit k of a sample's bitmask is set if the sample is in set k."""
    row_bitmasks, row_values, set_values = buffers
    # A set's stored values are written from here. Its negative values then move down past its zeros.
    middle = len(set_values) // 2
    for row in range(len(out)):
        start, missing_start, stop = _locate_entries(sorted_block, row)
        has_negatives = start < missing_start and sorted_block.data[start] < 0
        stored_count = 0  # of the samples that are in any set
        for entry in range(start, missing_start):
            bitmask = sample_bitmasks[np.uint32(sorted_block.indices[np.uintp(entry)])]
            value = sorted_block.data[np.uintp(entry)]
            row_bitmasks[np.uintp(stored_count)] = bitmask
            row_values[np.uintp(stored_count)] = value
            stored_count += bitmask != 0
        for lane in range(len(sizes)):
            observed_count = sizes[lane]
            for entry in range(missing_start, stop):
                observed_count -= sample_bitmasks[sorted_block.indices[entry]] >> lane & 1
            if observed_count < 2:
                out[row, lane] = np.nan
                continue
            if 2 * stored_count < observed_count - 1:  # Most of the values are zero.
                out[row, lane] = 0.0
                continue
            set_stop = middle
            for index in range(stored_count):
                set_values[np.uintp(set_stop)] = row_values[index]
                set_stop += row_bitmasks[index] >> lane & 1
            set_start = set_stop - observed_count
            negative_count = 0
            while (
                has_negatives
                and middle + negative_count < set_stop
                and set_values[middle + negative_count] < 0
            ):
                set_values[set_start + negative_count] = set_values[middle + negative_count]
                negative_count += 1
            for index in range(set_start + negative_count, middle + negative_count):
                set_values[np.uintp(index)] = 0.0
            out[row, lane] = _compute_sorted_mad(set_values, set_start, observed_count)


def compute_mads(sorted_block: CSRMatrix, sets: SampleSets) -> np.ndarray:
    """Return the unscaled median absolute deviations, with shape (n_sets, n_features).

    The result is NaN where a set has fewer than two values.
    """
    sample_bitmasks = (sets.membership @ 2.0 ** np.arange(LANE_COUNT)).astype(np.int64)
    buffer_size = len(sample_bitmasks) + 2  # To avoid branches, the kernel writes past the values it keeps.
    buffers = np.empty(buffer_size, np.int64), np.empty(buffer_size), np.empty(2 * buffer_size)
    out = _allocate_output(sorted_block)
    _compute_mads(sorted_block, sample_bitmasks, sets.sizes[: sets.set_count].astype(np.int64), buffers, out)
    return sets.unpack_lanes(out)


@kernel
def _compute_aucs(
    sorted_block: CSRMatrix,
    implicit_value: float,
    memberships: tuple[np.ndarray, np.ndarray],
    sizes: tuple[np.ndarray, np.ndarray],
    out: np.ndarray,
) -> None:
    controls, cases = memberships
    above_implicit_value = np.nextafter(implicit_value, np.inf)
    for row in range(len(out)):
        start, missing_start, stop = _locate_entries(sorted_block, row)
        control_count = load(sizes[0], 0) - _count_members(sorted_block, controls, missing_start, stop)
        case_count = load(sizes[1], 0) - _count_members(sorted_block, cases, missing_start, stop)

        # Pairs of two stored values. The case is higher in a concordant pair, and lower in a discordant one.
        concordant = broadcast(0.0)
        discordant = broadcast(0.0)
        stored_controls = broadcast(0.0)
        stored_cases = broadcast(0.0)
        lower_controls = broadcast(0.0)
        lower_cases = broadcast(0.0)
        previous = np.nan
        for entry in range(start, missing_start):
            is_control = _load_membership(sorted_block, controls, entry)
            is_case = _load_membership(sorted_block, cases, entry)
            value = sorted_block.data[np.uintp(entry)]
            is_tied = broadcast(value) == previous
            previous = value
            lower_controls = where(is_tied, lower_controls, stored_controls)
            lower_cases = where(is_tied, lower_cases, stored_cases)
            concordant = muladd(is_case, lower_controls, concordant)
            discordant = muladd(is_control, lower_cases, discordant)
            stored_controls += is_control
            stored_cases += is_case

        # Pairs of one stored value and one implicit value.
        implicit_controls = control_count - stored_controls
        implicit_cases = case_count - stored_cases
        if any_lane(implicit_controls + implicit_cases > 0.0):
            tie_start = _find_lower_bound(sorted_block, start, missing_start, implicit_value)
            tie_stop = _find_lower_bound(sorted_block, tie_start, missing_start, above_implicit_value)
            lower_controls = _count_members(sorted_block, controls, start, tie_start)
            lower_cases = _count_members(sorted_block, cases, start, tie_start)
            tied_cases = _count_members(sorted_block, cases, tie_start, tie_stop)
            tied_controls = _count_members(sorted_block, controls, tie_start, tie_stop)
            higher_cases = stored_cases - lower_cases - tied_cases
            higher_controls = stored_controls - lower_controls - tied_controls
            concordant += implicit_controls * higher_cases + implicit_cases * lower_controls
            discordant += implicit_cases * higher_controls + implicit_controls * lower_cases

        pair_count = control_count * case_count
        is_defined = (control_count + case_count >= _MIN_AUC_SAMPLES) & (concordant + discordant > 0.0)
        store(out, row, where(is_defined, (pair_count + concordant - discordant) * 0.5 / pair_count, np.nan))


def compute_aucs(
    sorted_block: CSRMatrix, implicit_value: float, controls: SampleSets, cases: SampleSets
) -> np.ndarray:
    """Return the AUC of each set's `cases` against its `controls`, with shape (n_sets, n_features).

    A value that is not stored equals `implicit_value`, which is what a transform maps zero to. As in R, the
    AUC is NaN for a constant feature, and for fewer than four values.
    """
    memberships = controls.membership, cases.membership
    sizes = controls.sizes, cases.sizes
    out = _allocate_output(sorted_block)
    _compute_aucs(sorted_block, float(implicit_value), memberships, sizes, out)
    return controls.unpack_lanes(out)
