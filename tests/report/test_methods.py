"""Each sentence of the methods text, against the result that it describes."""

import re

import numpy as np
import pytest
from sklearn.model_selection import KFold

import detectpanel_py as dp
from detectpanel_py.report.references import REFERENCES, find_cited_references
from tests.discovery.simulated import run_quick_discovery, simulate_cohort
from tests.outcomes import cohorts
from tests.report.helpers import build_methods_text, render_text


@pytest.mark.parametrize(
    ("settings", "expected_phrases", "absent_phrase"),
    [
        (
            {},
            [
                "2 repeats of stratified 5-fold",
                "mean ≥ 100",
                "counts per million",
                "log2(value + 1)",
                "top 5",
            ],
            "supplied",
        ),
        ({"splits": KFold(3)}, ["3 outer splits supplied by the analyst"], "stratified"),
        ({"groups": "age", "seed": 9}, ["subjects in column 'age'", "seed was 9"], "supplied"),
        (
            {"strategy": "accurate", "min_auc": 0.5},
            ["forward selection", "halfway", "calibrated by logistic regression"],
            "AUC ≥",
        ),
        (
            {"strategy": "lasso", "l1_ratio": 0.5, "n_subsamples": 4, "class_weight": "balanced"},
            ["elastic net (L1 ratio 0.5)", "4 stratified", "weighted equally"],
            "combination",
        ),
        (
            {"panel_size": [2, 3], "force": "G7", "covariates": ["site", "age"], "reference_features": 2},
            ["2 or 3 markers", "include G7", "included site and age", "2 most stable"],
            "per million",
        ),
        (
            {"threshold_method": "sensitivity", "threshold_target": 0.9},
            ["sensitivity of 0.9", "order statistic"],
            "Youden",
        ),
    ],
)
def test_build_methods_paragraphs_follows_the_settings(
    run_awkward_discovery, settings, expected_phrases, absent_phrase
):
    text = build_methods_text(run_awkward_discovery(**settings))
    for phrase in expected_phrases:
        assert phrase in text
    assert absent_phrase not in text


def test_build_methods_paragraphs_reports_the_vote_and_the_variance_inflation():
    fit = run_quick_discovery(*simulate_cohort(n=40, shifts=(0.4,) * 9), "original", outer_repeats=2)
    text = build_methods_text(fit)
    vote_counts = fit.nested.panel_frequency["count"]
    assert vote_counts[0] < 5
    assert f"in {vote_counts[0]} of 10 valid outer splits" in text
    assert ("tied with" in text) == (vote_counts[0] == vote_counts[1])
    assert "a method of this software" in text
    assert f"multiplied by {fit.nested.variance_inflation.factor:.2f}" in text


def test_build_methods_paragraphs_names_imputed_covariates():
    values, metadata = simulate_cohort()
    metadata = metadata.assign(age=np.arange(100.0) % 7, sex=np.arange(100) % 2)
    complete_fit = run_quick_discovery(values, metadata, "accurate", covariates=["age", "sex"])
    assert "imputed" not in build_methods_text(complete_fit)

    metadata.loc[metadata.index[3], "age"] = np.nan
    imputed_fit = run_quick_discovery(values, metadata, "accurate", covariates=["age", "sex"])
    assert "Missing values of age were imputed" in build_methods_text(imputed_fit)


def test_build_methods_paragraphs_describes_mapping_transform_and_imputation_on_another_platform():
    fit = run_quick_discovery(*simulate_cohort(), "accurate")
    log_values, metadata = simulate_cohort(1)
    intensities = (2 ** (log_values + 10)).add_prefix("new").add_prefix("probe_", axis=0)
    intensities.iloc[0, :2] = np.nan
    feature_map = {name: name.removeprefix("probe_") for name in intensities.index}
    validation = dp.validate_external(
        fit, intensities, metadata.add_prefix("new", axis=0), platform="different", feature_map=feature_map
    )
    text = build_methods_text(fit, [validation])
    assert "f0 as probe_f0" in text
    assert "log2(value + 1)" in text
    assert "of f0 were imputed in 2 samples" in text
    assert "case mix" in text


def test_build_methods_paragraphs_says_that_a_self_normalising_panel_imputes_the_minimum():
    log_values, metadata = simulate_cohort()
    counts = 2 ** (log_values + 10)
    counts.iloc[0, 0] = np.nan
    fit = dp.discover_panel(counts, metadata, "y", preset="counts", reference_features="panel")
    expected_phrase = "the training samples' lowest abundance"
    assert expected_phrase in build_methods_text(fit)
    assert expected_phrase in " ".join(fit.warnings)


def test_build_methods_paragraphs_names_the_survival_filter_by_its_own_metric():
    fit = cohorts.run_discovery("survival", *cohorts.simulate_cohort(), min_auc=0.51)
    assert "single-marker concordance ≥ 0.51" in build_methods_text(fit)


def test_find_cited_references_lists_each_cited_work_and_no_other(no_figures):
    threshold_settings = {
        "threshold_method": "specificity",
        "threshold_target": 0.8,
        "threshold_confidence": 0.8,
    }
    fit = run_quick_discovery(*simulate_cohort(), "lasso", **threshold_settings)
    methods_text = build_methods_text(fit)
    assert len(re.findall(r" (?:19|20)\d\d\b", methods_text)) == 9
    assert len(find_cited_references(methods_text)) == 9
    report_text = render_text(fit)
    assert "Stability selection. Journal" in report_text
    assert REFERENCES["Youden 1950"][:30] not in report_text
