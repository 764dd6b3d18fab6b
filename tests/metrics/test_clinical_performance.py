"""The clinical metrics through the public functions. See also benchmarks/interval_coverage.py."""

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.metrics.delong import estimate_auc
from detectpanel_py.metrics.prediction_tables import build_binary_scored_samples
from tests.discovery.simulated import run_quick_discovery, simulate_cohort

MODERATE_SHIFTS = (0.8, 0.8, 0.8)


def simulate_external_cohort(**options):
    """Return a cohort whose sample ids differ from those of `simulate_cohort`."""
    expression, metadata = simulate_cohort(1, **options)
    return expression.add_prefix("new"), metadata.add_prefix("new", axis=0)


def test_grey_zone_is_exported_and_meets_its_targets_in_another_cohort(tmp_path):
    fit = run_quick_discovery(
        *simulate_cohort(n=400, shifts=MODERATE_SHIFTS), "accurate", grey_zone=(0.95, 0.9)
    )
    dp.export_results(fit, tmp_path, report=True)
    expression, metadata = simulate_external_cohort(n=3000, shifts=MODERATE_SHIFTS)
    is_case = metadata["y"]
    zones = dp.load_model(tmp_path / "panel.json").predict(expression, "table")["zone"]
    assert (zones[is_case] != "negative").mean() == pytest.approx(0.95, abs=0.035)
    assert (zones[~is_case] != "positive").mean() == pytest.approx(0.9, abs=0.035)

    is_grey = zones == "grey"
    estimated = dp.performance_table(fit).iloc[0]
    assert estimated["grey_share_low"] < is_grey.mean() < estimated["grey_share_high"]
    validated = dp.validate_external(fit, expression, metadata, prevalence=0.1).performance
    assert validated["grey_share"][0] == pytest.approx(is_grey.groupby(is_case).mean() @ [0.9, 0.1])
    assert "in the grey zone" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_grey_zone_is_empty_if_one_threshold_meets_both_targets():
    fit = run_quick_discovery(*simulate_cohort(shifts=(4, 4, 4)), "accurate", grey_zone=0.9)
    assert np.ptp(fit.final_model.grey_zone) == 0
    assert dp.performance_table(fit)["grey_share"][0] == 0


def test_operating_table_meets_its_targets_in_another_cohort():
    fit = run_quick_discovery(*simulate_cohort(n=400, shifts=MODERATE_SHIFTS), "accurate")
    table = dp.validate_external(
        fit, *simulate_external_cohort(n=3000, shifts=MODERATE_SHIFTS)
    ).operating_table
    assert table["cutoff"].tolist() == fit.operating_table["cutoff"].tolist()
    achieved = np.where(table["measure"] == "sensitivity", table["sensitivity"], table["specificity"])
    np.testing.assert_allclose(achieved, table["target"], atol=0.08)


def test_performance_table_intervals_are_wider_in_subgroups():
    fit = run_quick_discovery(*simulate_cohort(n=200, shifts=(0.7, 0.7, 0.7)), "accurate", outer_repeats=4)
    table = dp.performance_table(fit, subgroup=np.arange(200) % 3)
    for name in ("AUC", "sensitivity", "specificity", "calibration_slope"):
        widths = table[f"{name}_high"] - table[f"{name}_low"]
        assert (widths[1:] > widths[0]).all()


def test_performance_table_subgroup_interval_allows_for_selection():
    fit = run_quick_discovery(*simulate_cohort(n=120, shifts=(0.6, 0.6, 0.6)), "accurate")
    row = dp.performance_table(fit, subgroup=["everyone"] * 120).iloc[1]
    scored = build_binary_scored_samples(fit.nested.held_out)
    expected = estimate_auc(scored, fit.nested.variance_inflation.factor)
    assert (row["AUC"], row["AUC_low"], row["AUC_high"]) == expected
    assert row["AUC_low"] < estimate_auc(scored)[1] - 0.02


def test_plot_roc_curve_has_the_reported_auc():
    fit = run_quick_discovery(*simulate_cohort(n=50, shifts=MODERATE_SHIFTS), "original", outer_repeats=3)
    fpr, sensitivity = dp.plot(fit, "roc").lines[0].get_data()
    assert np.trapezoid(sensitivity, fpr) == pytest.approx(fit.nested.performance["AUC"][0])


def test_validate_external_on_another_platform_keeps_the_rates_and_ranks_without_labels():
    training, training_metadata = simulate_cohort(n=300)
    model = dp.fit_panel(
        training, training_metadata["y"], ["f0", "f1", "f2"], preset="log", threshold_method="midpoint"
    )
    expression, metadata = simulate_external_cohort(n=1000, positives=50)

    def validate_rescaled(sample_sheet):
        return dp.validate_external(
            model, 3 * expression + 7, sample_sheet, "y", platform="different", preset="log"
        )

    same_platform = dp.validate_external(model, expression, metadata, "y")
    other_platform = validate_rescaled(metadata)
    rates = ["sensitivity", "specificity"]
    np.testing.assert_allclose(other_platform.performance[rates], same_platform.performance[rates], atol=0.04)
    assert np.isnan(other_platform.performance["calibration_intercept"][0])
    relabelled = validate_rescaled(metadata.assign(y=metadata["y"].to_numpy()[::-1]))
    assert (
        other_platform.predictions["probability"].rank().equals(relabelled.predictions["probability"].rank())
    )


def test_validate_external_reports_the_auc_added_to_the_covariates():
    def simulate_with_age(seed):
        expression, metadata = simulate_cohort(seed, n=400, shifts=MODERATE_SHIFTS)
        metadata["age"] = 60 + 8 * (np.random.default_rng(seed + 9).normal(size=400) + metadata["y"])
        return expression.add_prefix(str(seed)), metadata.add_prefix(str(seed), axis=0)

    fit = run_quick_discovery(*simulate_with_age(0), "accurate", covariates="age")
    expression, metadata = simulate_with_age(1)
    validation = dp.validate_external(
        dp.PanelModel.from_json(fit.final_model.to_json()), expression, metadata, "y"
    )
    age_auc = dp.confusion_metrics(metadata["y"], metadata["age"] / 200)["AUC"][0]
    row = validation.comparators.iloc[0]
    assert row["model"] == "covariates alone"
    assert row["AUC"] == pytest.approx(age_auc)
    assert row["added_AUC"] == pytest.approx(validation.performance["AUC"][0] - age_auc)
    assert 0 < row["added_low"] < row["added_AUC"]


def test_discover_panel_prevalence_reaches_the_tables_and_the_summary(tmp_path):
    fit = run_quick_discovery(*simulate_cohort(), "accurate", prevalence=0.02)
    row = pd.read_csv(dp.export_results(fit, tmp_path) / "nested_measures.csv").iloc[0]
    true_positive_fraction = 0.02 * row["sensitivity"]
    false_positive_fraction = 0.98 * (1 - row["specificity"])
    assert row["PPV"] == pytest.approx(
        true_positive_fraction / (true_positive_fraction + false_positive_fraction)
    )
    assert f"PPV {row['PPV']:.3f}" in repr(fit)
    assert "Calibration slope" in repr(fit)
    assert dp.net_benefit(fit)["threshold"].max() == 0.4


def test_validate_external_net_benefit_adjusts_from_the_training_prevalence():
    fit = run_quick_discovery(*simulate_cohort(n=200), "accurate")
    validation = dp.validate_external(fit, *simulate_external_cohort(n=1000, positives=100), prevalence=0.05)
    predictions = validation.predictions
    positive_rates = (predictions["probability"] >= 0.5).groupby(predictions["observed"]).mean()
    net_benefit = validation.net_benefit.set_index("threshold")["net_benefit"]
    assert net_benefit[0.05] == pytest.approx(0.05 * (positive_rates[1] - positive_rates[0]))
