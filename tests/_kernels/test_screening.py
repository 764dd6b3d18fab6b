import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from detectpanel_py._kernels import screening
from detectpanel_py._kernels.compensated_sum import MEAN, summarise_rows
from detectpanel_py._kernels.csr import from_dense
from detectpanel_py._kernels.screening import SampleSets
from detectpanel_py._kernels.simd import LANE_COUNT
from tests._kernels.reference import compute_pairwise_auc

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, on rows with no value.


@pytest.fixture
def masks(rng, matrix):
    """Up to `LANE_COUNT` non-empty sets of samples."""
    set_count = rng.integers(1, LANE_COUNT + 1)
    masks = rng.random((set_count, matrix.shape[1])) < rng.uniform(0.3, 1)
    masks[:, 0] |= ~masks.any(axis=1)
    return masks


@pytest.fixture
def sorted_block(matrix):
    return screening.sort_features(from_dense(matrix))


def test_compute_means_matches_the_dense_compensated_mean(matrix, masks):
    expected = [summarise_rows(matrix[:, mask])[MEAN] for mask in masks]
    assert_array_equal(screening.compute_means(from_dense(matrix), SampleSets(masks)), expected)


def test_count_detected_matches_numpy(matrix, masks):
    block = from_dense(matrix)
    for threshold in (-np.inf, -1, 0, 2):
        expected = [(matrix[:, mask] >= threshold).sum(axis=1) for mask in masks]
        assert_array_equal(screening.count_detected(block, SampleSets(masks), threshold), expected)


def test_compute_medians_matches_numpy(matrix, sorted_block, masks):
    expected = [np.nanmedian(matrix[:, mask], axis=1) for mask in masks]
    assert_array_equal(screening.compute_medians(sorted_block, SampleSets(masks)), expected)


def test_compute_mads_matches_numpy(matrix, sorted_block, masks):
    for mask, mads in zip(masks, screening.compute_mads(sorted_block, SampleSets(masks)), strict=True):
        values = matrix[:, mask]
        deviations = np.abs(values - np.nanmedian(values, axis=1, keepdims=True))
        has_two_values = (~np.isnan(values)).sum(axis=1) >= 2
        assert_array_equal(mads, np.where(has_two_values, np.nanmedian(deviations, axis=1), np.nan))


@pytest.mark.parametrize("implicit_value", [0.0, 2.0, -7.0])
def test_compute_aucs_matches_pairwise_comparison(matrix, sorted_block, masks, rng, implicit_value):
    y = rng.integers(0, 2, matrix.shape[1])
    controls = SampleSets(masks & (y == 0))
    cases = SampleSets(masks & (y == 1))
    aucs_by_set = screening.compute_aucs(sorted_block, implicit_value, controls, cases)
    for mask, aucs in zip(masks, aucs_by_set, strict=True):
        expected = []
        for row in np.where(matrix == 0, implicit_value, matrix):
            is_used = mask & ~np.isnan(row)
            is_defined = is_used.sum() >= 4 and np.ptp(row[is_used]) > 0
            expected.append(compute_pairwise_auc(row[is_used], y[is_used]) if is_defined else np.nan)
        assert_allclose(aucs, expected, atol=1e-15)
