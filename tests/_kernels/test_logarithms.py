import numpy as np
from numpy.testing import assert_allclose

from detectpanel_py._kernels.logarithms import compute_signed_log


def test_compute_signed_log_applies_the_offset(matrix):
    expected = np.where(matrix < 0, -1, 1) * np.log2(abs(matrix) + 0.5)
    assert_allclose(compute_signed_log(matrix, 0.5), expected, rtol=1e-15)


def test_compute_signed_log_is_decimal_on_a_transposed_array(matrix):
    expected = np.where(matrix < 0, -1, 1) * np.log10(abs(matrix) + 1)
    assert_allclose(compute_signed_log(matrix.T, decimal=True), expected.T, rtol=1e-15)
