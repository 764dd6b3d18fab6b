"""The calibration of held-out studies, each of which was centred on its own values."""

import numpy as np
import pytest
import statsmodels.api as sm

import detectpanel_py as dp
from detectpanel_py.metrics.calibration import estimate_calibration_slope
from detectpanel_py.metrics.scored_samples import ScoredSamples

from .simulated_studies import OUTCOME_ARGUMENTS, simulate_studies


@pytest.mark.parametrize("outcome", OUTCOME_ARGUMENTS)
def test_different_case_mixes_are_not_miscalibration(outcome):
    values, metadata = simulate_studies(0, [1.5] * 3, sample_count=90, feature_count=12)
    fit = dp.discover_panel(
        values, metadata, **OUTCOME_ARGUMENTS[outcome], study="study", preset="log", groups=False
    )
    assert fit.nested.holds_out_studies
    assert "miscalibrated" not in dp.list_diagnostics(fit)["code"].tolist()


def test_slope_has_an_intercept_for_each_study_with_both_classes():
    rng = np.random.default_rng(0)
    study_codes = np.repeat([0, 1, 2], 100)
    log_odds = rng.normal(size=300)
    y_true = log_odds + np.array([-2, 2, -99])[study_codes] > rng.logistic(size=300)
    scored = ScoredSamples.from_single_repeat(y_true, 1 / (1 + np.exp(-log_odds)))

    design = np.column_stack([np.ones(300), study_codes, log_odds])
    expected = sm.Logit(y_true[:200], design[:200]).fit(disp=False)
    interval = estimate_calibration_slope(scored, study_codes=study_codes)
    assert interval == pytest.approx((expected.params[-1], *expected.conf_int()[-1]), abs=1e-4)
