"""R's random permutations, and the assignment of subjects to folds."""

import threading

import numpy as np

from .compiler import kernel, subroutine

_BITS_PER_DRAW = 16
_STATE_WORDS = 624  # of the Mersenne Twister
# R's set.seed fills the state with steps 52 to 675 of the recurrence s -> 69069 s + 1, modulo 2^32.
# Step k of that recurrence is `_SEED_MULTIPLIERS[k - 1] * seed + _SEED_INCREMENTS[k - 1]`.
_DISCARDED_STEPS = 51
_SEED_MULTIPLIERS = np.cumprod(np.full(_DISCARDED_STEPS + _STATE_WORDS, 69069, np.uint32), dtype=np.uint32)
_SEED_INCREMENTS = np.cumsum(np.concatenate([[1], _SEED_MULTIPLIERS[:-1]]), dtype=np.uint32)


class _ThreadState(threading.local):
    """One reusable generator for each thread, because constructing one takes longer than all its draws."""

    def __init__(self) -> None:
        self.generator = np.random.MT19937(0)


_thread_state = _ThreadState()


def draw_r_random_bits(seed: int, draw_count: int) -> np.ndarray:
    """Return the leading 16 bits of each of R's first `draw_count` uniform draws after `set.seed(seed)`."""
    key = (_SEED_MULTIPLIERS * np.uint32(seed % 2**32) + _SEED_INCREMENTS)[_DISCARDED_STEPS:]
    generator = _thread_state.generator
    generator.state = {"bit_generator": "MT19937", "state": {"key": key.tolist(), "pos": _STATE_WORDS}}
    return (generator.random_raw(draw_count) >> (32 - _BITS_PER_DRAW)).astype(np.int64)


@subroutine
def _count_index_bits(size: int) -> int:
    """Return the number of bits that an index below `size` needs."""
    bit_count = 0
    while 1 << bit_count < size:
        bit_count += 1
    return bit_count


@kernel
def _permute_strata(draws: np.ndarray, offsets: np.ndarray, remaining: np.ndarray, out: np.ndarray) -> bool:
    """Fill `out` as R's `sample` does, by rejection sampling. Return False if `draws` runs out."""
    used_draws = 0
    for repeat in range(len(out)):
        for stratum in range(len(offsets) - 1):
            start = offsets[stratum]
            stop = offsets[stratum + 1]
            for index in range(stop - start):
                remaining[index] = start + index
            for remaining_count in range(stop - start, 0, -1):
                bit_count = _count_index_bits(remaining_count)
                chosen = remaining_count
                while chosen >= remaining_count:
                    chosen = 0
                    for _ in range(bit_count // _BITS_PER_DRAW + 1):
                        if used_draws == len(draws):
                            return False
                        chosen = chosen << _BITS_PER_DRAW | draws[used_draws]
                        used_draws += 1
                    chosen &= (1 << bit_count) - 1
                out[repeat, stop - remaining_count] = remaining[chosen]
                remaining[chosen] = remaining[remaining_count - 1]
    return True


def draw_r_permutations(seed: int, stratum_sizes: list[int], repeat_count: int) -> np.ndarray:
    """Return R's `sample()` of each stratum in turn after `set.seed(seed)`, for each repeat.

    The result has shape (repeat_count, sum(stratum_sizes)), and holds indices into the concatenated strata.
    """
    offsets = np.cumsum([0, *stratum_sizes])
    out = np.empty((repeat_count, offsets[-1]), np.int64)
    remaining = np.empty(offsets[-1], np.int64)
    draw_count = 2 * out.size
    while not _permute_strata(draw_r_random_bits(seed, draw_count), offsets, remaining, out):
        draw_count *= 2
    return out


@kernel
def _assign_folds(orders: np.ndarray, weights: np.ndarray, fold_weights: np.ndarray, out: np.ndarray) -> None:
    """Fill `out`. `fold_weights` (repeat, fold, class) accumulates the `weights` (subject, class)."""
    for repeat in range(len(orders)):
        for index in range(orders.shape[1]):
            subject = orders[repeat, index]
            best_fold = 0
            min_cost = np.inf
            for fold in range(fold_weights.shape[1]):
                cost = 0.0
                for class_code in range(weights.shape[1]):
                    cost += fold_weights[repeat, fold, class_code] * weights[subject, class_code]
                if cost < min_cost:
                    best_fold = fold
                    min_cost = cost
            for class_code in range(weights.shape[1]):
                fold_weights[repeat, best_fold, class_code] += weights[subject, class_code]
            out[repeat, subject] = best_fold


def assign_folds(orders: np.ndarray, class_counts: np.ndarray, fold_count: int) -> np.ndarray:
    """Return each subject's fold index, with shape (n_repeats, n_subjects).

    Subjects are taken in the order of each row of `orders` (n_repeats, n_subjects). Each goes to the first
    fold that holds the smallest fraction of its classes, by `class_counts` (n_subjects, n_classes). With one
    sample per subject this is round-robin within each class, as in R.
    """
    weights = np.ascontiguousarray(class_counts / np.maximum(class_counts.sum(axis=0), 1))
    fold_weights = np.zeros((len(orders), fold_count, weights.shape[1]))
    out = np.empty_like(orders)
    _assign_folds(orders, weights, fold_weights, out)
    return out
