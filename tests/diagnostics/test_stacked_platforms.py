import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.diagnostics.stacked_platforms import find_stacked_platforms
from tests.diagnostics.simulated import build_frame

Y = np.arange(120) % 2
STUDY = np.repeat([0, 1, 2], [60, 40, 20])


@pytest.fixture
def stacked_cohort():
    """Return three studies with their own probe effects. G0 is the only marker."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, 120)) + rng.normal(10, 4, (40, 3))[:, STUDY]
    values[0] += 2.5 * Y
    counts = build_frame(values)
    return counts, pd.DataFrame({"group": Y}, counts.columns)


def list_critical_codes(result):
    return [warning.code for warning in result.warnings if warning.severity == "critical"]


def run_discovery(counts, metadata, **settings):
    return dp.discover_panel(counts, metadata, "group", preset="log", strategy="accurate", **settings)


@pytest.mark.parametrize(
    ("columns", "settings", "expected_text"),
    [
        ({}, {}, "Groups of 60, 40 and 20 samples"),
        ({"study": STUDY}, {}, "column 'study'"),
        ({"source": STUDY}, {"batch": "source"}, "column 'source'"),
    ],
)
def test_discover_panel_reports_stacked_studies_first_and_omits_comparators(
    stacked_cohort, columns, settings, expected_text
):
    counts, metadata = stacked_cohort
    fit = run_discovery(counts, metadata.assign(**columns), **settings)
    assert fit.warnings[0].code == "stacked_platforms"
    assert fit.warnings[0].severity == "critical"
    assert repr(fit).index(expected_text) < repr(fit).index("Final panel")
    assert fit.nested.comparators.empty


def test_batch_effect_is_not_reported_as_a_filtered_matrix():
    rng = np.random.default_rng(0)
    is_case = np.arange(80) < 40
    is_shifted = np.where(np.arange(80) % 8 == 0, ~is_case, is_case)
    values = pd.DataFrame(rng.normal(8, 1, (200, 80)) + 6 * is_shifted).rename(
        index="G{}".format, columns="S{}".format
    )
    metadata = pd.DataFrame(
        {"group": is_case.astype(int), "batch": np.where(is_shifted, "A", "B")}, values.columns
    )
    codes = {warning.code for warning in run_discovery(values, metadata).warnings}
    assert codes & {"confounded", "stacked_platforms"}
    assert "markers_preselected" not in codes


def test_write_report_shows_stacked_studies_first(stacked_cohort, tmp_path):
    page = dp.write_report(run_discovery(*stacked_cohort), tmp_path / "report.html").read_text(
        encoding="utf-8"
    )
    assert page.index("not on one measurement scale") < page.index('class="card"')


def test_discover_panel_accepts_standardised_studies(stacked_cohort):
    counts, metadata = stacked_cohort
    standardised = counts.T.groupby(STUDY).transform(lambda values: (values - values.mean()) / values.std()).T
    nested = run_discovery(standardised, metadata.assign(study=STUDY)).nested
    assert list_critical_codes(nested) == []
    assert nested.comparators["added_AUC"][0] == pytest.approx(0, abs=0.03)


@pytest.mark.parametrize("concordant_tenths", [8, 10])
def test_discover_panel_reports_confounding_platform_without_column(concordant_tenths):
    rng = np.random.default_rng(0)
    platform = np.where(np.arange(120) % 10 < concordant_tenths, Y, 1 - Y)
    values = rng.normal(size=(80, 120)) + rng.normal(12, 5, (80, 2))[:, platform]
    counts = build_frame(values)
    nested = run_discovery(counts, pd.DataFrame({"group": Y}, counts.columns)).nested
    assert "'measurement scale'" in nested.confounded


def test_find_stacked_platforms_ignores_library_sizes():
    rng = np.random.default_rng(0)
    means = 2 ** (rng.uniform(7, 11, (80, 1)) + rng.normal(0, 0.5, (80, 120))) * np.where(STUDY, 30, 1)
    counts = build_frame(rng.poisson(means))
    metadata = pd.DataFrame({"group": Y, "study": STUDY}, counts.columns)
    assert (
        list_critical_codes(dp.nested_validate_panels(counts, metadata, "group", strategy="accurate")) == []
    )


@pytest.mark.parametrize("sample_count", [12, 30, 300])
def test_find_stacked_platforms_ignores_other_structure(sample_count):
    rng = np.random.default_rng(0)
    y = np.arange(sample_count) % 2
    noise = rng.normal(size=(60, sample_count))
    effects = rng.normal(size=(60, 1))
    cohorts = {
        "classes": noise + 3 * effects * y,
        "loading": noise + 3 * rng.normal(size=sample_count),
        "one outlier": noise + 20 * (np.arange(sample_count) == 0),
        "sex-linked features": noise + 10 * (np.arange(60) < 6)[:, None] * (np.arange(sample_count) % 4 < 2),
        "constant": np.ones(noise.shape),
    }
    for name, values in cohorts.items():
        assert find_stacked_platforms(values, y, []) is None, name
