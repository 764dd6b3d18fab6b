"""The probability that different samples have equal values, estimated from a cohort's own ties."""

import numpy as np

MAX_P_VALUE = 1e-3  # of each test that can declare samples to be repeats
# Features are correlated, so a match in one makes a match in the next up to this much more probable.
_DEPENDENCE_FACTOR = 3.0
_PROBABILITY_LIMITS = (1e-6, 1e-4, 2e-2)
# A value is a point mass if it is this many times as frequent as the median value, and this common.
_MIN_POINT_MASS_RATIO = 4
_MIN_POINT_MASS_FRACTION = 0.05
# The most frequent value is a point mass from this count and fraction on.
_MIN_MODE_COUNT = 3
_MIN_MODE_FRACTION = 0.1


def find_informative_values(values: np.ndarray) -> np.ndarray:
    """Return a mask, for features x samples, of the values that can distinguish one sample from another.

    It excludes missing values and point masses, such as zero or a detection limit. Samples of low
    concentration hold those in many features at once, so agreement in them is no evidence.
    """
    is_informative = ~np.isnan(values)
    for row, mask in zip(values, is_informative, strict=True):
        if not mask.any():
            continue
        _, value_indices, counts = np.unique(row[mask], return_inverse=True, return_counts=True)
        min_count = max(_MIN_POINT_MASS_RATIO * np.median(counts), _MIN_POINT_MASS_FRACTION * len(row))
        is_point_mass = counts >= min_count
        is_point_mass[counts.argmax()] |= counts.max() >= max(_MIN_MODE_COUNT, _MIN_MODE_FRACTION * len(row))
        mask[mask] = ~is_point_mass[value_indices]
    return is_informative


def estimate_tie_probabilities(row: np.ndarray) -> np.ndarray:
    """Return, for each of one feature's values, the probability that another sample has that value."""
    _, value_indices, counts = np.unique(row, return_inverse=True, return_counts=True)
    frequencies = (counts[value_indices] - 1) / len(row)
    # A value that occurs once gets the feature's mean rate of ties, and at least that of one tie.
    return np.maximum(frequencies, max(frequencies.mean(), 1 / len(row) ** 2))


def estimate_match_probabilities(values: np.ndarray) -> np.ndarray:
    """Return, for each sample, the probability that one other sample equals it in every feature."""
    probabilities = np.ones(values.shape[1])
    is_informative = find_informative_values(values)
    for row, mask in zip(values, is_informative, strict=True):
        if mask.any():
            probabilities[mask] *= np.minimum(_DEPENDENCE_FACTOR * estimate_tie_probabilities(row[mask]), 1)
    return np.where(is_informative.any(axis=0), probabilities / _DEPENDENCE_FACTOR, 1)


def compute_poisson_tail(count: int, expected_count: float) -> float:
    """Return the probability of at least `count` events, under a Poisson distribution."""
    from scipy.special import gammainc

    return float(gammainc(count, expected_count)) if count else 1.0


def select_improbable_matches(is_match: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Return `is_match` without the matches that chance explains.

    Args:
        is_match: Whether each sample has a match.
        probabilities: Each sample's probability of a match by chance.
    """
    is_selected = np.zeros(len(is_match), bool)
    for limit in _PROBABILITY_LIMITS:
        is_tested = probabilities <= limit
        match_count = int(is_match[is_tested].sum())
        expected_count = probabilities[is_tested].sum()
        # Matches that an earlier limit selected are no evidence for the less improbable ones.
        has_excess = match_count - is_selected.sum() > 2 * expected_count
        if has_excess and compute_poisson_tail(match_count, expected_count) < MAX_P_VALUE:
            is_selected = is_match & is_tested
    return is_selected
