"""Thresholds for a target sensitivity or specificity, through the public functions."""

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.selection import thresholds
from tests.discovery.simulated import run_quick_discovery, simulate_cohort

HIGH_SENSITIVITY = {"threshold_method": "sensitivity", "threshold_target": 0.95}


@pytest.mark.parametrize("method", ["sensitivity", "specificity"])
def test_discover_panel_sets_a_target_threshold_in_each_split(make_counts, quick_discovery, method):
    fit = quick_discovery(*make_counts(effect=0.7), threshold_method=method, threshold_target=0.95)
    assert fit.final_model.training_metrics[method][0] >= 0.95
    assert fit.nested.split_metrics["threshold"].nunique() == 5


def test_discover_panel_uses_a_fixed_threshold_in_every_split(make_counts, quick_discovery):
    fit = quick_discovery(*make_counts(effect=0.7), threshold_method="fixed", threshold_target=0.95)
    assert fit.final_model.training_metrics["threshold"][0] == 0.95
    assert fit.nested.split_metrics["threshold"].nunique() == 1


@pytest.mark.parametrize("strategy", ["original", "accurate"])
def test_set_selection_thresholds_meets_the_target_on_new_patients(strategy):
    shifts = (0.9,) * 5
    new_expression, new_metadata = simulate_cohort(999, n=2000, shifts=shifts)
    classifier = dp.PanelClassifier(
        strategy=strategy, n_jobs=1, threshold_method="sensitivity", threshold_target=0.9
    )
    sensitivities = []
    for seed in range(30):
        expression, metadata = simulate_cohort(seed, n=60, shifts=shifts)
        calls = classifier.fit(expression.T, metadata["y"]).predict(new_expression.T)
        sensitivities.append(calls[new_metadata["y"]].mean())
    assert np.mean(sensitivities) == pytest.approx(0.9, abs=0.03)


def test_discover_panel_warns_once_of_too_few_cases_for_the_target():
    with pytest.warns(dp.PanelWarning) as records:
        run_quick_discovery(*simulate_cohort(n=30), "accurate", **HIGH_SENSITIVITY)
    assert sum("at least 19 cases, and there are 15" in str(record.message) for record in records) == 1


def test_discover_panel_rejects_too_few_cases_for_the_confidence():
    with pytest.raises(dp.InputError, match="at least 59 cases"):
        run_quick_discovery(*simulate_cohort(n=30), "accurate", threshold_confidence=0.95, **HIGH_SENSITIVITY)


def test_discover_panel_rejects_a_confidence_without_a_target():
    with pytest.raises(dp.InputError, match="needs a target"):
        run_quick_discovery(*simulate_cohort(n=30), "accurate", threshold_confidence=0.95)


def test_target_threshold_that_calls_every_sample_positive_gives_a_warning():
    expression, metadata = simulate_cohort(features=1, shifts=(1,))
    expression = expression.clip(lower=1)
    with pytest.warns(dp.PanelWarning, match=r"nearly all samples as positive"):
        dp.fit_panel(expression, metadata["y"], ["f0"], preset="log", **HIGH_SENSITIVITY)
    with pytest.warns(dp.PanelWarning, match=r"nearly all samples as positive"):
        run_quick_discovery(expression, metadata, "accurate", panel_size=1, **HIGH_SENSITIVITY)


def test_set_thresholds_by_inner_cv_keeps_subjects_whole(monkeypatch):
    recorded_splits = []
    collect_scores = thresholds.collect_held_out_scores

    def record_splits(context, splits, scores):
        recorded_splits.extend(splits)
        return collect_scores(context, splits, scores)

    monkeypatch.setattr(thresholds, "collect_held_out_scores", record_splits)
    expression, metadata = simulate_cohort()
    subjects = np.arange(100) // 2
    dp.fit_panel(expression, metadata["y"], ["f0"], preset="log", grey_zone=0.8, groups=subjects)
    assert len(recorded_splits) == 5
    for split in recorded_splits:
        assert set(np.bincount(subjects[split.assessment])) == {0, 2}
