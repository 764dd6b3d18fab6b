"""The outer loop: folds that fail, and folds that are small or degenerate."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import detectpanel_py as dp
from tests.discovery.simulated import Y, run_nested, simulate_noise_cohort

SINGLE_SPLIT = [(range(30), range(30, 40))]


@pytest.fixture(scope="module")
def strict_and_fallback():
    """Two runs with a `min_auc` that leaves some folds too few candidates: without and with the fallback."""
    values, metadata = simulate_noise_cohort()
    values.iloc[:4] += 0.62 * Y
    tables = run_nested(values, metadata).candidate_tables.values()
    min_auc = np.median([table["discrimination_AUC"][2] for table in tables])
    strict = run_nested(values, metadata, min_auc=min_auc, allow_fallback=False)
    return strict, run_nested(values, metadata, min_auc=min_auc, allow_fallback=True)


def test_run_folds_completes_failed_folds_with_the_fallback(strict_and_fallback):
    strict, fallback = strict_and_fallback
    failed_ids = strict.errors["split_id"]
    assert 2 <= len(failed_ids) <= 8
    expected = fallback.predictions[fallback.predictions["split_id"].isin(failed_ids)]
    assert strict.completed_predictions.equals(expected.reset_index(drop=True))


def test_performance_includes_failed_folds_and_outer_summary_does_not(strict_and_fallback):
    strict, fallback = strict_and_fallback
    completed_aucs = fallback.split_metrics.set_index("split_id").loc[strict.errors["split_id"], "AUC"]
    successful_aucs = strict.split_metrics["AUC"]
    assert strict.performance["AUC"][0] == pytest.approx(np.mean([*successful_aucs, *completed_aucs]))
    assert strict.outer_summary["mean_outer_AUC"][0] == pytest.approx(successful_aucs.mean())
    predictions = pd.concat([strict.predictions, strict.completed_predictions])
    sensitivity = predictions["predicted"][predictions["observed"] == 1].mean()
    assert strict.performance["sensitivity"][0] == sensitivity
    assert dp.performance_table(strict)["sensitivity"][0] == sensitivity


@pytest.mark.usefixtures("no_figures")
def test_summary_and_report_mention_completed_folds(strict_and_fallback, tmp_path):
    strict, _ = strict_and_fallback
    assert "completed by the fallback" in repr(strict)
    report = dp.write_report(strict, tmp_path / "report.html").read_text(encoding="utf-8")
    assert "failed and used a fallback" in report


def test_leave_one_study_out_scores_a_study_whose_discovery_fails():
    values, metadata = simulate_noise_cohort(site=np.repeat(list("abc"), 40))
    values.iloc[:3, :80] += 2.2 * Y[:80]
    result = dp.leave_one_study_out(values, metadata, "y", study="site", preset="log", min_auc=0.78)
    assert result.per_study["AUC"].notna().all()
    assert any("so that every study" in warning for warning in result.warnings)


def test_run_folds_scores_folds_of_two_samples(make_counts, quick_discovery):
    nested = quick_discovery(*make_counts(0, n=12, effect=0.5)).nested
    folds = [fold for _, fold in nested.predictions.groupby("split_id")]
    expected = [roc_auc_score(fold["observed"], fold["probability"]) for fold in folds]
    assert min(map(len, folds)) == 2
    assert nested.split_metrics["AUC"].tolist() == expected
    assert nested.outer_summary["mean_outer_AUC"][0] == pytest.approx(np.mean(expected))


def test_outer_summary_has_no_sd_for_a_single_split(make_counts, quick_discovery):
    nested = quick_discovery(*make_counts(6), splits=SINGLE_SPLIT).nested
    assert np.isnan(nested.outer_summary["sd_outer_AUC"][0])
    assert (nested.searches["R01F01"].results["sd_CV_AUC"] == 0).all()


def test_run_folds_scores_a_constant_prediction_as_chance(make_counts, quick_discovery):
    counts, metadata = make_counts(6)
    counts.iloc[:, 30:] = 500
    nested = quick_discovery(counts, metadata, splits=SINGLE_SPLIT).nested
    assert nested.split_metrics["AUC"][0] == 0.5
