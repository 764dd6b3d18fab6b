import numpy as np
import pytest

from detectpanel_py.metrics.calibration_curves import (
    build_quantile_bins,
    compute_class_calibration,
    compute_survival_calibration,
)
from detectpanel_py.metrics.scored_samples import ScoredSamples


@pytest.fixture
def scored():
    return ScoredSamples.from_single_repeat(np.arange(60) % 2, np.arange(60) / 60)


def test_compute_class_calibration_gives_the_observed_risk_of_each_bin(scored):
    points = compute_class_calibration(scored, sample_count=60)
    assert [point.observed for point in points] == pytest.approx([7 / 15, 8 / 15] * 2)
    assert [point.predicted for point in points] == pytest.approx([7 / 60, 22 / 60, 37 / 60, 52 / 60])


def test_compute_class_calibration_does_not_narrow_intervals_with_repeats(scored):
    repeated = scored.subset(np.tile(np.arange(60), 5))._replace(repeats=np.repeat(np.arange(5), 60))
    np.testing.assert_allclose(compute_class_calibration(repeated, 60), compute_class_calibration(scored, 60))


def test_compute_survival_calibration_gives_the_event_proportion_without_censoring():
    indices = np.arange(20)
    y_true = np.column_stack([np.ones(20), 20 - indices])
    scored = ScoredSamples(y_true, indices / 20, indices, np.zeros(20, int))
    points = compute_survival_calibration(scored, indices / 20, horizon=12, event_count=12)
    assert [point.observed for point in points] == pytest.approx([0.2, 1])


@pytest.mark.parametrize(
    ("risk", "subjects", "expected_sizes"),
    [
        (np.arange(15.0), np.arange(15), [5, 5, 5]),
        (np.arange(12.0), np.arange(12), [12]),
        (np.arange(30.0), np.arange(30) // 3, [30]),
        (np.arange(30.0), np.r_[np.zeros(10, int), np.arange(1, 21)], [20, 10]),
        (np.r_[np.zeros(28), 1, 2], np.arange(30), [30]),
    ],
)
def test_build_quantile_bins_merges_bins_of_fewer_than_five_subjects(risk, subjects, expected_sizes):
    masks = build_quantile_bins(risk, subjects, bin_count=3)
    assert [mask.sum() for mask in masks] == expected_sizes
