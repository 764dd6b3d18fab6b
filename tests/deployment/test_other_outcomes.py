"""Deployment and planning for several classes and for a time to event."""

import io
import re
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.cli import main
from detectpanel_py.model.derivation import derive_model
from tests.outcomes.cohorts import OUTCOME_ARGUMENTS, run_discovery, simulate_cohort
from tests.validation.simulated import reload_model

METRIC_NAMES = {"classes": "AUC", "survival": "C_index"}
for_each_outcome = pytest.mark.parametrize("outcome_type", OUTCOME_ARGUMENTS)


def get_outcome_column(outcome_type):
    return OUTCOME_ARGUMENTS[outcome_type]["outcome"]


def fit_fixed_panel(outcome_type, values, metadata):
    """Return the unpenalised model of two features, at least one of which is informative."""
    if outcome_type == "classes":
        return dp.fit_panel(values, metadata["kind"], ["f0", "f1"], classes="all", preset="log")
    return dp.fit_panel(values, metadata["event"], ["f2", "f3"], time=metadata["months"], preset="log")


def render_report(fit, validations, directory):
    return dp.write_report(fit, directory / "report.html", validations).read_text("utf-8")


@pytest.fixture(scope="module")
def cohort():
    """A cohort in which f9 is a noisy copy of f1, and f8 of f2."""
    values, metadata = simulate_cohort(n=150)
    values.loc["f9"] = values.loc["f1"] + np.random.default_rng(0).normal(0, 0.3, 150)
    values.loc["f8"] = values.loc["f2"] + np.random.default_rng(1).normal(0, 0.3, 150)
    return values, metadata


@pytest.fixture(scope="module")
def discoveries(cohort):
    return {
        outcome_type: run_discovery(outcome_type, *cohort, panel_size=2) for outcome_type in OUTCOME_ARGUMENTS
    }


@pytest.fixture(scope="module")
def fixed_panel_models(cohort):
    return {outcome_type: fit_fixed_panel(outcome_type, *cohort) for outcome_type in OUTCOME_ARGUMENTS}


@for_each_outcome
@pytest.mark.parametrize("references", [(), "panel"])
def test_transfer_model_inverts_a_linear_change_from_pairs(
    outcome_type, references, cohort, tmp_path, no_figures
):
    fit = run_discovery(outcome_type, *cohort, reference_features=references)
    values, _ = simulate_cohort(1)
    ct_values = 30 - 1.1 * values
    model = reload_model(dp.transfer_model(fit, ct_values.iloc[:, :20], paired_with=values, preset="ct"))
    np.testing.assert_allclose(model.predict(ct_values), fit.predict(values), atol=1e-6)
    assert model.history[-1].agreement["same_call"].item() == 1
    assert "Same predicted class" in render_report(fit, [model], tmp_path)


def test_transfer_model_moves_a_multiclass_model_by_one_class(discoveries):
    fit = discoveries["classes"]
    values, metadata = simulate_cohort(1, n=300)
    lung_metadata = metadata[metadata["kind"] == "lung"].iloc[:40]
    model = dp.transfer_model(fit, values[lung_metadata.index] + 3, lung_metadata)
    assert (model.predict(values + 3, "class") == fit.predict(values, "class")).mean() > 0.9


def test_transfer_model_needs_pairs_for_a_time_to_event(discoveries):
    with pytest.raises(dp.InputError, match="paired samples"):
        dp.transfer_model(discoveries["survival"], *simulate_cohort(1, n=300))


@for_each_outcome
def test_recalibrate_weights_equals_a_fit_on_the_new_samples(outcome_type, fixed_panel_models):
    values, metadata = simulate_cohort(1, n=200)
    outcome_column = get_outcome_column(outcome_type)
    expected = fit_fixed_panel(outcome_type, values, metadata)
    model = dp.recalibrate(
        fixed_panel_models[outcome_type], values, metadata, outcome_column, update="weights"
    )
    times = [10, 30] if outcome_type == "survival" else None
    np.testing.assert_allclose(
        model.predict(values, times=times), expected.predict(values, times=times), atol=1e-5
    )
    assert model.history[-1].performance[METRIC_NAMES[outcome_type]].item() > 0.65
    assert dp.validate_external(model, values, metadata, outcome_column).independent is False


@for_each_outcome
def test_recalibrate_keeps_the_slopes_if_the_effect_is_the_same(outcome_type, fixed_panel_models):
    original = fixed_panel_models[outcome_type]
    model = dp.recalibrate(original, *simulate_cohort(1, n=45), get_outcome_column(outcome_type))
    np.testing.assert_array_equal(model.coefficients[1:], original.coefficients[1:])


@for_each_outcome
def test_recalibrate_shrinks_the_slopes_if_the_effect_is_weaker(outcome_type, fixed_panel_models):
    original = fixed_panel_models[outcome_type]
    outcome_column = get_outcome_column(outcome_type)
    weaker_cohort = simulate_cohort(2, n=900, effect=0.4)
    model = dp.recalibrate(original, *weaker_cohort, outcome_column, update="slope")
    is_nonzero = original.coefficients[1:] != 0
    ratios = model.coefficients[1:][is_nonzero] / original.coefficients[1:][is_nonzero]
    assert ratios.std() < 1e-9
    assert ratios.mean() == pytest.approx(0.4, abs=0.12)
    automatic_change = dp.recalibrate(original, *weaker_cohort, outcome_column).history[-1]
    assert re.search("slope|weight", automatic_change.description)


def test_recalibrate_refits_the_baseline_hazard_and_keeps_the_risk_groups(fixed_panel_models):
    original = fixed_panel_models["survival"]
    values, metadata = simulate_cohort(1, n=600)
    metadata["months"] /= 4

    def compute_risk_bias(model):
        validation = dp.validate_external(model, values, metadata, "event", horizons=10, time_unit="same")
        return validation.details["horizons"].eval("predicted_risk - observed_risk").item()

    recalibrated = dp.recalibrate(original, values, metadata, "event", update="intercept", time_unit="same")
    assert compute_risk_bias(original) < -0.1
    assert abs(compute_risk_bias(recalibrated)) < 0.02
    assert recalibrated.predict(values, "group").equals(original.predict(values, "group"))
    with pytest.raises(dp.InputError, match="follow-up ended"):
        recalibrated.predict(values, times=60)


def test_recalibrate_follows_bayes_rule_for_other_class_proportions(discoveries, cohort):
    fit = discoveries["classes"]
    values, _ = cohort
    proportions = pd.Series({"lung": 0.1, "breast": 0.7, "colon": 0.2})
    weighted = fit.predict(values) * proportions
    model = dp.recalibrate(fit, prevalence=proportions.to_dict())
    np.testing.assert_allclose(model.predict(values), weighted.div(weighted.sum(axis=1), axis=0))
    restored_model = dp.recalibrate(reload_model(model), prevalence=[1 / 3] * 3)
    np.testing.assert_allclose(restored_model.predict(values), fit.predict(values))


@for_each_outcome
def test_recalibrate_shrinks_inflated_coefficients_out_of_fold(outcome_type, discoveries, tmp_path):
    fit = discoveries[outcome_type]
    coefficients = fit.final_model.coefficients
    inflated_fit = replace(fit, final_model=derive_model(fit.final_model, coefficients=4 * coefficients))
    model = dp.recalibrate(inflated_fit)
    assert np.linalg.norm(model.coefficients[1:]) == pytest.approx(np.linalg.norm(coefficients[1:]), rel=0.25)
    assert dp.recalibrate(dp.export_results(inflated_fit, tmp_path)).formula() == model.formula()


@pytest.mark.parametrize(
    ("function", "outcome_type", "arguments", "message"),
    [
        (dp.recalibrate, "survival", {"prevalence": 0.1}, "no meaning"),
        (dp.recalibrate, "classes", {"grey_zone": 0.9}, "no meaning"),
        (dp.plan_validation, "survival", {"prevalence": 0.1}, "no meaning"),
        (dp.recalibrate, "classes", {"prevalence": 0.1}, "for each"),
    ],
)
def test_arguments_for_two_classes_are_rejected(function, outcome_type, arguments, message, discoveries):
    with pytest.raises(dp.InputError, match=message):
        function(discoveries[outcome_type], **arguments)


def test_compare_panels_rejects_different_outcome_types(discoveries):
    with pytest.raises(dp.InputError, match=r"another (kind|type) of outcome"):
        dp.compare_panels(discoveries)


@pytest.mark.parametrize(
    ("outcome_type", "duplicates"), [("classes", {"f1", "f9"}), ("survival", {"f2", "f8"})]
)
def test_substitutes_ranks_a_near_duplicate_first(outcome_type, duplicates, discoveries, cohort):
    fit = discoveries[outcome_type]
    values, _ = cohort
    (marker,) = duplicates & set(fit.final_panel)
    best = dp.substitutes(fit, values, replacing=marker).iloc[0]
    assert {marker, best["substitute"]} == duplicates
    assert best["cost"] < 0.03
    assert best["loss_without"] > 0.03
    model = dp.swap_markers(fit, values, {marker: best["substitute"]})
    assert (model.predict(values, "class") == fit.predict(values, "class")).mean() > 0.8


@for_each_outcome
def test_compare_panels_prefers_informative_markers(
    outcome_type, discoveries, fixed_panel_models, cohort, tmp_path, no_figures
):
    fit = discoveries[outcome_type]
    model = fixed_panel_models[outcome_type]
    metric = METRIC_NAMES[outcome_type]
    columns = [metric, f"{metric}_low", f"{metric}_high"]
    noise_fit = run_discovery(outcome_type, *cohort, features=["f20", "f21", "f22"], panel_size=1)
    new_cohort = simulate_cohort(1)

    on_new_cohort = dp.compare_panels({"good": model, "poor": noise_fit}, *new_cohort)
    expected = dp.validate_external(model, *new_cohort, get_outcome_column(outcome_type)).performance
    np.testing.assert_allclose(
        on_new_cohort.table.loc[0, columns].astype(float), expected.loc[0, columns].astype(float)
    )
    on_same_folds = dp.compare_panels({"good": fit, "poor": noise_fit})
    for comparison in (on_new_cohort, on_same_folds):
        difference = comparison.differences.iloc[0]
        assert difference[f"{metric}_difference_low"] > 0
        assert difference["p_value"] < 0.05
    assert "good minus poor" in render_report(fit, [on_same_folds], tmp_path)


@for_each_outcome
def test_learning_curve_ends_at_the_discovery(outcome_type, discoveries, cohort, tmp_path, no_figures):
    fit = discoveries[outcome_type]
    metric = METRIC_NAMES[outcome_type]
    columns = [metric, f"{metric}_low", f"{metric}_high"]
    curve = run_discovery(outcome_type, *cohort, dp.learning_curve, panel_size=2, fractions=0.3)
    assert curve.table["n_train"].tolist() == [36, 120]
    assert curve.table[columns].iloc[-1].tolist() == fit.nested.performance[columns].iloc[0].tolist()
    assert "Learning curve" in render_report(fit, [curve], tmp_path)


def score_by_sheet(sheet, values):
    """Return the scores that the assay sheet's limits, weights and intercept give, as samples x scores."""
    assays = sheet.assays.set_index("assay")
    clipped_values = values.loc[assays.index].T.clip(assays["held_from"], assays["held_to"], axis=1)
    return clipped_values @ assays.filter(like="weight") + sheet.intercept


def test_assay_sheet_reproduces_the_predicted_classes(discoveries):
    fit = discoveries["classes"]
    values, _ = simulate_cohort(1)
    calls = score_by_sheet(dp.assay_sheet(fit), values).idxmax(axis=1).str.removeprefix("weight_")
    assert calls.tolist() == fit.predict(values, "class").tolist()


def test_assay_sheet_reproduces_the_risk_groups_and_survival(discoveries):
    fit = discoveries["survival"]
    values, _ = simulate_cohort(1)
    sheet = dp.assay_sheet(fit)
    instructions = " ".join(sheet.steps)
    scores = score_by_sheet(sheet, values)["weight"]
    expected = fit.predict(values, "table")
    threshold = float(re.search(r"high from a score of ([^,]+),", instructions)[1])
    assert (scores >= threshold).tolist() == (expected["risk_group"] == "high").tolist()
    time, baseline_survival = re.search(r"Survival at (\S+) is (\S+) \^", instructions).groups()
    np.testing.assert_allclose(
        float(baseline_survival) ** np.exp(scores), expected[f"survival_{time}"], atol=2e-3
    )


@pytest.fixture
def run_command(cohort, tmp_path, monkeypatch, capsys, no_figures):
    """A function that runs a command line, beside the files of `cohort` and of a new cohort."""
    monkeypatch.chdir(tmp_path)
    values, metadata = cohort
    new_values, new_metadata = simulate_cohort(1)
    values.to_csv("values.csv", index_label="id")
    metadata.to_csv("samples.csv", index_label="id")
    new_values.to_csv("new.csv", index_label="id")
    new_metadata.rename(columns={"months": "os"}).to_csv("new_samples.csv", index_label="id")

    def run(command_line):
        status = main(shlex.split(command_line))
        output = capsys.readouterr()
        assert status == 0, output.err
        return output.out

    return run


def test_commands_handle_a_time_to_event(run_command):
    assert "110 samples with an event" in run_command("design samples.csv --outcome event --time months")
    run_command("discover values.csv samples.csv --outcome event --time months --preset log --out cox")
    predictions = pd.read_csv(io.StringIO(run_command("predict cox new.csv --times 12,24")))
    assert (predictions["survival_12"] > predictions["survival_24"]).all()
    assert "At time 12" in run_command(
        "validate cox new.csv new_samples.csv --outcome event --time os --horizons 12"
    )
    assert "baseline hazard" in run_command(
        "recalibrate cox new.csv new_samples.csv --time os --out recalibrated"
    )


def test_recalibrate_command_takes_class_proportions(run_command):
    run_command("discover values.csv samples.csv --outcome kind --classes all --preset log --out fit")
    assert "0.7, 0.2 and 0.1" in run_command("recalibrate fit --prevalence 0.7,0.2,0.1 --out recalibrated")


def test_commands_handle_one_class_against_the_rest(run_command):
    run_command(
        "discover values.csv samples.csv --outcome kind --positive colon --negative rest --preset log "
        "--strategy accurate --out fit"
    )
    assert "40 colon" in run_command("validate fit new.csv new_samples.csv --outcome kind --negative lung")
    assert "40 colon, 80 rest" in run_command("compare new.csv new_samples.csv --models a=fit --models b=f0")
    assert " for f0" in run_command("substitutes fit values.csv samples.csv --replacing f0")
