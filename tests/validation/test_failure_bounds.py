"""Negative results and failed samples in a validation."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import detectpanel_py as dp
from tests.validation.simulated import MARKERS, simulate_cohort

MAX_CT = 40.0


def simulate_on_off_markers(seed, undetected_code=MAX_CT, sample_count=120):
    """Return Ct values of three markers that most controls lack and of one control gene, and the metadata."""
    generator = np.random.default_rng(seed)
    is_case = np.arange(sample_count) % 2 == 1
    is_detected = generator.random((3, sample_count)) < np.where(is_case, 0.7, 0.08)
    markers = np.where(is_detected, generator.normal(31, 1.5, is_detected.shape), undetected_code)
    control_gene = generator.normal(25, 1, sample_count)
    sample_ids = [f"S{seed}_{index}" for index in range(sample_count)]
    values = pd.DataFrame([*markers, control_gene], [*MARKERS, "ACTB"], sample_ids)
    return values, pd.DataFrame({"group": np.where(is_case, "case", "control")}, sample_ids)


def simulate_follow_up(seed):
    """Return `simulate_cohort` with a time to death that G0 shortens."""
    values, metadata = simulate_cohort(seed)
    noise = np.random.default_rng(0).exponential(size=len(metadata))
    metadata["days"] = 100 * noise * np.exp(6 - values.loc["G0"])
    metadata["dead"] = np.arange(len(metadata)) % 4 > 0
    return values, metadata


@pytest.fixture(scope="module")
def cohort_with_failures():
    values, metadata = simulate_cohort(1)
    values.iloc[:, :3] = np.nan  # Two controls and a case are blank.
    values.iloc[:3, 3:6] = np.nan  # A control and two cases lack the markers.
    metadata.iloc[6, 0] = None  # One sample has no label.
    return values, metadata


@pytest.fixture(scope="module")
def validation_with_failures(fit, cohort_with_failures):
    return dp.validate_external(fit, *cohort_with_failures)


@pytest.mark.parametrize("undetected_code", [MAX_CT, np.nan])
@pytest.mark.parametrize("platform", ["same", "different"])
def test_validate_external_calls_a_sample_without_any_on_off_marker_negative(undetected_code, platform):
    training_values, training_metadata = simulate_on_off_markers(0, undetected_code)
    model = dp.fit_panel(training_values.loc[MARKERS], training_metadata["group"], MARKERS, preset="ct")
    assert len(model.training_sample_names) == len(training_metadata)

    values, metadata = simulate_on_off_markers(1, undetected_code)
    result = dp.validate_external(model, values.loc[MARKERS], metadata, "group", platform=platform)
    lacks_markers = ~(values.loc[MARKERS] < MAX_CT).any().to_numpy()
    assert lacks_markers.sum() > 40
    assert len(result.predictions) == len(metadata)
    assert (result.predictions["probability"][lacks_markers] < model.threshold).all()


def test_predict_gives_no_call_if_the_control_gene_fails_too():
    values, metadata = simulate_on_off_markers(0)
    values.iloc[:, 0] = MAX_CT
    model = dp.fit_panel(values, metadata["group"], MARKERS, preset="ct")
    assert model.training_sample_names == metadata.index[1:].tolist()
    values.iloc[:3, 1] = MAX_CT
    assert model.predict(values.iloc[:, :2], "table")["status"].tolist() == ["no marker measured", "ok"]


def test_failure_bounds_hold_the_counts_and_the_observed_values(validation_with_failures):
    bounds = validation_with_failures.failure_bounds.set_index("metric")
    expected = validation_with_failures.performance.loc[0, bounds.index].tolist()
    assert bounds["n_no_call"].tolist() == [6, 3, 3]
    assert bounds["observed"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(("column", "case_score"), [("worst", -1), ("best", 2)])
def test_failure_bounds_equal_the_extreme_completions(
    cohort_with_failures, validation_with_failures, column, case_score
):
    _, metadata = cohort_with_failures
    is_case = metadata["group"].dropna() == "case"
    scores = validation_with_failures.predictions.set_index("sample")["probability"].reindex(is_case.index)
    completed_scores = scores.fillna(is_case.map({True: case_score, False: 1 - case_score}))
    is_called_case = completed_scores >= validation_with_failures.threshold
    expected = [
        roc_auc_score(is_case, completed_scores),
        is_called_case[is_case].mean(),
        1 - is_called_case[~is_case].mean(),
    ]
    assert validation_with_failures.failure_bounds[column].tolist() == pytest.approx(expected)


def test_failure_bounds_of_the_concordance_index_equal_the_extreme_completions():
    settings = {"time": "days", "preset": "log", "force": MARKERS, "outer_repeats": 1}
    fit = dp.discover_panel(*simulate_follow_up(0), "dead", **settings)
    values, metadata = simulate_follow_up(1)
    values.iloc[:, :8] = np.nan
    result = dp.validate_external(fit, values, metadata)

    risks = result.predictions.set_index("sample")["risk_score"].reindex(metadata.index).to_numpy()
    days = metadata["days"].to_numpy()
    is_comparable = (days[:, None] < days) & metadata["dead"].to_numpy()[:, None]
    differences = (risks[:, None] - risks)[is_comparable]
    expected = [(differences > 0).mean(), 1 - (differences < 0).mean()]
    assert result.failure_bounds.loc[0, ["worst", "best"]].tolist() == pytest.approx(expected)


def test_failure_bounds_are_printed_and_reported(fit, validation_with_failures, tmp_path, no_figures):
    worst, best = validation_with_failures.failure_bounds.loc[0, ["worst", "best"]]
    report_path = dp.write_report(fit, tmp_path / "report.html", validations=validation_with_failures)
    for text in (repr(validation_with_failures), report_path.read_text(encoding="utf-8")):
        assert "7 of 80 samples" in text
        assert f"AUC {worst:.3f} to {best:.3f}" in text


def test_failure_bounds_are_exported(validation_with_failures, tmp_path):
    directory = dp.export_results(validation_with_failures, tmp_path)
    exported = pd.read_csv(directory / "validation_failure_bounds.csv")
    assert exported["worst"].tolist() == pytest.approx(
        validation_with_failures.failure_bounds["worst"].tolist()
    )
