"""The performance estimate with repeated subjects, and the comparators."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import detectpanel_py as dp
from tests.discovery.simulated import SAMPLE_IDS, Y, label_matrix, run_nested, simulate_noise_cohort


def test_estimate_performance_keeps_matched_pairs_together():
    rng = np.random.default_rng(0)
    metadata = pd.DataFrame({"y": Y[:60], "subject": np.arange(60) // 2}, SAMPLE_IDS[:60])
    grouped_aucs = []
    ungrouped_aucs = []
    for _ in range(12):
        values = np.repeat(rng.normal(size=(300, 30)), 2, axis=1) + 0.3 * rng.normal(size=(300, 60))
        values[:3] += 0.9 * Y[:60]
        matrix = label_matrix(values)
        grouped_aucs.append(run_nested(matrix, metadata).performance["AUC"][0])
        ungrouped_aucs.append(run_nested(matrix, metadata, groups=False).performance["AUC"][0])
    assert np.mean(grouped_aucs) > 0.8
    assert np.mean(ungrouped_aucs) < np.mean(grouped_aucs) - 0.05


def test_estimate_performance_interval_counts_subjects_not_samples():
    values, metadata = simulate_noise_cohort()
    values.iloc[:3] += Y
    tripled_values = pd.concat([values.add_suffix(suffix) for suffix in "abc"], axis=1)
    tripled_metadata = pd.concat([metadata.add_suffix(suffix, axis=0) for suffix in "abc"])
    single = run_nested(values, metadata).performance.iloc[0]
    tripled = run_nested(tripled_values, tripled_metadata).performance.iloc[0]
    expected_width = single["AUC_high"] - single["AUC_low"]
    assert tripled["AUC_high"] - tripled["AUC_low"] == pytest.approx(expected_width, rel=0.1)


@pytest.mark.parametrize("strategy", ["original", "accurate", "lasso"])
def test_evaluate_comparators_uses_the_best_marker_of_each_training_fold(strategy):
    values, metadata = simulate_noise_cohort()
    values.iloc[:6] += np.outer([0.7, 0.9, 1.3, 1.2, 0.8, 0.6], Y)
    nested = run_nested(values, metadata, strategy=strategy, outer_repeats=1)
    matrix = values.to_numpy()
    expected = []
    for split in nested.splits:
        training_aucs = [roc_auc_score(Y[split.analysis], row[split.analysis]) for row in matrix]
        best_marker = matrix[np.argmax(training_aucs)]
        expected.append(roc_auc_score(Y[split.assessment], best_marker[split.assessment]))
    assert nested.comparators["AUC"][0] == pytest.approx(np.mean(expected))


@pytest.mark.parametrize("strategy", ["original", "accurate"])
@pytest.mark.parametrize("covariates", [(), ("age",)])
def test_evaluate_comparators_finds_no_gain_of_one_marker_over_itself(strategy, covariates):
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.standard_t(2, (4, 80)), list("abcd")).add_prefix("s")
    metadata = pd.DataFrame({"y": np.arange(80) % 2, "age": rng.normal(60, 8, 80)}, values.columns)
    settings = {"features": ["a"], "panel_size": 1, "covariates": covariates, "outer_repeats": 1}
    nested = dp.discover_panel(values, metadata, "y", preset="log", strategy=strategy, **settings).nested
    rows = nested.comparators[nested.comparators["model"] != "covariates alone"]
    assert rows["AUC"].tolist() == pytest.approx([nested.performance["AUC"].item()] * 2)
    assert not rows[["added_AUC", "added_low", "added_high"]].to_numpy().any()
