"""Operations on groupings: arrays with an integer code for each sample."""

import numpy as np

from .._kernels.neighbours import label_components


def find_first_indices(codes: np.ndarray) -> np.ndarray:
    """Return for each sample the index of the first sample with the same code."""
    _, first_indices, group_indices = np.unique(codes, return_index=True, return_inverse=True)
    return first_indices[group_indices]


def find_components(sample_count: int, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the connected components of the edges (`sources`, `targets`), coded in order of appearance."""
    roots = np.arange(sample_count)
    label_components(np.array(sources, np.int64), np.array(targets, np.int64), roots)
    is_root = roots == np.arange(sample_count)
    return (np.cumsum(is_root) - 1)[roots]


def merge_groupings(*groupings: np.ndarray) -> np.ndarray:
    """Return the finest grouping that splits no group of any of `groupings`."""
    sample_count = len(groupings[0])
    sources = np.tile(np.arange(sample_count), len(groupings))
    targets = np.concatenate([find_first_indices(codes) for codes in groupings])
    return find_components(sample_count, sources, targets)


def count_groups(codes: np.ndarray) -> int:
    """Return the number of groups, for consecutive codes from 0."""
    return int(codes.max()) + 1
