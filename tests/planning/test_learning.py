import pytest

import detectpanel_py as dp
from detectpanel_py.discovery.inputs import build_context
from detectpanel_py.discovery.nested import make_outer_splits
from detectpanel_py.discovery.settings import resolve_settings
from detectpanel_py.planning.learning import subsample_split
from tests.deployment.simulated import simulate_log_values

SETTINGS = {"preset": "log", "strategy": "accurate", "outer_repeats": 1}  # Those of `log_discovery`.


def test_learning_curve_ends_in_the_discovery(log_discovery, log_cohort):
    with pytest.warns(dp.PanelWarning, match="0.02 does not leave 3"):
        curve = dp.learning_curve(*log_cohort, "group", fractions=[0.02, 0.12], **SETTINGS)
    assert curve.table["n_train"].tolist() == [8, 64]
    assert "still rising" in curve.finding
    for column in ("AUC", "AUC_low", "sensitivity"):
        assert curve.table[column].iloc[-1] == log_discovery.nested.performance[column].item()


def test_learning_curve_finds_no_signal_in_noise():
    curve = dp.learning_curve(*simulate_log_values(2, effect=0), "group", fractions=0.5, **SETTINGS)
    assert "not clearly above 0.5" in curve.finding


def test_subsample_split_gives_nested_stratified_subsets_of_whole_subjects(log_cohort):
    values, metadata = log_cohort
    # Each patient has two samples of one class.
    patients = metadata.groupby("group").cumcount() // 2 + 100 * (metadata["group"] == "case")
    settings = resolve_settings(preset="log", groups="patient")
    context = build_context(values, metadata.assign(patient=patients), "group", None, settings)
    split = make_outer_splits(context)[0]
    quarter_indices = subsample_split(context, split, 0.25).analysis
    half_indices = subsample_split(context, split, 0.5).analysis

    assert set(quarter_indices) < set(half_indices) < set(split.analysis)
    assert set(patients.iloc[half_indices].value_counts()) == {2}
    assert context.cohort.y[half_indices].mean() == 0.5
