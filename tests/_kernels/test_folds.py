import numpy as np
from numpy.testing import assert_array_equal

from detectpanel_py._kernels.folds import assign_folds, draw_r_permutations


def test_draw_r_permutations_matches_r():
    r_result = [3, 10, 2, 8, 6, 9, 1, 7, 5, 4]  # set.seed(123); sample(10)
    assert (draw_r_permutations(123, [10], 1)[0] + 1).tolist() == r_result


def test_draw_r_permutations_permutes_within_strata_whatever_the_repeat_count(rng):
    stratum_sizes = [*rng.integers(0, 40, 2).tolist(), 3]
    seed = int(rng.integers(-(2**31) + 1, 2**31))
    strata = np.repeat([0, 1, 2], stratum_sizes)
    permutations = draw_r_permutations(seed, stratum_sizes, 4)
    assert (np.sort(permutations) == np.arange(len(strata))).all()
    assert (strata[permutations] == strata).all()
    assert_array_equal(draw_r_permutations(seed, stratum_sizes, 1), permutations[:1])


def test_assign_folds_is_round_robin_for_single_samples(rng):
    class_sizes = rng.integers(7, 400, 2)
    fold_count = int(rng.integers(2, 8))
    orders = draw_r_permutations(1, class_sizes.tolist(), 1)
    class_counts = np.repeat(np.eye(2, dtype=int), class_sizes, axis=0)
    folds = assign_folds(orders, class_counts, fold_count)
    expected = np.concatenate([np.arange(size) % fold_count for size in class_sizes])
    assert_array_equal(folds[0, orders[0]], expected)
