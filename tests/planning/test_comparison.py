import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.metrics import paired
from detectpanel_py.metrics.scored_samples import ScoredSamples
from tests.deployment.simulated import run_quick_discovery, simulate_counts, simulate_log_values

# Each has an outcome "y" and two scores, "a" and "b", with the results of R's pROC.
PROC_COHORTS = json.loads(Path(__file__).with_name("roc_test.json").read_text())["cohorts"]


def build_proc_tables(recording, copy_count=1):
    """Return a matrix with the feature "b", and metadata with "y" and "a"."""
    table = pd.DataFrame({column: recording[column] * copy_count for column in ("y", "a", "b")})
    table = table.add_prefix("s", axis=0)
    return table[["b"]].T, table[["y", "a"]]


@pytest.fixture(scope="module")
def new_cohort():
    return simulate_log_values(2, n=30)


@pytest.mark.parametrize("name", PROC_COHORTS)
def test_compare_panels_matches_proc(name):
    expected = PROC_COHORTS[name]
    comparison = dp.compare_panels({"a": "a", "b": "b"}, *build_proc_tables(expected), "y")
    difference = comparison.differences.iloc[0]
    limits = difference[["AUC_difference_low", "AUC_difference_high"]].tolist()
    assert comparison.table["AUC"].tolist() == pytest.approx(expected["auc"], abs=1e-12)
    assert limits == pytest.approx(expected["limits"], abs=1e-9)
    assert difference["p_value"] == pytest.approx(expected["p_value"], abs=1e-9)
    assert comparison.table["sensitivity"].tolist() == pytest.approx(expected["sensitivity"], abs=1e-9)
    interval_width = difference["sensitivity_difference_high"] - difference["sensitivity_difference_low"]
    assert interval_width == pytest.approx(2 * 1.96 * expected["sensitivity_sd"], rel=0.15)


def test_compute_weighted_sensitivities_matches_proc_with_ties():
    expected = PROC_COHORTS["tied"]
    scored = ScoredSamples.from_single_repeat(np.array(expected["y"]), np.array(expected["a"]))
    unit_weights = np.ones((1, len(expected["y"])))
    sensitivity = paired._compute_weighted_sensitivities(scored, unit_weights, 0.1).item()
    assert sensitivity == pytest.approx(expected["sensitivity"][0])


def test_compare_panels_gains_no_precision_from_copies_of_a_subject():
    expected = PROC_COHORTS["plain"]
    values, metadata = build_proc_tables(expected, copy_count=2)
    metadata = metadata.assign(patient=np.arange(len(metadata)) % len(expected["y"]))
    comparison = dp.compare_panels({"a": "a", "b": "b"}, values, metadata, "y", groups="patient")
    assert comparison.differences["p_value"].item() == pytest.approx(expected["p_value"])


def test_compare_panels_uses_the_samples_that_every_entry_scores(count_discoveries):
    fit = count_discoveries["library"]
    counts, metadata = simulate_counts(3, n=100)
    metadata = metadata.assign(age=metadata["age"].mask(np.arange(100) < 4))
    relative_abundance = counts.loc["G2"] / counts.sum()
    entries = {"panel": fit, "G2": "G2", "manual": -relative_abundance.iloc[::-1], "age": "age"}
    with pytest.warns(dp.PanelWarning, match="^4 of .* left out"):
        comparison = dp.compare_panels(entries, counts, metadata, lower="G2")

    validation = dp.validate_external(fit, counts.iloc[:, 4:], metadata.iloc[4:])
    assert comparison.table["AUC"].iloc[0] == validation.performance["AUC"].item()
    assert comparison.table["independent"].iloc[0] == "yes"
    assert len(comparison.differences) == 6
    assert comparison.differences["AUC_difference_low"].iloc[0] > 0
    # The feature is normalised like the model's markers, so it ranks the samples as the manual score does.
    equal_pair = comparison.differences.set_index(["first", "second"]).loc["G2", "manual"]
    assert equal_pair["AUC_difference"] == 0
    assert equal_pair["p_value"] == 1
    assert equal_pair["AUC_difference_high"] > 0


def test_compare_panels_pairs_discoveries_on_the_same_folds(log_discovery, log_cohort, tmp_path, no_figures):
    weak_discovery = run_quick_discovery(*log_cohort, preset="log", exclude=["G0", "G1", "G2", "G3"])
    comparison = dp.compare_panels({"strong": log_discovery, "weak": weak_discovery.nested})
    columns = ["AUC", "AUC_low", "AUC_high"]
    expected = pd.concat([log_discovery.nested.performance, weak_discovery.nested.performance])
    assert np.allclose(comparison.table[columns], expected[columns])

    directory = dp.export_results(log_discovery, tmp_path)
    exported_difference = dp.compare_panels({"strong": directory, "weak": weak_discovery}).differences.iloc[0]
    difference = comparison.differences.iloc[0]
    assert 0 < exported_difference["AUC_difference_low"] <= difference["AUC_difference_low"]
    assert exported_difference["AUC_difference"] == pytest.approx(difference["AUC_difference"])


def test_compare_panels_refuses_discoveries_on_other_folds(log_discovery, log_cohort):
    other_discovery = run_quick_discovery(*log_cohort, preset="log", seed=5)
    with pytest.raises(dp.InputError, match="cannot be paired"):
        dp.compare_panels({"a": log_discovery, "b": other_discovery})


@pytest.mark.parametrize(
    ("other_entries", "message"),
    [
        ({}, "from 2 to"),
        ({"b": "agee"}, "not a column of the sample sheet"),
        ({"b": "group"}, "not a number"),
    ],
)
def test_compare_panels_explains_invalid_entries(log_discovery, new_cohort, other_entries, message):
    with pytest.raises(dp.InputError, match=message):
        dp.compare_panels({"a": log_discovery} | other_entries, *new_cohort)


def test_compare_panels_refuses_a_model_without_new_samples(log_discovery):
    with pytest.raises(dp.InputError, match="only discoveries"):
        dp.compare_panels({"a": log_discovery, "b": log_discovery.final_model})


def test_compare_panels_warns_of_a_feature_below_chance(log_discovery, new_cohort):
    with pytest.warns(dp.PanelWarning, match="Name 'b' in `lower`"):
        dp.compare_panels({"a": log_discovery, "b": "G2"}, *new_cohort)


def test_compare_panels_refuses_to_reverse_a_model():
    training_values = pd.DataFrame([[1.0, 2, 4, 3, 5, 6]], ["G0"])
    model = dp.fit_panel(training_values, [0, 0, 0, 1, 1, 1], ["G0"], preset="log")
    values = pd.DataFrame([[1.0, 3, 2, 5]], ["G0"], list("abcd"))
    metadata = pd.DataFrame({"y": [0, 0, 1, 1]}, list("abcd"))
    with pytest.raises(dp.InputError, match="its own direction"):
        dp.compare_panels({"panel": model, "feature": "G0"}, values, metadata, "y", lower="panel")
