"""A validation warns of risks that are miscalibrated for its samples, for every outcome type."""

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from tests.report.helpers import load_overview
from tests.validation.simulated import MARKERS


def get_calibration_warnings(result):
    return [warning for warning in result.warnings if warning.code == "miscalibrated"]


def simulate_classes(seed, class_sizes, effect=1.0):
    """Return a cohort in which G0 and G1 are raised in class "b", and G2 in class "c"."""
    y = np.repeat(np.arange(len(class_sizes)), class_sizes)
    is_raised = y == np.array([[1], [1], [2]])
    values = np.random.default_rng(seed).normal(8, 1, (3, len(y))) + effect * is_raised
    table = pd.DataFrame(values, MARKERS).add_prefix(f"s{seed}_")
    return table, pd.DataFrame({"group": np.array(["a", "b", "c"])[y]}, table.columns)


def simulate_survival(seed, hazard, sample_count=400):
    """Return a cohort with a constant baseline `hazard`, which G0 raises."""
    generator = np.random.default_rng(seed)
    table = pd.DataFrame(generator.normal(8, 1, (3, sample_count)), MARKERS).add_prefix(f"s{seed}_")
    event_time = generator.exponential(1 / (hazard * np.exp(0.7 * (table.loc["G0"] - 8))))
    censoring_time = generator.uniform(2, 10, sample_count)
    columns = {"event": 1 * (event_time < censoring_time), "time": np.minimum(event_time, censoring_time)}
    return table, pd.DataFrame(columns, table.columns)


@pytest.fixture(scope="module")
def binary_model():
    values, metadata = simulate_classes(0, [1000, 1000])
    return dp.fit_panel(values, metadata["group"], MARKERS, "b", preset="log")


@pytest.fixture(scope="module")
def multiclass_model():
    values, metadata = simulate_classes(0, [600] * 3)
    return dp.fit_panel(values, metadata["group"], MARKERS, classes="all", preset="log")


@pytest.fixture(scope="module")
def survival_model():
    values, metadata = simulate_survival(0, hazard=0.2, sample_count=1500)
    return dp.fit_panel(values, metadata["event"], MARKERS, time=metadata["time"], preset="log")


@pytest.mark.parametrize("class_sizes", [[300, 300], [950, 50]])
@pytest.mark.parametrize("prevalence", [0.05, None])
def test_validate_external_assesses_calibration_at_the_model_prevalence(
    binary_model, class_sizes, prevalence
):
    model = dp.recalibrate(binary_model, prevalence=0.05)
    result = dp.validate_external(model, *simulate_classes(1, class_sizes), "group", prevalence=prevalence)
    assert result.performance["calibration_intercept"][0] == pytest.approx(0, abs=0.25)
    assert not get_calibration_warnings(result)
    assert not get_calibration_warnings(load_overview(model, [result]))


@pytest.mark.parametrize("class_sizes", [[300, 300], [950, 50]])
def test_validate_external_warns_of_risks_for_another_prevalence(binary_model, class_sizes):
    result = dp.validate_external(binary_model, *simulate_classes(1, class_sizes), "group", prevalence=0.05)
    assert result.performance["calibration_intercept"][0] == pytest.approx(np.log(0.05 / 0.95), abs=0.25)
    assert "too high on average" in get_calibration_warnings(result)[0]
    assert len(get_calibration_warnings(load_overview(binary_model, [result]))) == 1


def test_validate_external_takes_no_prevalence_from_a_recalibration_on_samples(binary_model):
    model = dp.recalibrate(binary_model, *simulate_classes(2, [200, 200]), "group")
    result = dp.validate_external(model, *simulate_classes(1, [100, 400]), "group")
    assert "too low on average" in get_calibration_warnings(result)[0]


def test_validate_external_warns_of_overconfident_risks(binary_model):
    result = dp.validate_external(binary_model, *simulate_classes(1, [300, 300], effect=0.4), "group")
    assert "too extreme" in get_calibration_warnings(result)[0]


def test_validate_external_assesses_each_class_at_the_model_proportions(multiclass_model):
    model = dp.recalibrate(multiclass_model, prevalence=[0.8, 0.1, 0.1])
    result = dp.validate_external(model, *simulate_classes(1, [200] * 3), "group")
    assert result.details["per_class"]["calibration_intercept"].abs().max() < 0.2
    assert not get_calibration_warnings(result)


def test_validate_external_warns_of_risks_for_other_class_proportions(multiclass_model):
    result = dp.validate_external(multiclass_model, *simulate_classes(1, [480, 60, 60]), "group")
    assert "too low on average (calibration intercept" in get_calibration_warnings(result)[0]


@pytest.mark.parametrize(("hazard", "finding"), [(0.1, "too high"), (0.4, "too low")])
def test_validate_external_warns_of_another_baseline_hazard(survival_model, hazard, finding):
    result = dp.validate_external(survival_model, *simulate_survival(1, hazard), "event")
    (warning,) = get_calibration_warnings(result)
    assert finding in warning


def test_validate_external_accepts_the_training_baseline_hazard(survival_model):
    result = dp.validate_external(survival_model, *simulate_survival(1, hazard=0.2), "event")
    assert not get_calibration_warnings(result)


@pytest.mark.parametrize("hazard", [0.1, 0.2, 0.4])
def test_validate_cohorts_ignores_calibration_under_another_treatment(survival_model, hazard):
    values, metadata = simulate_survival(1, hazard)
    cohort = {"counts": values, "metadata": metadata, "outcome": "event", "role": "other treatment"}
    evidence = dp.validate_cohorts(survival_model, {"treated": cohort})
    assert not get_calibration_warnings(evidence)
    assert not get_calibration_warnings(load_overview(survival_model, [evidence]))
