"""Numbers that denote a missing value (sentinels), such as an age of 999 or -9."""

from collections.abc import Sequence

import numpy as np

NO_LIMITS = (-1e18, 1e18)  # beyond every candidate
# R's integer NA, and the integer limits that databases write for NULL. No measurement has these values.
_INTEGER_LIMITS = np.array([-(2.0**63), -(2.0**31), 1 - 2.0**31, 2.0**31 - 1, 2.0**63])
_REPEATED_DIGITS = [int(digit * length) for digit in "789" for length in range(2, 10)]
_SIGNED_CODES = [*_REPEATED_DIGITS, 997, 998, 9997, 9998, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
_NEGATIVE_CODES = [-1, -7, -8, -9, -66, -95, -96, -97, -98, -666, -6666]
# Whether one of these is a sentinel or a measurement depends on the other values of its column.
_CANDIDATES = np.sort([9, *_SIGNED_CODES, *np.negative(_SIGNED_CODES), *_NEGATIVE_CODES])
_MIN_GAP = 4  # so that 9 is a sentinel beside the grades 1 to 4, and a value beside Gleason scores of 6 and 7
_MIN_POSITIVE_TIME_SENTINEL = 77  # 9 years can be far beyond the other times and still be correct.
_MAX_NEGATIVE_TIME_SENTINEL = -7  # A time of -1 is more likely a date error than a sentinel.
_MIN_SPIKE_VALUE = 999
_MIN_SPIKE_COUNT = 4


def _is_candidate(values: np.ndarray) -> np.ndarray:
    indices = np.minimum(_CANDIDATES.searchsorted(values), len(_CANDIDATES) - 1)
    return _CANDIDATES[indices] == values


def _is_integer_limit(values: np.ndarray) -> np.ndarray:
    return (values[:, None] == _INTEGER_LIMITS).any(axis=1)


def fit_sentinel_limits(values: np.ndarray) -> list[float]:
    """Return the largest negative and the smallest positive candidate that are sentinels in this column.

    A candidate is a sentinel if its distance from the other values exceeds their range, or if it is negative
    and they are not. The limits are candidates themselves, so they reveal no sample's value.
    """
    measurements = values[np.isfinite(values) & ~_is_candidate(values) & ~_is_integer_limit(values)]
    if len(measurements) == 0 or measurements.min() == measurements.max():
        return list(NO_LIMITS)
    minimum = measurements.min()
    maximum = measurements.max()
    gap = max(maximum - minimum, abs(maximum) / 2, abs(minimum) / 2, _MIN_GAP)
    if minimum < 0:
        min_plausible = minimum - gap
    elif minimum == 0 and (measurements % 1 == 0).all():
        min_plausible = -1  # It may continue an integer scale, as in -1, 0 and 1.
    else:
        min_plausible = 0
    max_plausible = max(maximum + gap, 0)
    lower_limit = _CANDIDATES[min_plausible > _CANDIDATES].max(initial=NO_LIMITS[0])
    upper_limit = _CANDIDATES[max_plausible < _CANDIDATES].min(initial=NO_LIMITS[1])
    return [float(lower_limit), float(upper_limit)]


def mask_sentinels(values: np.ndarray, limits: Sequence[float] | None = None) -> np.ndarray:
    """Return a copy with NaN for each sentinel. By default, `limits` are fitted on `values` themselves."""
    lower_limit, upper_limit = fit_sentinel_limits(values) if limits is None else limits
    is_sentinel = _is_candidate(values) & ((values <= lower_limit) | (values >= upper_limit))
    return np.where(is_sentinel | _is_integer_limit(values), np.nan, values)


def list_sentinel_codes(limits: Sequence[float]) -> list[float]:
    """Return every value that `mask_sentinels` replaces under `limits`, sorted."""
    values = np.union1d(_CANDIDATES, _INTEGER_LIMITS)
    return values[np.isnan(mask_sentinels(values, limits))].tolist()


def mask_time_sentinels(times: np.ndarray) -> np.ndarray:
    """Return a copy of follow-up times with NaN for each sentinel."""
    _, upper_limit = fit_sentinel_limits(times)
    times = mask_sentinels(
        times, [_MAX_NEGATIVE_TIME_SENTINEL, max(upper_limit, _MIN_POSITIVE_TIME_SENTINEL)]
    )
    # 999 days is within a usual follow-up, so only its frequency shows that it is a sentinel.
    for candidate in np.intersect1d(_CANDIDATES[_CANDIDATES >= _MIN_SPIKE_VALUE], times):
        is_candidate = times == candidate
        neighbours = times[(np.abs(times - candidate) < 0.1 * candidate) & ~is_candidate]
        _, neighbour_frequencies = np.unique(neighbours, return_counts=True)
        if is_candidate.sum() >= max(_MIN_SPIKE_COUNT, 2 * neighbour_frequencies.max(initial=0) + 1):
            times[is_candidate] = np.nan
    return times
