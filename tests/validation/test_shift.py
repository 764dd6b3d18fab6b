"""A shifted cohort keeps its ranking: clipping and rounding must not tie its scores."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import detectpanel_py as dp
from detectpanel_py.model.prediction import apply_inverse_link
from detectpanel_py.model.saturation import compute_untied_response
from tests.validation.simulated import MARKERS, get_warning_codes, simulate_cohort


@pytest.fixture(scope="module")
def clipped_fit():
    return dp.discover_panel(
        *simulate_cohort(0), "group", preset="log", force=MARKERS, clip=0.05, outer_repeats=1
    )


def test_validate_external_orders_the_scores_that_clipping_ties(clipped_fit):
    values, metadata = simulate_cohort(1)
    unshifted = dp.validate_external(clipped_fit, values, metadata)
    shifted = dp.validate_external(clipped_fit, values + 4.5, metadata)
    assert shifted.performance["AUC"][0] == pytest.approx(unshifted.performance["AUC"][0], abs=0.02)
    assert "clipping_removed" in get_warning_codes(shifted)
    assert "clipping_removed" not in get_warning_codes(unshifted)


@pytest.mark.parametrize("shift", [3, 4.5])
def test_validate_external_reports_the_calls_and_calibration_of_predict(clipped_fit, shift):
    values, metadata = simulate_cohort(1)
    values.loc[MARKERS[:2]] += shift
    validation = dp.validate_external(clipped_fit, values, metadata)
    with pytest.warns(dp.PanelWarning):
        expected = clipped_fit.predict(values, check_scale=False)
    assert "clipping_removed" in get_warning_codes(validation)
    np.testing.assert_allclose(validation.predictions["probability"], expected, atol=1e-8)
    assert validation.predictions["predicted"].tolist() == (expected >= validation.threshold).tolist()


def test_scores_that_clipping_ties_have_no_calibration_slope(clipped_fit):
    values, metadata = simulate_cohort(1)
    values.loc[MARKERS] += 7
    assert np.isnan(dp.validate_external(clipped_fit, values, metadata).performance["calibration_slope"][0])


def test_predict_warns_of_clipping_that_ties_the_scores(clipped_fit):
    values, _ = simulate_cohort(1)
    with pytest.warns(dp.PanelWarning, match="beyond a clipping limit"):
        clipped_fit.predict(values + 4.5, check_scale=False)


@pytest.mark.parametrize("clip", [0, 0.05])
def test_leave_one_study_out_keeps_the_auc_of_a_study_on_another_scale(clip):
    values, metadata = simulate_cohort(0, n=180, effect=2)
    metadata["study"] = np.repeat(["A", "B", "C"], 60)
    values += 40 * (metadata["study"] == "C")
    settings = {"preset": "log", "force": MARKERS, "clip": clip, "outer_repeats": 1}
    result = dp.leave_one_study_out(values, metadata, "group", study="study", **settings)
    assert result.per_study["AUC"].iloc[-1] > 0.9


def test_compare_panels_rejects_another_scale_with_a_working_remedy(clipped_fit):
    values, metadata = simulate_cohort(1)
    entries = {"panel": clipped_fit, "marker": "G0"}
    expected = dp.compare_panels(entries, values, metadata).table["AUC"].tolist()
    with pytest.raises(dp.InputError, match='platform="different"'):
        dp.compare_panels(entries, values - 3, metadata)
    for shifted_values, preset in ((values - 3, None), (36 - values, "ct")):
        result = dp.compare_panels(entries, shifted_values, metadata, platform="different", preset=preset)
        assert result.table["AUC"].tolist() == pytest.approx(expected, abs=0.02)


def test_compute_untied_response_orders_class_probabilities_that_round_to_one():
    values, metadata = simulate_cohort(0, n=180, effect=0)
    metadata["group"] = np.tile(["a", "b", "c"], 60)
    values.iloc[:3] += 3 * pd.get_dummies(metadata["group"]).to_numpy().T
    model = dp.fit_panel(values, metadata["group"], MARKERS, preset="log", classes="all")
    linear_predictor = model.predict(values, "link").to_numpy() + np.array([0, 100, 0])
    assert set(apply_inverse_link(model, linear_predictor)[:, 1]) == {1}
    response = compute_untied_response(model, linear_predictor)
    assert roc_auc_score(metadata["group"] == "b", response[:, 1]) > 0.95
