"""Confounding by technical variables, as a discovery and a design check report it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import detectpanel_py as dp
from tests.discovery.simulated import SAMPLE_COUNT, Y, label_matrix, run_nested, simulate_noise_cohort

# It equals the outcome for about 80% of the samples.
CONFOUNDED_BATCH = np.where(np.random.default_rng(5).random(SAMPLE_COUNT) < 0.8, Y, 1 - Y)
DATES = ["2020-01-05", "2021-03-09"]


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize(
    ("column", "levels"),
    [
        ("batch", ["A", "B"]),
        ("Plate ID", ["A", "B"]),
        ("collection_site", ["A", "B"]),
        ("run_date", DATES),
        ("received", DATES),
    ],
)
def test_discover_panel_leads_with_the_auc_within_a_confounded_batch(column, levels, tmp_path):
    values, metadata = simulate_noise_cohort(**{column: np.array(levels)[CONFOUNDED_BATCH]})
    values.iloc[:10] += 3 * CONFOUNDED_BATCH
    fit = dp.discover_panel(values, metadata, "y", preset="log")
    row = fit.nested.confounding.set_index("variable").loc[column]
    assert row["AUC_alone"] == pytest.approx(roc_auc_score(Y, CONFOUNDED_BATCH), abs=0.01)
    assert fit.nested.performance["AUC"][0] > 0.72
    assert abs(row["AUC_within"] - 0.5) < 0.12

    finding = f"it is only {row['AUC_within']:.3f} among samples"
    summary = repr(fit)
    assert summary.index("confounded") < summary.index("Final panel")
    assert finding in fit.warnings[0]
    report = dp.write_report(fit, tmp_path / "report.html").read_text(encoding="utf-8")
    assert report.index(finding) < report.index('class="card"')
    assert "raised none" not in report


def test_run_technical_checks_accepts_real_signal_beside_a_confounded_batch():
    values, metadata = simulate_noise_cohort(batch=CONFOUNDED_BATCH)
    values.iloc[:3] += 1.5 * Y
    nested = run_nested(values, metadata)
    assert nested.confounding["AUC_within"][0] > 0.9
    assert not nested.confounded


def test_run_technical_checks_flags_a_batch_that_determines_the_outcome():
    values, metadata = simulate_noise_cohort(plate=2 * (np.arange(SAMPLE_COUNT) // 40) + Y)
    values.iloc[:10] += 2 * Y
    nested = run_nested(values, metadata)
    assert "confounded with 'plate', so the panel may measure" in nested.confounded
    assert np.isnan(nested.confounding["AUC_within"][0])


def test_run_technical_checks_tests_depth_and_missingness():
    rng = np.random.default_rng(0)
    feature_means = rng.lognormal(1, 1.5, 300)
    depths = rng.uniform(0.8, 1.2, SAMPLE_COUNT) * np.where(Y, 0.1, 1)
    counts = label_matrix(rng.poisson(np.outer(feature_means, depths)))
    values, metadata = simulate_noise_cohort()
    nested = run_nested(counts, metadata, preset="sparse_counts")
    assert nested.confounding.set_index("variable").loc["depth", "AUC_alone"] == 1
    assert "confounded with 'depth', so the panel may measure" in nested.confounded
    assert "'depth'" in run_nested(values + 2 * Y, metadata).confounded
    missing_in_cases = values.mask(rng.random(values.shape) < 0.6 * Y)
    assert "'missingness'" in run_nested(missing_in_cases, metadata).confounded


@pytest.mark.parametrize("seed", range(8))
def test_run_technical_checks_accepts_unrelated_batches(seed):
    rng = np.random.default_rng(seed)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, SAMPLE_COUNT), "D")
    batches = rng.integers(0, 30, SAMPLE_COUNT)
    sites = rng.choice(list("abc"), SAMPLE_COUNT)
    values, metadata = simulate_noise_cohort(seed, batch=batches, site=sites, date=dates)
    values.iloc[:3] += Y
    nested = run_nested(values, metadata)
    assert nested.confounding["variable"].tolist() == ["batch", "site", "date", "depth"]
    assert nested.confounding["AUC_alone"].mean() < 0.6
    assert nested.warnings == []


def test_run_technical_checks_flags_the_projects_of_the_pancreatic_cohort(real_cohort):
    counts, metadata = real_cohort("mirna_tcga_paad")
    assert "may measure" in dp.nested_validate_panels(counts, metadata, "group", "PrimaryTumor").confounded
    assert dp.check_design(metadata, "group").tier == "none: confounded"


def test_check_design_gives_no_tier_if_age_is_confounded():
    age = np.random.default_rng(0).normal(55, 8, SAMPLE_COUNT)
    _, metadata = simulate_noise_cohort()
    matched = dp.check_design(metadata.assign(age=age), "y", validation=200)
    older_cases = dp.check_design(metadata.assign(age=age + 14 * Y), "y", validation=200)
    assert matched.tier == "confirmatory"
    assert older_cases.tier == "none: confounded"
    assert older_cases.table["value"].iloc[-1] == pytest.approx(roc_auc_score(Y, age + 14 * Y))
