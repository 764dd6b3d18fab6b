"""Nearest-neighbour lists of samples, and the connected components of a graph of samples.

A neighbour list is a pair of (n_samples, n_neighbours) arrays, `neighbours` and `distances`, in which each
row is sorted by ascending distance.
"""

import numpy as np

from .compiler import kernel, subroutine


@subroutine
def _insert_neighbour(
    neighbours: np.ndarray, distances: np.ndarray, sample: int, neighbour: int, distance: float
) -> None:
    """Insert `neighbour` into the row of `sample`, and drop the farthest. Do nothing if it is listed."""
    rank = neighbours.shape[1] - 1
    match_count = 0
    for index in range(rank + 1):
        match_count += neighbours[sample, index] == neighbour
    if match_count:
        return
    while rank > 0 and distances[sample, rank - 1] > distance:
        neighbours[sample, rank] = neighbours[sample, rank - 1]
        distances[sample, rank] = distances[sample, rank - 1]
        rank -= 1
    neighbours[sample, rank] = neighbour
    distances[sample, rank] = distance


@kernel
def update_neighbours(
    correlation: np.ndarray, samples: np.ndarray, neighbours: np.ndarray, distances: np.ndarray
) -> None:
    """Update a neighbour list in place from the `correlation` (n, n) among `samples` (n,).

    The distance is 1 minus the correlation.
    """
    for row in range(len(samples)):
        sample = samples[row]
        max_distance = distances[sample, -1]
        for column in range(len(samples)):
            distance = 1.0 - correlation[row, column]
            if distance < max_distance and row != column:
                _insert_neighbour(neighbours, distances, sample, samples[column], distance)
                max_distance = distances[sample, -1]


@kernel
def merge_neighbours(
    new_neighbours: np.ndarray, new_distances: np.ndarray, neighbours: np.ndarray, distances: np.ndarray
) -> None:
    """Merge the first neighbour list into the second, in place. Both have the same shape."""
    for sample in range(len(neighbours)):
        for rank in range(neighbours.shape[1]):
            distance = new_distances[sample, rank]
            if distance < distances[sample, -1]:
                _insert_neighbour(neighbours, distances, sample, new_neighbours[sample, rank], distance)


@subroutine
def _find_root(parents: np.ndarray, node: int) -> int:
    """Return the root of `node`, and halve the path to it."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def label_components(sources: np.ndarray, targets: np.ndarray, labels: np.ndarray) -> None:
    """Label each sample with the lowest index in its connected component, by union-find.

    `sources` and `targets` (n_edges,) are the edges' ends. `labels` must be `np.arange(n_samples)`, and is
    overwritten.
    """
    for edge in range(len(sources)):
        source_root = _find_root(labels, sources[edge])
        target_root = _find_root(labels, targets[edge])
        labels[max(source_root, target_root)] = min(source_root, target_root)
    for sample in range(len(labels)):
        labels[sample] = labels[labels[sample]]
