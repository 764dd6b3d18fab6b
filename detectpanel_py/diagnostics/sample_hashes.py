"""Truncated hashes, by which a model file recognises samples without holding their ids or values."""

import hashlib
from dataclasses import dataclass

import numpy as np

from ..records import Record, stored_as
from .tied_values import estimate_match_probabilities, select_improbable_matches

# Fewer bits than a measurement holds, so many sets of values share each hash and none can be recovered.
_BITS_PER_VALUE = 6
_MAX_BITS = 48


def _count_bits(feature_count: int) -> int:
    return min(_BITS_PER_VALUE * feature_count, _MAX_BITS)


def _format_values(values: np.ndarray) -> np.ndarray:
    """Return the values as text, rounded so that most survive being written to a file."""
    rounded = np.where(np.abs(values) >= 1, values.round(2), values)
    return np.char.mod("%.4g", np.nan_to_num(rounded) + 0.0)  # Adding zero turns -0.0 into 0.0.


def compute_digests(values: np.ndarray) -> list[int]:
    """Return a truncated hash of each sample of features x samples."""
    modulus = 2 ** _count_bits(len(values))
    texts = (" ".join(sample) for sample in _format_values(values).T)
    return [int.from_bytes(hashlib.sha256(text.encode()).digest()) % modulus for text in texts]


def _flag_mostly_detected(values: np.ndarray) -> np.ndarray:
    """Return a mask of the samples in which most features are neither zero nor missing."""
    return 2 * np.count_nonzero(np.nan_to_num(values), axis=0) > len(values)


@stored_as("Marks")
@dataclass(repr=False, eq=False)
class SampleHashes(Record):
    """A summary of some samples' untransformed values.

    Attributes:
        features: The ids of the features that are hashed.
        digests: The samples' hashes in hexadecimal. They are sorted, so that they reveal no sample order.
        means: Each feature's mean.
        sds: Each feature's SD, with missing values replaced by the mean.
    """

    features: list[str]
    digests: list[str]
    means: list[float]
    sds: list[float]

    @classmethod
    def from_values(cls, features: list[str], values: np.ndarray) -> "SampleHashes":
        """Return the hashes of features x samples."""
        is_observed = ~np.isnan(values)
        means = np.nansum(values, axis=1) / np.maximum(is_observed.sum(axis=1), 1)
        sds = np.where(is_observed, values, means[:, None]).std(axis=1, ddof=1)
        digests = {f"{digest:x}" for digest in compute_digests(values[:, _flag_mostly_detected(values)])}
        return cls(list(features), sorted(digests), means.tolist(), sds.tolist())

    def find_matches(self, values: np.ndarray) -> np.ndarray:
        """Return a mask of the samples that have a stored hash, without those that chance explains."""
        digests = np.array(compute_digests(values), np.int64)
        is_match = np.isin(digests, [int(digest, 16) for digest in self.digests])
        tie_probabilities = estimate_match_probabilities(_format_values(values).astype(float))
        collision_probability = 2.0 ** -_count_bits(len(self.features))
        probabilities = len(self.digests) * (tie_probabilities + collision_probability)
        probabilities[~_flag_mostly_detected(values)] = 1
        # Samples with equal values match together, so they count once.
        _, first_indices, digest_indices = np.unique(digests, return_index=True, return_inverse=True)
        is_selected = select_improbable_matches(is_match[first_indices], probabilities[first_indices])
        return is_selected[digest_indices]
