import numpy as np
import pytest

import detectpanel_py as dp
from tests.discovery.simulated import run_quick_discovery, simulate_cohort


def test_accurate_finds_a_suppressor_variable():
    expression, metadata = simulate_cohort(n=300, shifts=(1.5,))
    expression.loc["f0"] += expression.loc["f1"] * 1.5  # f1 has no signal, but explains f0's noise.
    fit = run_quick_discovery(expression, metadata, "accurate", panel_size=2)
    assert fit.final_panel == ["f0", "f1"]
    assert fit.final_model.threshold_method == "midpoint"
    assert fit.nested.comparators["added_AUC"][0] > 0.05


@pytest.fixture
def cohort_with_near_copies():
    """A cohort in which f1 and f2 are noisy copies of the marker f0."""
    expression, metadata = simulate_cohort(shifts=(3,))
    for feature in ("f1", "f2"):
        expression.loc[feature] = expression.loc["f0"] + 0.2 * expression.loc[feature]
    return expression, metadata


def test_accurate_selects_one_of_several_near_copies(cohort_with_near_copies):
    fit = run_quick_discovery(*cohort_with_near_copies, "accurate")
    for _, panel in fit.nested.split_coefficients.groupby("split_id")["feature"]:
        assert panel.isin(["f0", "f1", "f2"]).sum() == 1


def test_accurate_fails_if_all_candidates_are_near_copies(cohort_with_near_copies):
    expression, metadata = cohort_with_near_copies
    with pytest.raises(dp.InputError, match="near-copies"):
        run_quick_discovery(expression.iloc[:3], metadata, "accurate")


def test_accurate_keeps_markers_that_correlate_only_through_the_outcome():
    fit = run_quick_discovery(*simulate_cohort(shifts=(10, 10, 10)), "accurate")
    assert fit.final_panel == ["f0", "f1", "f2"]


def test_accurate_size_range_matches_separate_runs():
    cohort = simulate_cohort(shifts=(1, 0.8, 0.6, 0.4))
    size_table = run_quick_discovery(*cohort, "accurate", panel_size=range(1, 7)).nested.size_table
    for size in (1, 3, 6):
        expected = run_quick_discovery(*cohort, "accurate", panel_size=size).nested.performance["AUC"][0]
        assert size_table.set_index("panel_size")["AUC"][size] == pytest.approx(expected)


@pytest.mark.parametrize("shifts", [(2.0,), (1.0, 1.0, -1.0, 1.0)])
def test_accurate_panel_size_follows_the_number_of_true_markers(shifts):
    fit = run_quick_discovery(*simulate_cohort(n=400, shifts=shifts), "accurate", panel_size=range(1, 11))
    assert set(fit.final_panel[: len(shifts)]) == {f"f{index}" for index in range(len(shifts))}
    assert len(fit.final_panel) <= len(shifts) + 1


def test_accurate_shrinks_the_probabilities_on_noise():
    fit = run_quick_discovery(*simulate_cohort(n=60, features=400, shifts=()), "accurate")
    new_expression, _ = simulate_cohort(seed=1, n=2000, features=400, shifts=())
    assert fit.predict(new_expression).std() < 0.15


def test_accurate_is_calibrated_on_signal():
    fit = run_quick_discovery(*simulate_cohort(n=300), "accurate")
    new_expression, new_metadata = simulate_cohort(seed=1, n=4000)
    probability = fit.predict(new_expression)
    is_high = probability > 0.7
    assert probability[is_high].mean() == pytest.approx(new_metadata["y"][is_high].mean(), abs=0.03)


def test_accurate_is_robust_to_an_outlier():
    expression, metadata = simulate_cohort()
    clean_fit = run_quick_discovery(expression, metadata, "accurate")
    expression.iloc[0, -1] = 40  # A control, far above every case.
    outlier_fit = run_quick_discovery(expression, metadata, "accurate")
    other_samples = expression.iloc[:, :-1]
    assert set(outlier_fit.final_panel) == set(clean_fit.final_panel)
    assert outlier_fit.predict(other_samples).corr(clean_fit.predict(other_samples)) > 0.99
    assert "min(max(" in str(outlier_fit.final_model.formula())


def simulate_specific_marker(seed, sample_count):
    """Return a cohort in which f0 is shifted in every case, and f1 is very high in 4 of 9 cases."""
    expression, metadata = simulate_cohort(seed, sample_count, features=20, shifts=(1.25,))
    is_high = metadata["y"] & (np.arange(sample_count) % 9 < 4)
    expression.loc["f1"] = expression.loc["f1"] * 0.3 + 3 * is_high
    return expression, metadata


def test_accurate_aim_specificity_prefers_a_marker_that_is_absent_from_controls():
    cohort = simulate_specific_marker(0, 2000)
    new_expression, new_metadata = simulate_specific_marker(1, 4000)
    is_case = new_metadata["y"]
    sensitivities = {}
    for aim in ("auc", "specificity"):
        score = run_quick_discovery(*cohort, "accurate", panel_size=1, aim=aim).predict(new_expression)
        sensitivities[aim] = (score[is_case] > score[~is_case].quantile(0.98)).mean()
    assert sensitivities["specificity"] > sensitivities["auc"] + 0.1
