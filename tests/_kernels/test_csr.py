import math

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from detectpanel_py._kernels import csr


def test_stack_rows_keeps_the_values(matrix):
    feature_count, sample_count = matrix.shape
    stacked = csr.stack_rows([csr.from_dense(block) for block in (matrix[:5], matrix[5:5], matrix[5:])])
    assert_array_equal(csr.to_dense(stacked, sample_count, np.arange(feature_count)), matrix)


def test_slice_rows_keeps_the_values(matrix):
    block = csr.from_dense(matrix).slice_rows(3, 9)
    assert_array_equal(csr.to_dense(block, matrix.shape[1], np.arange(6)), matrix[3:9])


def test_take_submatrix_follows_the_order_of_the_indices(matrix, rng):
    feature_count, sample_count = matrix.shape
    rows = rng.permutation(feature_count)[:9]
    samples = rng.permutation(sample_count)[: sample_count // 2 + 1]
    submatrix = csr.take_submatrix(csr.from_dense(matrix), sample_count, rows, samples)
    assert_array_equal(csr.to_dense(submatrix, len(samples), np.arange(9)), matrix[rows][:, samples])


def test_compute_totals_matches_numpy(matrix):
    totals = csr.compute_totals(csr.from_dense(matrix), matrix.shape[1])
    zero_filled = np.nan_to_num(matrix)
    assert totals.library_size.tolist() == [math.fsum(column) for column in zero_filled.T]
    assert_array_equal(totals.minimum, zero_filled.min(axis=0, initial=0))
    assert_array_equal(totals.maximum, zero_filled.max(axis=0, initial=0))
    assert_array_equal(totals.fractional_count, (zero_filled % 1 != 0).sum(axis=0))
    assert_array_equal(totals.missing_count, np.isnan(matrix).sum(axis=0))
    assert_array_equal(totals.feature_missing_count, np.isnan(matrix).sum(axis=1))
    assert_allclose(totals.feature_sum, zero_filled.sum(axis=1), rtol=1e-11)
