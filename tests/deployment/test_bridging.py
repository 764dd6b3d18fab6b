"""A transfer changes only what its bridging samples support, and removes the weight of failed assays."""

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.deployment.method_comparison import fit_mapping_from_pairs
from tests.deployment.simulated import (
    compute_sensitivity_specificity,
    run_quick_discovery,
    simulate_counts,
    simulate_ct_values,
    simulate_log_values,
)
from tests.validation.simulated import get_warning_codes

DEAD_ASSAY_SIMULATORS = {
    "background": lambda sample_count: np.random.default_rng(0).normal(3, 0.1, sample_count),
    "constant": lambda sample_count: np.full(sample_count, 3.0),
    "undetected": lambda sample_count: np.full(sample_count, np.nan),
}


def get_carry_over_flags(model):
    return model.history[0].markers["carries_over"].tolist()


@pytest.mark.parametrize("failure", DEAD_ASSAY_SIMULATORS)
@pytest.mark.parametrize("has_cases", [False, True])
@pytest.mark.parametrize("unit", [1, 0.3])
def test_transfer_model_gives_a_dead_assay_zero_weight(log_discovery, failure, has_cases, unit):
    values, metadata = simulate_log_values(4, n=430)
    values = unit * values - 1
    dead_marker = log_discovery.final_panel[0]
    values.loc[dead_marker] = unit * DEAD_ASSAY_SIMULATORS[failure](values.shape[1])
    bridging_ids = metadata.index[has_cases | (metadata["group"] == "control")][:30]
    with pytest.warns(dp.PanelWarning, match=f"'{dead_marker}' could not be transferred"):
        model = dp.transfer_model(log_discovery, values[bridging_ids], metadata.loc[bridging_ids])
    assert get_carry_over_flags(model) == [False, True, True]
    assert model.coefficients[1] == 0
    rates = compute_sensitivity_specificity(
        model, values.drop(columns=bridging_ids), metadata.drop(bridging_ids)
    )
    assert rates.min() > 0.72
    assert set(model.predict(values.loc[model.features], "table")["status"]) == {"ok"}


def test_transfer_model_detects_two_dead_assays_of_three(log_discovery):
    values, metadata = simulate_log_values(4, n=30, case_fraction=0)
    values.loc[log_discovery.final_panel[:2]] = np.random.default_rng(0).normal(3, 0.1, (2, 30))
    assert get_carry_over_flags(dp.transfer_model(log_discovery, values, metadata)) == [False, False, True]


def test_transfer_model_rejects_a_panel_of_dead_assays(log_discovery):
    values, metadata = simulate_log_values(4, n=30, case_fraction=0)
    values.loc[log_discovery.final_panel] = np.random.default_rng(0).normal(3, 0.1, (3, 30))
    with pytest.raises(dp.InputError, match="seem to give no signal"):
        dp.transfer_model(log_discovery, values, metadata)
    # Without other features, this could be a change of unit.
    model = dp.transfer_model(log_discovery, values.loc[log_discovery.final_panel], metadata)
    assert "all_markers_compressed" in get_warning_codes(model)


def test_transfer_model_detects_noise_of_the_usual_spread_from_both_classes():
    fit = run_quick_discovery(*simulate_log_values(1, n=200), preset="log")
    values, metadata = simulate_log_values(4, n=120)
    values.loc[fit.final_panel[1]] = values.loc["G50"]
    assert get_carry_over_flags(dp.transfer_model(fit, values, metadata)) == [True, False, True]


@pytest.mark.parametrize("normalisation", ["references", "panel"])
def test_transfer_model_detects_a_dead_ct_assay_despite_normalisation(count_discoveries, normalisation):
    original = count_discoveries[normalisation].final_model
    counts, metadata = simulate_counts(4, n=30, case_fraction=0)
    ct_values = simulate_ct_values(counts, original)
    ct_values.loc[original.features[1]] = np.random.default_rng(0).normal(35, 0.1, 30)
    model = dp.transfer_model(original, ct_values, metadata, "group", preset="ct")
    assert get_carry_over_flags(model) == [True, False, True]
    assert model.coefficients[2] == 0


@pytest.mark.parametrize("normalisation", ["references", "panel"])
def test_transfer_model_reduces_the_weight_of_an_uncorrelated_marker(
    normalisation, count_cohort, count_discoveries
):
    original = count_discoveries[normalisation].final_model
    counts, _ = count_cohort
    failed_marker = original.features[1]
    ct_values = simulate_ct_values(counts, original).iloc[:, :40]
    ct_values.loc[failed_marker] = np.random.default_rng(0).normal(25, 1, 40)
    with pytest.warns(dp.PanelWarning, match=f"'{failed_marker}' could not be transferred"):
        model = dp.transfer_model(original, ct_values, paired_with=counts, preset="ct")
    assert get_carry_over_flags(model) == [True, False, True]
    assert abs(model.coefficients[2]) < 0.6 * abs(original.coefficients[2])


def test_transfer_model_gives_a_paired_assay_that_is_never_detected_zero_weight(log_discovery, log_cohort):
    values, _ = log_cohort
    new_values = values.iloc[:, :20] + 1
    new_values.loc[log_discovery.final_panel[2]] = np.nan
    assert dp.transfer_model(log_discovery, new_values, paired_with=values).coefficients[3] == 0


def test_transfer_model_keeps_the_weight_of_a_marker_near_its_detection_limit(log_discovery):
    values, metadata = simulate_log_values(4, n=30, case_fraction=0)
    values.loc["G1"] = values.loc["G1"].where(values.loc["G1"].rank(ascending=False) <= 2)
    model = dp.transfer_model(log_discovery, values, metadata)
    assert all(get_carry_over_flags(model))
    assert "marker_rarely_detected" in get_warning_codes(model)


def test_transfer_model_rarely_changes_the_scores_without_a_shift(log_discovery):
    new_values, _ = simulate_log_values(100, n=200)
    expected = log_discovery.predict(new_values, "link")
    is_unchanged = []
    for seed in range(10, 22):
        model = dp.transfer_model(log_discovery, *simulate_log_values(seed, n=16))
        assert "marker_not_transferred" not in get_warning_codes(model)
        differences = model.predict(new_values, "link", check_scale=False) - expected
        is_unchanged.append(differences.abs().max() < 1e-9)
    assert np.mean(is_unchanged) >= 0.75


def test_transfer_model_keeps_the_scores_if_the_pairs_show_no_bias(log_discovery, log_cohort):
    values, _ = log_cohort
    true_values = values.iloc[:, :20]
    new_noise, original_noise = np.random.default_rng(0).normal(0, 0.2, (2, *true_values.shape))
    model = dp.transfer_model(
        log_discovery, true_values + new_noise, paired_with=true_values + original_noise
    )
    assert "no shift was evident" in model.history[0].description
    pd.testing.assert_series_equal(model.predict(values), log_discovery.predict(values))


def test_transfer_model_uses_the_median_residual_as_the_paired_intercept(log_discovery, log_cohort):
    values = log_cohort[0].iloc[:, :21]
    new_values = 0.5 * values + np.random.default_rng(0).exponential(0.1, values.shape)
    model = dp.transfer_model(log_discovery, new_values, paired_with=values)
    for row in model.history[0].markers.itertuples():
        residuals = values.loc[row.marker] - row.slope * new_values.loc[row.marker]
        assert row.intercept == pytest.approx(residuals.median())


def test_fit_mapping_from_pairs_allows_for_error_in_both_measurements_and_an_outlier():
    true_values, original_noise, new_noise = np.random.default_rng(0).normal(size=(3, 1, 600))
    original = 3 + 2 * (true_values + 0.5 * original_noise)
    new = true_values + 0.5 * new_noise
    original[0, 0] = 500
    mapping = fit_mapping_from_pairs(original, new, is_relative=False)
    assert mapping.intercept[0] == pytest.approx(3, abs=0.12)
    assert mapping.slope[0] == pytest.approx(2, abs=0.12)  # Least squares would give 1.6.
