"""Leave-one-study-out and temporal validation of studies that each have their own scale."""

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from tests.validation.simulated import get_warning_codes
from tests.validation.simulated_studies import OUTCOMES, simulate_studies, simulate_study, split_assays

# With forced markers, no inner split can change a panel.
SETTINGS = {"preset": "log", "force": ["G0", "G1"], "panel_size": 2, "outer_v": 2, "outer_repeats": 1}
ARGUMENTS = {"study": "study", **SETTINGS, **OUTCOMES["binary"]}


def get_study_probabilities(result, study):
    return result.predictions.query("study == @study")["probability"].tolist()


@pytest.fixture(scope="module")
def result():
    return dp.leave_one_study_out(*simulate_studies((0.5, 0.3, 0.7, 0)), platform="different", **ARGUMENTS)


def test_held_out_studies_have_the_metrics_of_the_discovery(result):
    expected = result.fit.nested.per_study
    assert result.fit.nested.settings["strategy"] == "accurate"
    columns = ["n", "AUC", "AUC_low", "sensitivity", "specificity", "calibration_intercept"]
    np.testing.assert_allclose(result.per_study[columns][:3].astype(float), expected[columns])
    assert result.transfer.to_numpy().min() > 0.75
    assert result.platform == "different"
    assert "not its outcomes" in result.methods
    assert "rescaled_within_cohort" in get_warning_codes(result)


@pytest.mark.parametrize("outcome", ["multiclass", "survival"])
def test_held_out_studies_of_several_assays_have_the_metric_of_the_discovery(outcome):
    values, metadata = simulate_studies()
    settings = SETTINGS | {
        "preset": {"rna": "log", "protein": "intensity"},
        "force": ["rna:G0", "protein:G1"],
    }
    result = dp.leave_one_study_out(
        split_assays(values), metadata, study="study", platform="different", **settings, **OUTCOMES[outcome]
    )
    metric_name = result.fit.nested.outcome.metric.name
    # The inner splits have other seeds. They calibrate the probabilities, which reorders a few samples.
    np.testing.assert_allclose(
        result.per_study[metric_name], result.fit.nested.per_study[metric_name], atol=0.01
    )


def test_study_with_one_class_is_listed_and_not_scored(result):
    row = result.per_study.iloc[-1]
    assert (row["study"], row["n"]) == ("D", 36)
    assert np.isnan(row["specificity"])
    assert len(result.dropped_samples) == 36
    assert "study_not_scored" in get_warning_codes(result)


def test_predictions_depend_on_neither_the_outcomes_nor_the_scale_of_the_held_out_study(result):
    values, metadata = simulate_studies()
    is_held_out = metadata["study"] == "A"
    metadata.loc[is_held_out, "group"] = np.where(np.arange(48) < 8, "case", "control")
    values.loc[:, is_held_out] = 0.5 * values.loc[:, is_held_out] + 3
    changed = dp.leave_one_study_out(values, metadata, platform="different", **ARGUMENTS)
    assert get_study_probabilities(changed, "A") == pytest.approx(get_study_probabilities(result, "A"))


def test_refits_are_compared_on_one_scale(result):
    values, metadata = simulate_studies()
    is_reference = metadata["study"] == "B"  # of the refit without A
    values.loc[:, is_reference] = 0.5 * values.loc[:, is_reference] + 3
    changed = dp.leave_one_study_out(values, metadata, platform="different", **ARGUMENTS)
    pd.testing.assert_frame_equal(changed.parameter_stability, result.parameter_stability)


def test_two_combined_studies_are_harmonised_by_default_and_share_no_training_subject():
    studies = {name: simulate_study(seed, offset_sd=1.5) for seed, name in enumerate("AB")}
    combined = dp.combine_studies(studies, presets="log")
    combined.obs["subject"] = [f"P{index % 90}" for index in range(96)]
    arguments = {name: value for name, value in ARGUMENTS.items() if name != "preset"}
    result = dp.leave_one_study_out(combined, groups="subject", **arguments)
    assert result.platform == "different"
    assert result.per_study["n_training"].tolist() == [42, 42]
    assert result.per_study[["sensitivity", "specificity"]].to_numpy().min() > 0.65
    assert list(result.fit.final_model.study_sources) == ["A", "B"]


def test_same_platform_on_combined_studies_recommends_the_other_platform():
    combined = dp.combine_studies({"A": simulate_study(0), "B": simulate_study(1)}, presets="log")
    result = dp.leave_one_study_out(combined, platform="same", **ARGUMENTS)
    remedies = " ".join(warning.remedy for warning in result.warnings)
    assert result.platform == "same"
    assert 'platform="different"' in remedies
    assert 'study="study"' not in remedies


def test_one_study_with_both_classes_is_refused():
    with pytest.raises(dp.InputError, match="Only study 'A'"):
        dp.leave_one_study_out(*simulate_studies((0.5, 0)), platform="different", **ARGUMENTS)


def test_validate_temporal_scores_later_samples_as_predict_does_and_leaves_out_a_new_study():
    values, metadata = simulate_studies()
    metadata["year"] = np.where(metadata["study"] == "C", 2021, 2019 + np.arange(len(metadata)) % 3)
    later = dp.validate_temporal(values, metadata, date="year", cutoff=2020, **ARGUMENTS)
    samples = later.predictions["sample"]
    assert set(metadata.loc[samples, "study"]) == {"A", "B"}
    expected = later.fit.final_model.predict(values[samples], metadata=metadata)
    assert later.predictions["probability"].tolist() == pytest.approx(expected.tolist())
    pd.testing.assert_index_equal(
        pd.Index(later.dropped_samples["sample"]), metadata.index[-40:], check_names=False
    )
    assert "study_not_scored" in get_warning_codes(later)


def test_samples_that_mapped_a_study_with_one_class_cannot_validate_the_model(result):
    values, metadata = simulate_studies((0.5, 0.3, 0.7, 0))
    sample_ids = metadata.index[metadata["study"] == "D"]
    model = result.fit.final_model
    assert dp.validate_external(model, values[sample_ids], metadata.loc[sample_ids]).independent is False
    some_ids = sample_ids[:12]
    assert dp.validate_external(result.fit, values[some_ids], metadata.loc[some_ids]).independent is None
