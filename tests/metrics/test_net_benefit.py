import numpy as np
import pytest
from scipy.special import expit, ndtr
from scipy.stats import norm

from detectpanel_py.metrics.net_benefit import compute_decision_curve

pytestmark = pytest.mark.filterwarnings("error")

CLASSES = np.arange(20) < 10
PROBABILITIES = np.array([0.9] * 8 + [0.1] * 11 + [0.5])


def test_compute_decision_curve_defaults_to_the_sample_prevalence():
    row = compute_decision_curve(CLASSES, PROBABILITIES, None, 0.5).set_index("threshold").loc[0.5]
    assert row.tolist() == pytest.approx([8 / 20 - 1 / 20, 0, 0])


def test_compute_decision_curve_adjusts_the_risks_to_the_prevalence():
    # At a prevalence of 0.1, the probabilities 0.9 and 0.5 are risks of 0.5 and 0.1.
    curve = compute_decision_curve(CLASSES, PROBABILITIES, 0.1, 0.5).set_index("threshold")["net_benefit"]
    assert curve[[0.05, 0.2, 0.6]].tolist() == pytest.approx([0.08 - 0.09 / 19, 0.08, 0])


@pytest.mark.parametrize("prevalence", [0.005, 0.05])
def test_compute_decision_curve_matches_a_binormal_population(prevalence):
    shift = 2
    y_true = np.arange(20_000) < 10_000
    normal_quantiles = norm.ppf((np.arange(10_000) + 0.5) / 10_000)
    score = np.tile(normal_quantiles, 2) + shift * (y_true - 0.5)
    table = compute_decision_curve(y_true, expit(shift * score), prevalence, 0.5)
    curve = table.set_index("threshold")["net_benefit"]
    # At a threshold equal to the prevalence, a score of 0 or more is positive.
    assert curve[prevalence] == pytest.approx(prevalence * (2 * ndtr(shift / 2) - 1), rel=1e-3)
    assert curve.index[0] <= prevalence / 5
    assert curve.min() > -1e-4
