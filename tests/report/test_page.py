import base64
import re
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import detectpanel_py as dp
from detectpanel_py.export.report import render_report
from tests.report.helpers import extract_text, render_text


@pytest.fixture(scope="module")
def page(awkward_fit):
    return render_report(awkward_fit)


def test_render_page_orders_conclusion_performance_diagnostics_and_sections(page, awkward_fit):
    text = extract_text(page)
    performance = awkward_fit.nested.performance.iloc[0]
    expected_phrases = [
        "Conclusion",
        *awkward_fit.final_panel,
        "Next step",
        f"AUC {performance['AUC']:.3f} 95% CI {performance['AUC_low']:.3f} to {performance['AUC_high']:.3f}",
        f"Sensitivity {performance['sensitivity']:.3f}",
        "Level of evidence: nested cross-validation",
        "Diagnostics",
        "60 analysed: 30 <i>case</i>, 30 control",
        "Nogueira's index",
        " ".join(awkward_fit.final_model.formula().split()),
        "We analysed 30 features in 60 samples",
        "Flow of participants",
    ]
    positions = [text.index(phrase) for phrase in expected_phrases]
    assert positions == sorted(positions)


def test_render_page_names_a_final_marker_that_no_split_selected(awkward_fit, page, no_figures):
    marker = awkward_fit.final_panel[0]
    nested = awkward_fit.nested
    frequencies = nested.feature_frequency[nested.feature_frequency["feature"] != marker]
    fit = replace(awkward_fit, nested=replace(nested, feature_frequency=frequencies))
    assert f"includes {marker}, which no outer split selected" in render_text(fit)
    assert "no outer split selected" not in page


def test_render_page_omits_training_performance(page, awkward_fit, training_set_validation, no_figures):
    training_auc = f"{awkward_fit.final_model.training_metrics['AUC'][0]:.3f}"
    assert f"{training_set_validation.performance['AUC'][0]:.3f}" == training_auc
    assert training_auc not in extract_text(page)

    text = render_text(awkward_fit, [training_set_validation])
    assert training_auc not in text
    assert "This is not a validation" in text
    assert "Level of evidence: nested cross-validation" in text


def test_render_page_gives_no_evidence_level_without_held_out_samples(awkward_fit, training_set_validation):
    assert "Level of evidence: none" in render_text(awkward_fit.final_model)
    assert "Level of evidence: none" in render_text(training_set_validation)


def test_render_page_escapes_user_text_and_loads_no_resource(page):
    assert not re.search(r"<(script|i|link|iframe)\b|url\(|@import", page)
    for url in re.findall(r'(?:src|href)="([^"]*)', page):
        assert url.startswith(("data:", "#"))
    encoded_images = re.findall(r'base64,([^"]*)', page)
    assert len(encoded_images) == 10
    for encoded_image in encoded_images:
        svg = ElementTree.fromstring(base64.b64decode(encoded_image))
        assert not svg.findall(".//{*}script")


@pytest.mark.parametrize(
    ("name", "expected_phrase"),
    [
        ("external", "Positive predictive value at a prevalence of 0.1"),
        ("temporal", "samples dated up to"),
        ("studies", "Alternative thresholds"),
        ("cohorts", "Only discrimination is assessed"),
        ("permutation", "from 20 permutations"),
        ("design", "discovery balance"),
    ],
)
def test_render_page_reports_on_each_validation_alone(awkward_results, name, expected_phrase, no_figures):
    result = getattr(awkward_results, name)
    text = render_text(result)
    assert expected_phrase in text
    assert not re.search(r"\b(nan|None)\b", text)
    for warning in result.warnings:
        assert warning in text


def test_render_page_gives_no_evidence_level_for_a_cohort_of_one_class(awkward_fit, make_awkward_cohort):
    counts, metadata = make_awkward_cohort(4)
    validation = dp.validate_external(awkward_fit, counts, metadata[metadata["group"] == "control"])
    text = render_text(validation)
    assert "No AUC" in text
    assert "Level of evidence: none" in text
    assert "Specificity" in text


def test_render_page_states_that_a_panel_is_empty(empty_panel_fit, no_figures):
    text = render_text(empty_panel_fit)
    assert "there is no panel" in text
    assert "not shown to be better than chance" in text


def test_render_page_accounts_for_excluded_samples_and_features(make_awkward_cohort):
    counts, metadata = make_awkward_cohort(0)
    metadata.iloc[:2, 0] = np.nan
    fit = dp.discover_panel(
        counts,
        metadata[:-3],
        "group",
        min_auc=0.5,
        exclude=["G8"],
        covariates="site",
        reference_features=["G9"],
        outer_repeats=1,
    )
    text = render_text(fit)
    assert "60 in the matrix or" in text
    assert "−3 left out: not in" in text
    assert "−2 left out: outcome" in text
    assert "55 analysed" in text
    assert "−1 excluded" in text
    assert "Covariates: site" in text
    assert "Reference features: G9" in text


def test_render_report_neither_reads_nor_changes_matplotlib_state(page, awkward_fit):
    figure_numbers = pyplot.get_fignums()
    with matplotlib.rc_context({"text.color": "white", "text.usetex": True}):
        expected_params = dict(matplotlib.rcParams)
        assert render_report(awkward_fit) == page
        assert dict(matplotlib.rcParams) == expected_params
    assert pyplot.get_fignums() == figure_numbers


def test_write_report_does_not_import_pyplot(tmp_path):
    script = """
import sys
import detectpanel_py as dp

fit = dp.discover_panel(*dp.load_example(), "group", "BCR/ABL", preset="log", outer_repeats=1)
dp.write_report(fit, sys.argv[1])
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "report.html"], check=True)


def test_write_report_replaces_an_earlier_report(awkward_results, awkward_fit, tmp_path):
    path = dp.write_report(awkward_results.design, tmp_path / "report.html")
    dp.write_report(awkward_fit.final_model, path)
    assert "logit" in path.read_text("utf-8")


def test_write_report_refuses_to_replace_another_file_or_a_directory(awkward_fit, tmp_path):
    other_file = tmp_path / "counts.csv"
    other_file.write_text("user data")
    for path in (other_file, tmp_path):
        with pytest.raises(dp.InputError, match="not a report"):
            dp.write_report(awkward_fit, path)
    assert other_file.read_text() == "user data"


def test_write_report_explains_a_missing_directory(awkward_results, tmp_path):
    with pytest.raises(dp.InputError, match="Cannot write"):
        dp.write_report(awkward_results.design, tmp_path / "absent" / "report.html")
