import numpy as np
import pytest
from scipy.special import expit, logit

from detectpanel_py.metrics.calibration import estimate_calibration_intercept, estimate_calibration_slope
from detectpanel_py.metrics.scored_samples import ScoredSamples
from tests.metrics.helpers import load_reference_cohort

pytestmark = pytest.mark.filterwarnings("error")

SEPARATED = ScoredSamples.from_single_repeat([0] * 10 + [1] * 10, np.linspace(0.05, 0.95, 20))


def compute_intercept(y_true, probability):
    return estimate_calibration_intercept(ScoredSamples.from_single_repeat(y_true, probability))[0]


def test_estimate_calibration_slope_is_nan_for_separated_classes():
    assert np.isnan(estimate_calibration_slope(SEPARATED)[0])


def test_estimate_calibration_intercept_exists_for_separated_classes():
    assert estimate_calibration_intercept(SEPARATED)[0] == pytest.approx(0, abs=1e-8)


def test_estimate_calibration_intercept_follows_a_large_shift():
    y_true, probability = load_reference_cohort("plain")
    shifted_intercept = compute_intercept(y_true, expit(logit(probability) - 25))
    assert shifted_intercept == pytest.approx(compute_intercept(y_true, probability) + 25, abs=1e-4)


def test_estimate_calibration_intercept_is_finite_for_probabilities_of_zero_and_one():
    assert np.isfinite(compute_intercept([0, 1, 0, 1, 1, 0], [0, 1, 1, 0, 1, 0]))
