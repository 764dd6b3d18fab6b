"""Predicting and evaluating a time to event."""

import json

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.families.partial_likelihood import RiskSets
from tests.outcomes.cohorts import run_discovery, save_and_load, simulate_cohort

VALUES, METADATA = simulate_cohort(features=10)
NEW_VALUES, NEW_METADATA = simulate_cohort(1, n=300)
DISTINCT_DAYS = np.random.default_rng(0).choice(np.arange(30, 3000), 120, replace=False)


@pytest.fixture(scope="module")
def fit(size_range_fits):
    return size_range_fits["survival"]


@pytest.fixture(scope="module")
def model_in_days():
    return run_discovery("survival", VALUES, METADATA.assign(days=DISTINCT_DAYS), time="days").final_model


def test_predict_survival_falls_with_time_and_risk(fit):
    survival = fit.predict(NEW_VALUES, "survival", times=[0, 12, 24])
    assert (survival[0] > 0.9).all()
    assert (survival[12] > survival[24]).all()
    assert survival[12].corr(fit.predict(NEW_VALUES), method="spearman") == pytest.approx(-1)


def test_predict_groups_follow_risk_score(fit):
    risk_scores = fit.predict(NEW_VALUES)
    groups = fit.predict(NEW_VALUES, "group")
    assert risk_scores[groups == "high"].min() > risk_scores[groups == "low"].max()


def test_predict_rejects_time_after_follow_up(fit):
    with pytest.raises(dp.InputError, match="follow-up ended at"):
        fit.predict(NEW_VALUES, times=500)


def test_compute_details_of_validation_shows_calibrated_risks(fit):
    details = dp.validate_external(fit, NEW_VALUES, NEW_METADATA, horizons=[12, 24]).details
    horizons = details["horizons"]
    mean_survival = fit.predict(NEW_VALUES, "survival", times=[12, 24]).mean()
    assert horizons["predicted_risk"].tolist() == pytest.approx(1 - mean_survival)
    assert np.allclose(horizons["predicted_risk"], horizons["observed_risk"], atol=0.08)
    assert (horizons["brier"] < horizons["brier_without_model"]).all()
    assert details["risk_groups"]["log_rank_p"][0] < 1e-6


def test_compute_details_of_cross_validation_has_no_log_rank_test(fit):
    groups = fit.nested.details["risk_groups"]
    assert "log_rank_p" not in groups
    assert groups["n"].sum() == 120


def test_make_splits_balances_events(fit):
    events = fit.nested.metadata["event"]
    event_counts = [events.iloc[split.assessment].sum() for split in fit.nested.splits]
    assert np.ptp(event_counts) <= 1


def test_comparators_show_value_of_panel_over_covariates():
    fit = run_discovery("survival", *simulate_cohort(n=240), covariates="stage", panel_size=1)
    for result in (fit.nested, dp.validate_external(fit, NEW_VALUES, NEW_METADATA)):
        row = result.comparators.set_index("model").loc["covariates alone"]
        assert 0.52 < row["C_index"] < 0.65
        assert row["added_low"] > 0.03
    assert fit.final_model.hazard_ratios()["hazard_ratio"].min() > 1.1


def test_fit_panel_warns_of_crossing_hazards():
    values, metadata = simulate_cohort(n=300, effect=0)
    weibull_shapes = np.where(values.loc["f2"] > 8, 0.5, 4)
    months = np.random.default_rng(0).weibull(weibull_shapes) * 20
    events = pd.Series(1, metadata.index, name="event")
    with pytest.warns(dp.PanelWarning, match="not proportional.*'f2'"):
        dp.fit_panel(values, events, ["f1", "f2"], preset="log", time=months)


def test_to_json_holds_no_patient_time(model_in_days):
    stored = json.loads(model_in_days.to_json())["outcome"]
    assert not {*stored["times"], *stored["horizons"], stored["follow_up"]} & set(DISTINCT_DAYS)


def test_from_json_restores_baseline_hazard(model_in_days):
    times = [365, 500, 777, 1825, *model_in_days.outcome.horizons]
    restored_survival = save_and_load(model_in_days).predict(VALUES, times=times)
    expected = model_in_days.predict(VALUES, times=times)
    pd.testing.assert_frame_equal(restored_survival, expected, check_exact=True)


def test_predict_survival_is_exact_on_time_grid(model_in_days):
    times = [365, 500, 1825, *model_in_days.outcome.horizons]
    risk_scores = model_in_days.predict(VALUES).to_numpy()
    risk_sets = RiskSets(np.column_stack([METADATA["event"], DISTINCT_DAYS]))
    last_event_indices = risk_sets.times.searchsorted(times, "right") - 1
    baseline_hazard = risk_sets.compute_baseline_hazard(risk_scores)[last_event_indices]
    expected = np.exp(-np.outer(np.exp(risk_scores), baseline_hazard))
    np.testing.assert_allclose(model_in_days.predict(VALUES, times=times), expected, rtol=1e-12)
