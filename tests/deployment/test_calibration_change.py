"""The calibration curves that a change of a model records, and their plot."""

import json

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.plotting.dispatch import get_drawings
from detectpanel_py.plotting.images import render_image
from detectpanel_py.serialization.migrations.model_file import migrate_model_file
from detectpanel_py.serialization.model_content import decode_model_content
from tests.deployment.simulated import simulate_log_values
from tests.outcomes import cohorts
from tests.report.helpers import render_text
from tests.report.test_figures import assert_figures_fit


@pytest.fixture(scope="module")
def rare_disease_cohort():
    return simulate_log_values(5, n=150, case_fraction=0.2, prefix="N")


@pytest.fixture(scope="module")
def recalibrated_model(log_discovery, rare_disease_cohort):
    return dp.recalibrate(log_discovery, *rare_disease_cohort)


def get_stage(model, stage):
    table = model.history[-1].calibration
    return table[table["stage"] == stage].drop(columns="stage").reset_index(drop=True)


def compute_mean_error(curve):
    return np.average(curve["predicted"] - curve["observed"], weights=curve["n_subjects"])


def render_title(model):
    return render_image(get_drawings(model)["calibration"]).title


def test_recalibrate_records_the_parents_curve_and_a_corrected_one(
    log_discovery, rare_disease_cohort, recalibrated_model
):
    validation = dp.validate_external(log_discovery, *rare_disease_cohort)
    expected = validation.outcome.evaluator.compute_calibration_curves(validation.predictions)
    pd.testing.assert_frame_equal(get_stage(recalibrated_model, "before"), expected)
    assert compute_mean_error(expected) > 0.03
    assert abs(compute_mean_error(get_stage(recalibrated_model, "after"))) < 0.01
    assert "not an independent validation" in render_title(recalibrated_model)


def test_recalibrate_records_held_out_predictions_after_the_change(rare_disease_cohort, recalibrated_model):
    values, _ = rare_disease_cohort
    in_sample_bin_means = np.sort(recalibrated_model.predict(values)).reshape(10, -1).mean(axis=1)
    after = get_stage(recalibrated_model, "after")
    assert 1e-4 < np.abs(after["predicted"] - in_sample_bin_means).max() < 0.1


def test_transfer_model_records_curves_only_with_both_classes(log_discovery):
    values, metadata = simulate_log_values(6, prefix="N")
    shifted_values = values.add(
        pd.Series(log_discovery.final_model.coefficients[1:], log_discovery.final_panel), axis=0
    )
    shifted_values = shifted_values.fillna(values)
    model = dp.transfer_model(log_discovery, shifted_values, metadata)
    assert compute_mean_error(get_stage(model, "before")) > 0.2
    assert abs(compute_mean_error(get_stage(model, "after"))) < 0.1
    controls = metadata[metadata["group"] == log_discovery.final_model.negative]
    assert (
        dp.transfer_model(log_discovery, shifted_values[controls.index], controls).history[-1].calibration
        is None
    )


def test_calibration_plot_is_marked_for_discovery_samples(log_discovery, log_cohort):
    assert "OPTIMISTIC" in render_title(dp.recalibrate(log_discovery, *log_cohort))


def test_recalibrate_to_a_prevalence_records_no_curves(log_discovery):
    assert "calibration" not in get_drawings(dp.recalibrate(log_discovery, prevalence=0.1))


@pytest.mark.parametrize(("outcome_type", "first_curve"), [("classes", "breast"), ("survival", "Event by ")])
def test_recalibrate_records_curves_for_each_outcome_type(outcome_type, first_curve):
    fit = cohorts.run_discovery(outcome_type, *cohorts.simulate_cohort(features=10))
    for model in (dp.recalibrate(fit), dp.recalibrate(fit, *cohorts.simulate_cohort(1, features=10))):
        table = model.history[-1].calibration
        assert table.groupby("stage")["curve"].nunique().tolist() == [3, 3]
        assert table["curve"].iloc[0].startswith(first_curve)
        assert table["n_subjects"].min() >= 5
    assert_figures_fit(model)


@pytest.mark.usefixtures("no_figures")
def test_model_file_keeps_the_curves_and_may_lack_them(recalibrated_model):
    loaded = dp.PanelModel.from_json(recalibrated_model.to_json())
    pd.testing.assert_frame_equal(get_stage(loaded, "after"), get_stage(recalibrated_model, "after"))
    assert "Calibration before (open symbols)" in render_text(loaded)
    content = json.loads(recalibrated_model.to_json())
    del content["history"][0]["calibration"]
    older_model = decode_model_content(migrate_model_file(content))
    assert "Calibration before" not in render_text(older_model)
