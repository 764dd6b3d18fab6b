"""The warnings of a discovery: each is issued, and is in the printed and the HTML summary."""

import numpy as np
import pytest

import detectpanel_py as dp
from tests.discovery.simulated import SAMPLE_COUNT, Y, label_matrix, run_nested, simulate_noise_cohort


def assert_reported(fit, issued_warnings, phrase):
    assert phrase in repr(fit)
    assert phrase in fit._repr_html_()
    assert any(phrase in str(warning.message) for warning in issued_warnings)


def list_codes(result):
    return [warning.code for warning in result.warnings]


def test_discover_panel_reports_failed_splits(make_counts, quick_discovery):
    cohort = make_counts(6)
    tables = quick_discovery(*cohort).nested.candidate_tables.values()
    min_auc = max(table["discrimination_AUC"].nlargest(3).min() for table in tables)
    with pytest.warns(dp.PanelWarning) as issued:
        fit = quick_discovery(*cohort, min_auc=min_auc)
    assert_reported(fit, issued, "failed in 4 of 5 outer splits")
    assert_reported(fit, issued, "The reported AUC covers every split")
    assert fit.nested.errors["stage"].tolist() == ["candidate selection"] * 4
    assert "Samples scored: 40 of 40" in repr(fit.nested)


def test_discover_panel_reports_the_fallback_and_an_unstable_panel(make_counts, quick_discovery):
    noise = make_counts(0, features=200, effect=0)
    with pytest.warns(dp.PanelWarning) as issued:
        fit = quick_discovery(*noise, min_auc=0.95, allow_fallback=True, preselection_weights=(0, 1))
    assert any("5 of 5 outer splits, so the fallback" in str(warning.message) for warning in issued)
    assert "unstable_panel" in list_codes(fit)


def test_discover_panel_and_fit_panel_report_duplicate_markers(make_counts, quick_discovery):
    counts, metadata = make_counts(6)
    counts.loc["G0b"] = counts.loc["G0"]
    with pytest.warns(dp.PanelWarning) as issued:
        fit = quick_discovery(counts, metadata, force=["G0", "G0b"])
    assert_reported(fit, issued, "duplicate markers")
    assert_reported(fit, issued, "G0 = G0b")
    with pytest.warns(dp.PanelWarning, match="G0 = G0b"):
        dp.fit_panel(counts, metadata["group"], ["G0", "G0b"])


def test_discover_panel_issues_no_warning_for_clean_data(make_counts, quick_discovery, recwarn):
    counts, metadata = make_counts(6)
    fit = quick_discovery(counts, metadata)
    fit.predict(counts)
    assert not fit.warnings
    assert not recwarn.list


def test_build_preselection_warnings_detects_each_form_of_preselection():
    _, metadata = simulate_noise_cohort()
    values = label_matrix(np.random.default_rng(0).normal(size=(2000, SAMPLE_COUNT)))
    best_features = dp.evaluate_markers(values, Y)["feature"][:40]
    assert "markers_preselected" in list_codes(run_nested(values, metadata, force="G0"))
    assert "markers_preselected" in list_codes(run_nested(values, metadata, features=best_features))
    assert "markers_preselected" in list_codes(run_nested(values.loc[best_features], metadata))
    assert list_codes(run_nested(values[:40], metadata)) == []
