"""Weighted counts of concordant pairs in O(n log n), by a Fenwick tree over the ranks of the scores."""

import numpy as np

from .compiler import kernel, subroutine
from .ranks import compute_average_ranks


@subroutine
def _sum_prefix(tree: np.ndarray, rank: int) -> float:
    """Return the total weight of the ranks up to and including `rank`."""
    total = 0.0
    while rank > 0:
        total += tree[rank]
        rank -= rank & -rank
    return total


@kernel
def _count_lower_ranks(
    keys: np.ndarray,
    strata: np.ndarray,
    ranks: np.ndarray,
    weights: np.ndarray,
    tree: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` (row, sample), for samples that are sorted by stratum and then by descending key."""
    for row in range(len(ranks)):
        stratum_start = 0
        start = 0
        while start < len(keys):
            # Samples with equal keys are not compared, so all are queried before any enters the tree.
            stop = start
            while stop < len(keys) and keys[stop] == keys[start] and strata[stop] == strata[start]:
                rank = ranks[row, stop]
                out[row, stop] = (_sum_prefix(tree, rank - 1) + _sum_prefix(tree, rank)) / 2
                stop += 1
            # At the end of a stratum, clear the nodes that it used. Otherwise add these samples.
            ends_stratum = stop == len(keys) or strata[stop] != strata[start]
            for sample in range(stratum_start if ends_stratum else start, stop):
                node = ranks[row, sample]
                while node < len(tree):
                    tree[node] = 0.0 if ends_stratum else tree[node] + weights[sample]
                    node += node & -node
            start = stop
            if ends_stratum:
                stratum_start = stop


def count_concordant_pairs(
    scores: np.ndarray, keys: np.ndarray, weights: np.ndarray, strata: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Compare each sample with the samples of its stratum that have a higher key.

    Args:
        scores: (n_rows, n_samples), without NaN.
        keys: (n_samples,).
        weights: (n_samples,): each sample's weight as the one with the higher key.
        strata: (n_samples,) integer codes.

    Returns:
        The weight of the compared samples that have a lower score, with ties counted as half, of shape
        (n_rows, n_samples); and the weight of all the compared samples, of shape (n_samples,).
    """
    order = np.lexsort((-keys, strata))
    # In the extra last row all scores tie, so it counts half of the compared weight.
    ranks = np.ones((len(scores) + 1, len(keys)), np.int64)
    ranks[:-1] = 2 * compute_average_ranks(scores[:, order])
    tree = np.zeros(2 * len(keys) + 1)
    sorted_counts = np.empty(ranks.shape)
    _count_lower_ranks(
        keys[order].astype(float),
        strata[order].astype(np.int64),
        ranks,
        weights[order].astype(float),
        tree,
        sorted_counts,
    )
    counts = np.empty(ranks.shape)
    counts[:, order] = sorted_counts
    return counts[:-1], 2 * counts[-1]
