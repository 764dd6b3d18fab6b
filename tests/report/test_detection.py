"""Marker detection rates and technical variables, from the result to its plots, export and report."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.export.report import render_report
from detectpanel_py.plotting.dispatch import get_drawings
from detectpanel_py.plotting.images import render_image
from detectpanel_py.report.detection import describe_detection_gaps
from detectpanel_py.serialization.result_file import encode_result, read_result
from tests.outcomes import cohorts
from tests.report.helpers import render_text
from tests.report.test_figures import assert_figures_fit

GAP_SENTENCE = "G0 was detected in 2 of 14 control samples whose site is “north”, but in 16 of the other 16"


@pytest.fixture(scope="module")
def make_gapped_cohort(make_counts):
    """A function from a seed to a cohort in which G0 is zero in 12 of the 14 controls of one site."""

    def make_cohort(seed):
        counts, metadata = make_counts(seed, n=60)
        metadata["site"] = ["north"] * 28 + ["$south$"] * 28 + ["Smallville"] * 4
        metadata["date"] = np.resize(["2021-03-04"] * 2 + ["2020-11-30"] * 2, 60)
        counts.iloc[0, 0:24:2] = 0
        return counts.add_prefix(f"c{seed}", axis=1), metadata.add_prefix(f"c{seed}", axis=0)

    return make_cohort


@pytest.fixture(scope="module")
def gapped_fit(make_gapped_cohort, quick_discovery):
    return quick_discovery(*make_gapped_cohort(0), force=["G0"])


def get_counts(result, marker, variable):
    """Return (n_detected, n) by (level, class)."""
    table = result.marker_detection
    rows = table[(table["marker"] == marker) & (table["variable"] == variable)]
    return {(row["level"], row["class"]): (row["n_detected"], row["n"]) for row in rows.to_dict("records")}


def render_svg(result, plot_type, variable):
    return render_image(get_drawings(result)[plot_type].by_variable[variable]).content.decode()


def test_marker_detection_counts_zeros_by_class_and_level(gapped_fit):
    assert get_counts(gapped_fit, "G0", "all") == {("all", "control"): (18, 30), ("all", "case"): (30, 30)}
    by_site = get_counts(gapped_fit, "G0", "site")
    assert by_site["north", "control"] == (2, 14)
    assert by_site["other levels", "case"] == (2, 2)
    assert set(gapped_fit.marker_detection["marker"]) == set(gapped_fit.final_panel)


@pytest.mark.parametrize("platform", ["same", "different"])
def test_marker_detection_of_an_external_validation(gapped_fit, make_gapped_cohort, platform):
    validation = dp.validate_external(gapped_fit, *make_gapped_cohort(1), platform=platform)
    assert get_counts(validation, "G0", "site")["north", "control"] == (2, 14)
    assert describe_detection_gaps(validation)[0].startswith(GAP_SENTENCE)


@pytest.mark.parametrize("outcome_type", cohorts.OUTCOME_ARGUMENTS)
def test_marker_detection_counts_missing_values_for_each_outcome_type(outcome_type):
    values, metadata = cohorts.simulate_cohort(features=10)
    values.loc["f2", metadata["site"] == 1] = np.nan
    fit = cohorts.run_discovery(outcome_type, values, metadata, force=["f2"])
    counts = get_counts(fit, "f2", "site")
    assert {class_name for _, class_name in counts} == set(fit.nested.outcome.labels)
    for (level, _), (detected_count, sample_count) in counts.items():
        assert detected_count == (0 if level == "1" else sample_count)
    assert "Marker detection by site" in render_svg(fit, "detection", "site")


def test_report_shows_detection_and_technical_variables_without_dates_or_rare_levels(gapped_fit):
    text = render_text(gapped_fit)
    assert "G0 18 of 30 (60%) 30 of 30 (100%)" in text
    assert GAP_SENTENCE in text
    assert "The same PCA, coloured by date." in text
    assert ">2/14<" in render_svg(gapped_fit, "detection", "site")
    for plot_type in ("pca", "detection"):
        site_svg = render_svg(gapped_fit, plot_type, "site")
        assert ">$south$<" in site_svg
        assert "Smallville" not in site_svg
        date_svg = render_svg(gapped_fit, plot_type, "date")
        assert ">period 2<" in date_svg
        assert "2021-03" not in date_svg
    assert_figures_fit(gapped_fit)


def test_export_keeps_detection_and_technical_levels(gapped_fit, tmp_path):
    dp.export_results(gapped_fit, tmp_path)
    loaded = read_result(tmp_path)
    pd.testing.assert_frame_equal(loaded.marker_detection, gapped_fit.marker_detection, check_dtype=False)
    assert render_svg(loaded, "pca", "site") == render_svg(gapped_fit, "pca", "site")
    assert "Smallville" not in encode_result(loaded)
    assert "2021-03" not in encode_result(loaded)


@pytest.mark.usefixtures("no_figures")
def test_report_omits_detection_if_it_is_complete_or_unrecorded(awkward_fit, gapped_fit):
    assert awkward_fit.marker_detection.empty
    older_fit = replace(
        gapped_fit, marker_detection=None, nested=replace(gapped_fit.nested, technical_levels=None)
    )
    for fit in (awkward_fit, older_fit):
        assert "Detection rate of each marker" not in render_report(fit)
        with pytest.raises(dp.InputError, match="sometimes undetected"):
            dp.plot(fit, "detection")
    with pytest.raises(dp.InputError, match="The result has none"):
        dp.plot(older_fit, "pca", by="site")


def test_plot_refuses_an_unknown_variable_and_a_type_without_variables(gapped_fit):
    with pytest.raises(dp.InputError, match=r"'age', which is not a technical variable.*'site', 'date'"):
        dp.plot(gapped_fit, "pca", by="age")
    with pytest.raises(dp.InputError, match="'roc' does not use"):
        dp.plot(gapped_fit, by="site")


def test_describe_detection_gaps_finds_tau_at_one_site(real_cohort):
    fit = dp.discover_panel(*real_cohort("csf_proteomics_ad"), "group", "AD", preset="intensity")
    [sentence] = describe_detection_gaps(fit)
    assert "P10636-6 was detected in 4 of 31 control samples whose study is “Sweden”" in sentence
