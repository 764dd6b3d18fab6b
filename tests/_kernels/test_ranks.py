import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from detectpanel_py._kernels.ranks import compute_average_ranks, compute_row_aucs, sort_rows
from tests._kernels.reference import compute_pairwise_auc


def sort_each_row(indptr, values):
    return np.concatenate([np.sort(row) for row in np.split(values, indptr)])


def test_sort_rows_sorts_ragged_rows(matrix, rng):
    values = matrix.ravel()
    indptr = np.sort([0, len(values), *rng.integers(0, len(values), 12)])
    sorted_values, source_indices = sort_rows(indptr, values)
    assert_array_equal(sorted_values, sort_each_row(indptr, values))
    assert_array_equal(values[source_indices], sorted_values)
    assert_array_equal(sort_each_row(indptr, source_indices), np.arange(len(values)))


def test_sort_rows_sorts_long_rows_that_differ_only_in_the_last_bits(rng):
    values = 1 + rng.integers(0, 4, 3000) * np.finfo(float).eps
    values[rng.random(3000) < 0.1] = np.nan
    indptr = np.array([0, 5, 5, 3000])
    sorted_values, source_indices = sort_rows(indptr, values)
    assert_array_equal(sorted_values, sort_each_row(indptr, values))
    assert_array_equal(values[source_indices], sorted_values)


def test_compute_average_ranks_matches_scipy(matrix):
    assert_array_equal(compute_average_ranks(matrix), stats.rankdata(matrix, axis=1, nan_policy="omit"))


def test_compute_row_aucs_matches_pairwise_comparison(matrix, rng):
    y = rng.integers(0, 2, matrix.shape[1])
    expected = [compute_pairwise_auc(row, y) for row in matrix]
    assert_allclose(compute_row_aucs(matrix, y), expected, atol=1e-15)
