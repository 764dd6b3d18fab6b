import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import detectpanel_py as dp
from detectpanel_py.metrics.auc import compute_auc
from detectpanel_py.metrics.calibration import estimate_calibration_slope
from detectpanel_py.metrics.scored_samples import ScoredSamples
from detectpanel_py.model.derivation import derive_model
from tests.deployment.simulated import (
    compute_sensitivity_specificity,
    run_quick_discovery,
    simulate_log_values,
)

MARKERS = ["G0", "G1", "G2"]
FIXED_RISK = {"prevalence": 0.02, "threshold_method": "fixed", "threshold_target": 0.3}


def fit_markers(values, metadata, markers=MARKERS):
    return dp.fit_panel(values, metadata["group"], markers, preset="log")


def evaluate_on_large_cohort(model, effect):
    """Return the calibration slope, the Brier score and the AUC on 1,000 new samples."""
    values, metadata = simulate_log_values(20, n=1000, effect=effect)
    is_case = (metadata["group"] == "case").to_numpy()
    probabilities = model.predict(values).to_numpy()
    return {
        "slope": estimate_calibration_slope(ScoredSamples.from_single_repeat(is_case, probabilities))[0],
        "brier": np.mean((probabilities - is_case) ** 2),
        "AUC": compute_auc(is_case, probabilities),
    }


def get_refitted_parameters(model):
    """Return the start of the last change's description, which names what was fitted again."""
    return model.history[-1].description.partition(" fitted again")[0]


@pytest.fixture(scope="module")
def overconfident_model():
    return fit_markers(*simulate_log_values(1, n=40, effect=2))


@pytest.fixture(scope="module")
def sensitivity_discovery(log_cohort):
    return run_quick_discovery(
        *log_cohort, preset="log", clip=0, threshold_method="sensitivity", threshold_target=0.9
    )


@pytest.fixture(scope="module")
def grey_zone_discovery(log_cohort):
    return run_quick_discovery(*log_cohort, preset="log", grey_zone=0.95)


def test_recalibrate_to_a_prevalence_changes_the_probabilities_and_no_call(grey_zone_discovery):
    values, _ = simulate_log_values(2, n=200)
    model = dp.recalibrate(grey_zone_discovery, prevalence=0.05)
    before = grey_zone_discovery.predict(values, "table")
    after = model.predict(values, "table")
    assert np.allclose(after["link"] - before["link"], logit(0.05))
    assert after[["class", "zone"]].equals(before[["class", "zone"]])
    assert np.allclose(dp.recalibrate(model, prevalence=0.5).predict(values), before["probability"])


def test_recalibrate_to_a_prevalence_keeps_the_net_benefit(grey_zone_discovery):
    cohort = simulate_log_values(2, n=200)
    model = dp.recalibrate(grey_zone_discovery, prevalence=0.05)
    before = dp.validate_external(grey_zone_discovery, *cohort, "group", prevalence=0.05).net_benefit
    after = dp.validate_external(model, *cohort, "group", prevalence=0.05).net_benefit
    assert np.allclose(before.select_dtypes("number"), after.select_dtypes("number"), equal_nan=True)


def test_recalibrate_sets_a_fixed_threshold_on_a_model_alone(grey_zone_discovery):
    model = grey_zone_discovery.final_model
    assert (
        dp.recalibrate(model, prevalence=0.05, threshold_method="fixed", threshold_target=0.1).threshold
        == 0.1
    )


def test_recalibrate_out_of_fold_corrects_an_overconfident_discovery(tmp_path):
    metrics_before = []
    metrics_after = []
    for seed in range(1, 8):
        fit = dp.discover_panel(
            *simulate_log_values(seed, n=50, effect=0.8), "group", preset="log", outer_repeats=1
        )
        model = dp.recalibrate(fit)
        metrics_before.append(evaluate_on_large_cohort(fit, effect=0.8))
        metrics_after.append(evaluate_on_large_cohort(model, effect=0.8))
    before = pd.DataFrame(metrics_before).median(skipna=False)
    after = pd.DataFrame(metrics_after).median(skipna=False)
    assert abs(np.log(after["slope"])) < abs(np.log(before["slope"])) / 2
    assert after["brier"] < before["brier"]
    assert after["AUC"] == pytest.approx(before["AUC"])
    assert np.allclose(dp.recalibrate(dp.export_results(fit, tmp_path)).coefficients, model.coefficients)


def test_recalibrate_out_of_fold_rejects_a_model_alone(log_discovery):
    with pytest.raises(dp.InputError, match="no held-out predictions"):
        dp.recalibrate(log_discovery.final_model)


def test_recalibrate_slope_corrects_an_overconfident_model(overconfident_model):
    model = dp.recalibrate(
        overconfident_model, *simulate_log_values(4, n=300, effect=1), "group", update="slope"
    )
    assert evaluate_on_large_cohort(model, effect=1)["slope"] == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize(
    ("inflation", "sample_count", "expected"),
    [
        (1, 300, "The intercept was"),
        (3, 300, "The intercept and the slope were"),
        (3, 16, "The intercept was"),
    ],
)
def test_recalibrate_changes_no_more_than_the_samples_support(inflation, sample_count, expected):
    calibrated_model = fit_markers(*simulate_log_values(2, n=1000, effect=1))
    model = derive_model(calibrated_model, coefficients=inflation * calibrated_model.coefficients)
    cohort = simulate_log_values(4, n=sample_count, effect=1)
    assert get_refitted_parameters(dp.recalibrate(model, *cohort, "group")) == expected


def test_recalibrate_refits_the_weights_if_a_marker_has_lost_its_effect(overconfident_model):
    values, metadata = simulate_log_values(4, n=300, effect=1)
    values.loc["G1"] = values.loc["G1"].sample(frac=1, random_state=0).to_numpy()
    model = dp.recalibrate(overconfident_model, values, metadata, "group")
    assert "every weight" in get_refitted_parameters(model)
    assert model.features == overconfident_model.features
    assert abs(model.coefficients[2]) < 0.3 * abs(model.coefficients[1])


def test_recalibrate_on_another_case_mix_changes_the_risks_but_not_the_calls():
    original = fit_markers(*simulate_log_values(1, n=600))
    values, metadata = simulate_log_values(6, n=600, case_fraction=0.15)
    model = dp.recalibrate(original, values, metadata, "group", update="intercept")
    assert model.predict(values).mean() == pytest.approx(0.15)
    new_values, _ = simulate_log_values(7, n=300)
    assert (model.predict(new_values, "class") == original.predict(new_values, "class")).mean() > 0.97


def test_recalibrate_restores_a_target_sensitivity_at_a_shifted_site(sensitivity_discovery):
    values, metadata = simulate_log_values(8, n=200)
    new_values, new_metadata = simulate_log_values(9, n=600)
    new_values -= 1.5
    with pytest.raises(dp.InputError, match="different scale"):
        sensitivity_discovery.predict(new_values)
    with pytest.warns(dp.PanelWarning, match="distribution shift"):
        model = dp.recalibrate(sensitivity_discovery, values - 1.5, metadata)
    sensitivity, _ = compute_sensitivity_specificity(model, new_values, new_metadata)
    assert sensitivity == pytest.approx(0.9, abs=0.05)
    assert not dp.validate_external(model, new_values, new_metadata, "group").shift


def test_recalibrate_warns_that_a_model_alone_has_no_target(sensitivity_discovery):
    with pytest.warns(dp.PanelWarning, match="does not record the target sensitivity"):
        dp.recalibrate(sensitivity_discovery.final_model, *simulate_log_values(8, n=200), "group")


def test_recalibrate_rejects_a_target_that_needs_more_cases(sensitivity_discovery):
    cohort = simulate_log_values(8, n=200)
    with pytest.raises(dp.InputError, match="needs 299 cases"):
        dp.recalibrate(sensitivity_discovery, *cohort, threshold_target=0.99, threshold_confidence=0.95)


def test_recalibrate_cross_validates_its_performance(log_cohort):
    noise_model = fit_markers(*log_cohort, [f"G{index}" for index in range(10, 22)])
    values, metadata = simulate_log_values(10, n=40, effect=0)
    model = dp.recalibrate(noise_model, values, metadata, "group", update="weights")
    apparent_auc = dp.confusion_metrics(metadata["group"], model.predict(values))["AUC"].item()
    assert model.history[0].performance["AUC"].item() < apparent_auc - 0.15


def test_recalibrate_keeps_self_normalising_weights_summing_to_zero(count_discoveries, count_cohort):
    model = dp.recalibrate(count_discoveries["panel"], *count_cohort, update="weights")
    assert (model.coefficients[1:] / model.scale).sum() == pytest.approx(0, abs=1e-9)


def test_recalibrate_explains_unusable_samples(log_discovery, log_cohort):
    values, metadata = log_cohort
    cohort_by_message = {
        "each class.*transfer_model": simulate_log_values(2, case_fraction=0),
        "different scale.*transfer_model": (2**values, metadata),
        "in reverse": (values, metadata.replace({"case": "control", "control": "case"})),
        "no new samples": (None, metadata),
    }
    for message, cohort in cohort_by_message.items():
        with pytest.raises(dp.InputError, match=message):
            dp.recalibrate(log_discovery, *cohort)


def test_recalibrate_reports_the_rates_of_a_fixed_threshold_at_the_stated_prevalence(log_discovery):
    model = dp.recalibrate(log_discovery, *simulate_log_values(3, n=400), **FIXED_RISK)
    reported_rates = model.history[-1].performance.loc[0, ["sensitivity", "specificity"]]
    expected = compute_sensitivity_specificity(model, *simulate_log_values(2, n=1000))
    assert reported_rates.tolist() == pytest.approx(expected, abs=0.08)


def test_plan_validation_ignores_rates_from_before_a_threshold_changed(log_discovery):
    model = dp.recalibrate(dp.recalibrate(log_discovery, *simulate_log_values(3, n=400)), **FIXED_RISK)
    with pytest.raises(dp.InputError, match="no held-out sensitivity"):
        dp.plan_validation(model, prevalence=0.3, min_sensitivity=0.7)
    assert dp.plan_validation(model, prevalence=0.3, min_auc=0.7).table["total"].max() < 100


def test_validate_external_does_not_take_a_changed_threshold_for_a_shift(log_discovery):
    update_cohort = simulate_log_values(3, n=200)
    validation_cohort = simulate_log_values(2, n=400)
    models = [
        dp.recalibrate(log_discovery, **FIXED_RISK),
        dp.recalibrate(log_discovery, *update_cohort, **FIXED_RISK),
        dp.recalibrate(dp.recalibrate(log_discovery, *update_cohort), **FIXED_RISK),
        dp.recalibrate(log_discovery, threshold_method="sensitivity", threshold_target=0.4),
    ]
    for model in models:
        assert dp.validate_external(model, *validation_cohort).shift == ""


def test_validate_external_detects_a_shift_after_a_change_of_prevalence(log_discovery):
    values, metadata = simulate_log_values(2, n=400)
    values.loc[["G0", "G1"]] += 1.5
    model = dp.recalibrate(log_discovery, prevalence=0.02)
    assert "scores are higher" in dp.validate_external(model, values, metadata).shift
