import anndata
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import detectpanel_py as dp
from detectpanel_py.metrics.scored_samples import ScoredSamples
from detectpanel_py.validation.operating_points import build_study_operating_tables
from tests.validation.simulated import MARKERS, simulate_cohort

QUICK_SETTINGS = {"preset": "log", "strategy": "accurate", "outer_repeats": 1}


def simulate_four_studies():
    """Return a cohort with 40 samples from each of the sites A to D, in that order."""
    values, metadata = simulate_cohort(1, n=160)
    return values, metadata.assign(site=np.repeat(list("ABCD"), 40))


def simulate_three_studies():
    """Return a cohort with 40 samples from each of the studies A to C, dated in that order."""
    values, metadata = simulate_cohort(3, n=120, effect=2, n_features=20)
    return values, metadata.assign(study=np.repeat(["A", "B", "C"], 40), year=np.arange(1900, 2020))


def leave_one_site_out(values, metadata, **settings):
    return dp.leave_one_study_out(values, metadata, "group", study="site", preset="log", **settings)


def get_study_probabilities(result, study):
    return result.predictions.loc[result.predictions["study"] == study, "probability"].tolist()


@pytest.fixture(scope="module")
def default_result():
    return leave_one_site_out(*simulate_four_studies(), n_jobs=1)


@pytest.mark.parametrize(
    "settings", [{}, {"strategy": "accurate"}, {"covariates": ["sex"], "reference_features": 2}]
)
def test_leave_one_study_out_scores_each_study_by_a_discovery_on_the_others(default_result, settings):
    values, metadata = simulate_four_studies()
    result = leave_one_site_out(values, metadata, **settings) if settings else default_result

    without_a = dp.discover_panel(values.iloc[:, 40:], metadata[40:], "group", preset="log", **settings)
    expected = without_a.predict(values.iloc[:, :40], metadata=metadata)
    assert get_study_probabilities(result, "A") == expected.tolist()
    assert result.per_study["panel"][0] == " + ".join(without_a.final_panel)

    only_a = dp.discover_panel(values.iloc[:, :40], metadata[:40], "group", preset="log", **settings)
    scores_of_b = only_a.predict(values.iloc[:, 40:80], metadata=metadata)
    assert result.transfer.loc["A", "B"] == pytest.approx(roc_auc_score(np.arange(40) % 2, scores_of_b))
    assert result.transfer.loc["A", "A"] == only_a.nested.performance["AUC"][0]

    pooled = result.pooled.iloc[0]
    assert result.per_study["AUC"].min() < pooled["AUC"] < result.per_study["AUC"].max()
    assert pooled["prediction_low"] < pooled["AUC_low"]
    assert pooled["AUC_low"] == dp.performance_table(result)["AUC_low"][0]


def test_leave_one_study_out_does_not_depend_on_the_container_or_n_jobs(default_result):
    values, metadata = simulate_four_studies()
    result = leave_one_site_out(anndata.AnnData(values.T, metadata), None, n_jobs=2)
    for name in ("per_study", "pooled", "parameter_stability", "operating_table", "transfer"):
        pd.testing.assert_frame_equal(result[name], default_result[name], check_exact=True)


def test_leave_one_study_out_never_trains_on_a_held_out_subject_or_its_copy():
    values, metadata = simulate_four_studies()
    metadata["patient"] = np.r_[np.arange(158), 1, 0]  # Two patients of site A return at site D.
    values.iloc[:, 157] = values.iloc[:, 3]  # So does a copy of one of its samples.
    result = leave_one_site_out(values, metadata)
    assert result.per_study["n_training"].tolist() == [117, 120, 120, 117]
    without_a = dp.discover_panel(values.iloc[:, 40:157], metadata[40:157], "group", preset="log")
    assert get_study_probabilities(result, "A") == without_a.predict(values.iloc[:, :40]).tolist()


@pytest.mark.parametrize("settings", [{}, {"reference_features": ["G8", "G9"]}])
def test_parameter_stability_is_the_refitted_panel_on_the_final_model_scale(default_result, settings):
    values, metadata = simulate_four_studies()
    result = leave_one_site_out(values, metadata, **settings) if settings else default_result
    table = result.parameter_stability.set_index("parameter")
    model = result.fit.final_model
    refit = dp.fit_panel(
        values.iloc[:, 40:], metadata["group"][40:], model.features, preset="log", **settings
    )

    inputs = model.input_values(values).T.sub(model.center).div(model.scale)
    log_odds = table.loc["(Intercept)", "without A"] + inputs @ table.loc[model.features, "without A"]
    assert log_odds.tolist() == pytest.approx(refit.predict(values, "link").tolist())
    assert table.loc["threshold", ["full", "without A"]].tolist() == [model.threshold, refit.threshold]
    assert table["sd"].tolist() == pytest.approx(table.filter(like="without").std(axis=1).tolist())


def test_leave_one_study_out_gives_a_study_of_controls_the_estimable_metrics():
    values, metadata = simulate_four_studies()
    result = leave_one_site_out(values, metadata.query("site != 'D' or group == 'control'"), subgroup="sex")
    site_d = result.per_study.iloc[3]
    assert np.isnan([site_d["AUC"], site_d["sensitivity"]]).all()
    assert site_d["specificity"] > 0.5
    assert result.pooled["n_studies"][0] == 3
    assert result.transfer.loc["D"].isna().all()
    assert result.operating_table["specificity in D"].notna().all()
    assert "D: AUC not estimable" in repr(result)


def test_leave_one_study_out_reports_a_failed_discovery():
    values, metadata = simulate_four_studies()
    with pytest.warns(dp.PanelWarning, match="Study 'A' was not scored"):
        result = leave_one_site_out(values, metadata.query("site == 'A' or group == 'control'"))
    assert result.per_study.loc[0, ["n", "panel"]].tolist() == [40, ""]
    assert "no panel" in repr(result)


@pytest.mark.parametrize(
    ("site", "message"),
    [
        pytest.param(np.tile(["control", "case"], 80), "No study could", id="one class in each"),
        ("A", "1 studies"),
        (None, "blank"),
    ],
)
def test_leave_one_study_out_rejects_an_unusable_study_column(site, message):
    values, metadata = simulate_four_studies()
    with pytest.raises(dp.InputError, match=message):
        leave_one_site_out(values, metadata.assign(site=site))


def test_leave_one_study_out_keeps_the_ranking_of_a_shifted_study():
    values, metadata = simulate_three_studies()
    values -= 9 * (metadata["study"] == "C")
    result = dp.leave_one_study_out(values, metadata, "group", study="study", batch="study", **QUICK_SETTINGS)
    assert result.per_study["AUC"].min() > 0.85
    assert result.transfer.to_numpy().min() > 0.8
    assert result.per_study["shifted"][2]


def test_holdout_validations_account_for_samples_without_a_call():
    values, metadata = simulate_three_studies()
    values.iloc[:3, -4:] = np.nan
    by_study = dp.leave_one_study_out(
        values, metadata, "group", study="study", force=MARKERS, **QUICK_SETTINGS
    )
    by_date = dp.validate_temporal(values, metadata, "group", date="year", force=MARKERS, **QUICK_SETTINGS)
    assert by_study.per_study["n"].tolist() == [40, 40, 36]
    for result, held_out_count in ((by_study, 120), (by_date, 40)):
        assert result.dropped_samples["sample"].tolist() == metadata.index[-4:].tolist()
        assert f"4 of {held_out_count} samples" in repr(result)
        assert (result.failure_bounds["worst"] < result.failure_bounds["observed"]).all()


@pytest.mark.parametrize(
    "settings",
    [{"threshold_method": "sensitivity", "threshold_target": 0.9}, {"min_auc": 0.85}, {"batch": "sex"}],
)
def test_holdout_validations_lock_the_model_of_a_discovery_on_the_other_samples(settings):
    values, metadata = simulate_three_studies()
    settings = QUICK_SETTINGS | settings
    expected = dp.discover_panel(values.iloc[:, :80], metadata[:80], "group", **settings).final_model
    by_study = dp.leave_one_study_out(values, metadata, "group", study="study", **settings)
    by_date = dp.validate_temporal(values, metadata, "group", date="year", cutoff=1979, **settings)
    assert by_date.fit.final_model.to_json() == expected.to_json()
    assert by_study.per_study["threshold"][2] == expected.threshold
    np.testing.assert_allclose(get_study_probabilities(by_study, "C"), expected.predict(values.iloc[:, 80:]))


def test_build_study_operating_tables_reaches_targets_and_flags_low_support():
    is_case = np.arange(140) < 40
    scores = ScoredSamples.from_single_repeat(is_case, np.random.default_rng(0).random(140), np.arange(140))
    halved_scores = scores._replace(score=scores.score / 2)
    holdouts = {"same": (scores, scores), "halved": (halved_scores, halved_scores)}
    table, _ = build_study_operating_tables(scores, holdouts, [scores, scores])
    for rate_name, rows in table.groupby("measure"):
        for study in holdouts:
            assert rows[f"{rate_name} in {study}"].tolist() == pytest.approx(rows["target"].tolist())
    assert table["cutoff_sd"].tolist() == pytest.approx((table["cutoff"] / 8**0.5).tolist())
    assert (table["cutoff_sd_same_panel"] == 0).all()
    flagged_rows = table.loc[table["too_few_samples"], ["measure", "target"]]
    assert flagged_rows.to_numpy().tolist() == [["sensitivity", 0.9], ["sensitivity", 0.95]]


def test_leave_one_study_out_fits_each_model_without_the_held_out_event_times():
    values, metadata = simulate_three_studies()
    metadata["event"] = 1 * (metadata["group"] == "case")
    metadata["time"] = np.random.default_rng(0).exponential(10, 120) * np.repeat([0.2, 1], [40, 80])
    settings = {"outcome": "event", "time": "time", **QUICK_SETTINGS}
    result = dp.leave_one_study_out(values, metadata, study="study", **settings)
    without_a = dp.discover_panel(values.iloc[:, 40:], metadata[40:], **settings)

    # All studies are evaluated at the same times, which must not become knots of a baseline hazard.
    horizons = result.details["horizons"]["horizon"].tolist()
    assert horizons != without_a.final_model.outcome.horizons
    expected = without_a.predict(values.iloc[:, :40], "survival", times=horizons)
    survival = result.predictions[result.predictions["study"] == "A"].filter(like="survival")
    np.testing.assert_allclose(survival, expected, rtol=1e-12)
