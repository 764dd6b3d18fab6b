"""Reports from results and from their exports, and a report's figures and tables as files."""

import json
import re

import anndata
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import detectpanel_py as dp
from detectpanel_py.cli import main
from detectpanel_py.export.report import render_report
from detectpanel_py.serialization.result_file import read_result

MARKER_NAMES = {"G0": "<b>ABL1", "G1": "=PON2", "G2": "ABL1"}
DISPLAYED_NAME = "=PON2 (G1)"


@pytest.fixture(scope="module")
def training_cohort(make_counts):
    return make_counts(0, 80)


@pytest.fixture(scope="module")
def named_fit(training_cohort, quick_discovery):
    return quick_discovery(*training_cohort, marker_names=MARKER_NAMES, strategy="accurate")


def list_reported_settings(fit):
    settings_paragraph = render_report(fit).partition("<h3>Settings")[2].partition("</p>")[0]
    return set(re.findall(r"(\w+)=", settings_paragraph))


def test_marker_names_appear_in_summaries_and_reports(named_fit, make_counts, no_figures):
    assert named_fit.final_panel == ["G0", "G1", "G2"]
    model = dp.PanelModel.from_json(named_fit.final_model.to_json())
    validation = dp.validate_external(model, *make_counts(1), "group")
    for result in named_fit, model, validation:
        assert DISPLAYED_NAME in repr(result)
    for result in named_fit, validation:
        page = render_report(result)
        assert "<li>&lt;b&gt;ABL1 (G0)</li>" in page
        text_before_assay_sheet = page.partition("Assay sheet</h2>")[0]
        assert not re.search(r"<t[hd][^>]*>G1\b", text_before_assay_sheet)


@pytest.mark.parametrize("plot_type", ["markers", "feature_frequency", "coefficients"])
def test_marker_names_appear_in_plots(named_fit, plot_type):
    axes = dp.plot(named_fit, plot_type)
    pyplot.close(axes.figure)
    assert DISPLAYED_NAME in [label.get_text() for label in axes.get_yticklabels()]


def test_marker_names_appear_in_export(named_fit, tmp_path):
    dp.export_results(named_fit, tmp_path)
    for file_name in "final_panel.csv", "assay_sheet.csv":
        assert pd.read_csv(tmp_path / file_name)["name"].tolist() == ["<b>ABL1", "'=PON2", "ABL1"]


def test_marker_names_can_be_anndata_column(training_cohort, quick_discovery):
    counts, metadata = training_cohort
    feature_table = pd.DataFrame({"symbol": counts.index.map(MARKER_NAMES)}, counts.index)
    data = anndata.AnnData(counts.T, metadata.copy(), feature_table)
    fit = quick_discovery(data, marker_names="symbol", strategy="accurate")
    assert fit.final_model.marker_names == MARKER_NAMES


def test_marker_names_must_match_a_feature(training_cohort, quick_discovery):
    with pytest.raises(dp.InputError, match="none of the feature ids"):
        quick_discovery(*training_cohort, marker_names={"other": "x"})


def test_marker_names_can_be_file_on_command_line(training_cohort, tmp_path, monkeypatch, capsys, no_figures):
    counts, metadata = training_cohort
    monkeypatch.chdir(tmp_path)
    counts.to_csv("counts.csv")
    metadata.to_csv("samples.csv")
    pd.Series(MARKER_NAMES, name="symbol").to_csv("names.csv", index_label="id")
    options = ["--outcome", "group", "--strategy", "accurate", "--marker-names", "names.csv", "--out", "fit"]
    assert main(["discover", "counts.csv", "samples.csv", *options]) == 0
    assert DISPLAYED_NAME in capsys.readouterr().out


def test_render_report_is_same_from_exports(awkward_fit, awkward_results, tmp_path, no_figures):
    validations = vars(awkward_results)
    directories = {name: dp.export_results(result, tmp_path / name) for name, result in validations.items()}
    fit_directory = dp.export_results(awkward_fit, tmp_path / "fit")
    assert render_report(fit_directory, directories) == render_report(awkward_fit, validations)
    restored = read_result(fit_directory)
    pd.testing.assert_frame_equal(
        restored.nested.predictions, awkward_fit.nested.predictions, check_exact=True
    )
    assert restored.final_model.to_json() == awkward_fit.final_model.to_json()


def test_write_report_rejects_edited_result_file(awkward_fit, tmp_path):
    directory = dp.export_results(awkward_fit, tmp_path / "fit")
    content = json.loads((directory / "result.json").read_text("utf-8"))
    (directory / "result.json").write_text(json.dumps(content), "utf-8")
    with pytest.raises(dp.InputError, match="Export the result again"):
        dp.write_report(directory, tmp_path / "report.html")


def test_write_report_rejects_export_without_result_file(awkward_fit, tmp_path):
    directory = dp.export_results(awkward_fit, tmp_path / "fit", save_model=False)
    with pytest.raises(dp.InputError, match="Export the result again"):
        dp.write_report(directory, tmp_path / "report.html")


@pytest.mark.parametrize(("image_format", "magic_bytes"), [("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_write_report_saves_figures_and_tables(named_fit, image_format, magic_bytes, tmp_path):
    directory = tmp_path / "study_files"
    directory.mkdir()
    (directory / "notes.txt").write_text("notes")
    page = dp.write_report(named_fit, tmp_path / "study.html", figures=image_format).read_text("utf-8")
    figure_paths = list(directory.glob(f"figure_*.{image_format}"))
    assert len(figure_paths) == page.count("<figure")
    assert all(path.read_bytes().startswith(magic_bytes) for path in figure_paths)
    assert len(pd.read_csv(directory / "captions.csv")) == page.count("<figure") + page.count("<table")
    terms = pd.read_csv(next(directory.glob("table_*_coefficients_*.csv")))
    assert terms["Coefficient"].tolist() == named_fit.final_model.coefficients[1:].round(3).tolist()
    assert terms["Term"][1] == f"'{DISPLAYED_NAME}"
    assert (directory / "notes.txt").read_text() == "notes"


def test_render_report_lists_only_applied_settings(make_counts, quick_discovery, no_figures):
    counts, metadata = make_counts()
    binary_settings = list_reported_settings(quick_discovery(counts, metadata))
    multiclass_fit = dp.discover_panel(np.log2(counts), metadata, "site", classes="all", preset="log")
    multiclass_settings = list_reported_settings(multiclass_fit)
    assert {"prior_count", "min_mean", "threshold_method"} <= binary_settings - multiclass_settings
    assert not {"risk_groups", "l1_ratio", "n_jobs"} & (binary_settings | multiclass_settings)


def test_render_report_and_repr_state_references_and_threshold(training_cohort, quick_discovery, no_figures):
    fit = quick_discovery(
        *training_cohort,
        reference_features=["G8", "G9"],
        threshold_method="sensitivity",
        threshold_target=0.9,
    )
    report_summary = render_report(fit).partition("Performance on held-out")[0]
    for text in repr(fit), report_summary:
        assert "Reference features: G8, G9" in text
        assert f"Threshold: {fit.final_model.threshold:.3f}, for a sensitivity of 0.9" in text
