"""The files that `export_results` writes."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import detectpanel_py as dp
from tests.export.helpers import read_entries

# The files that R's detectPanel writes.
ORIGINAL_FILES = {
    "nested_outer_summary.csv",
    "outer_split_metrics.csv",
    "outer_predictions.csv",
    "sample_level_predictions.csv",
    "panel_selection_frequency.csv",
    "feature_selection_frequency.csv",
    "outer_split_selections.csv",
    "excluded_features.csv",
    "final_model_coefficients.csv",
    "final_panel.csv",
}


@pytest.fixture(scope="module")
def exported_directory(awkward_fit, tmp_path_factory):
    """An export into a directory whose parent did not exist. Tests must not change it."""
    return dp.export_results(awkward_fit, tmp_path_factory.mktemp("export") / "parent" / "out")


def test_export_results_writes_files_of_original(awkward_fit, exported_directory):
    names = set(read_entries(exported_directory))
    assert ORIGINAL_FILES | {"panel.json", "run.json"} <= names
    assert not {"failed_outer_splits.csv", "outer_splits.csv", "report.html"} & names
    predictions = pd.read_csv(exported_directory / "outer_predictions.csv", converters={"probability": float})
    assert list(predictions) == list(awkward_fit.nested.predictions)
    assert np.array_equal(predictions["probability"], awkward_fit.nested.predictions["probability"])


def test_export_results_writes_model_that_predicts_alike(
    awkward_fit, make_awkward_cohort, exported_directory
):
    new_counts, _ = make_awkward_cohort(1)
    model = dp.load_model(exported_directory / "panel.json")
    assert model.predict(new_counts).equals(awkward_fit.predict(new_counts))


def test_export_results_keeps_names_as_text_for_spreadsheet(exported_directory):
    cells = []
    for path in exported_directory.glob("*.csv"):
        for row in csv.reader(io.StringIO(path.read_text("utf-8"))):
            cells += row
    assert {"'=HYPERLINK(1)", "'-0.0x"} <= set(cells)
    formula_like_cells = pd.Series([cell for cell in cells if cell.startswith(tuple("=+-@"))])
    assert not formula_like_cells.empty
    assert pd.to_numeric(formula_like_cells, errors="coerce").notna().all()


def test_export_results_records_settings_that_repeat_run(tmp_path):
    data = dp.load_example()
    first = dp.discover_panel(*data, "group", "BCR/ABL", preset="log", seed=5, panel_size=2, outer_repeats=1)
    dp.export_results(first, tmp_path)
    manifest = json.loads((tmp_path / "run.json").read_text(), parse_constant=pytest.fail)
    second = dp.discover_panel(
        *data, manifest["cohort"]["outcome"], manifest["positive"], **manifest["settings"]
    )
    pd.testing.assert_frame_equal(second.nested.predictions, first.nested.predictions)
    assert manifest["versions"]["detectpanel-py"] == dp.__version__
    assert manifest["versions"]["numpy"] == np.__version__


def test_export_results_writes_custom_splits(run_awkward_discovery, tmp_path):
    dp.export_results(run_awkward_discovery(splits=KFold(3)), tmp_path)
    splits = pd.read_csv(tmp_path / "outer_splits.csv")
    assert splits.groupby(["set", "split_id"]).size().tolist() == [40] * 3 + [20] * 3


def test_export_results_removes_only_its_own_obsolete_files(awkward_fit, tmp_path, no_figures):
    dp.export_results(awkward_fit, tmp_path, report=True)
    (tmp_path / "notes.csv").write_text("notes")
    (tmp_path / "failed_outer_splits.csv").write_text("more notes")
    files = read_entries(dp.export_results(awkward_fit.nested, tmp_path, overwrite=True))
    assert not {"final_panel.csv", "panel.json", "report.html"} & set(files)
    assert files["notes.csv"] == b"notes"
    assert files["failed_outer_splits.csv"] == b"more notes"
    assert "panel.json" not in read_entries(dp.export_results(awkward_fit, tmp_path, save_model=False))


@pytest.mark.parametrize("exported_before", [False, True])
@pytest.mark.parametrize("name", ["final_panel.csv", "run.json", "report.html"])
def test_export_results_never_overwrites_user_file(awkward_fit, tmp_path, name, exported_before, no_figures):
    if exported_before:
        dp.export_results(awkward_fit, tmp_path)
    (tmp_path / name).write_text("notes")
    earlier_entries = read_entries(tmp_path)
    with pytest.raises(dp.InputError, match="Nothing was written"):
        dp.export_results(awkward_fit, tmp_path, report=name == "report.html")
    assert read_entries(tmp_path) == earlier_entries


def test_export_results_keeps_edited_obsolete_file(awkward_fit, tmp_path):
    dp.export_results(awkward_fit, tmp_path)
    (tmp_path / "final_panel.csv").write_text("edited")
    with pytest.warns(dp.PanelWarning, match="final_panel.csv"):
        dp.export_results(awkward_fit.nested, tmp_path, overwrite=True)
    assert (tmp_path / "final_panel.csv").read_text() == "edited"


def test_export_results_ignores_manifest_path_outside_directory(awkward_fit, tmp_path):
    directory = dp.export_results(awkward_fit, tmp_path / "out")
    (tmp_path / "outside.json").write_bytes((directory / "panel.json").read_bytes())
    manifest = json.loads((directory / "run.json").read_text())
    manifest["files"]["../outside.json"] = manifest["files"]["panel.json"]
    (directory / "run.json").write_text(json.dumps(manifest))
    dp.export_results(awkward_fit, directory)
    assert (tmp_path / "outside.json").exists()


def test_export_results_does_not_replace_discovery_with_validation(awkward_fit, awkward_results, tmp_path):
    earlier_entries = read_entries(dp.export_results(awkward_fit, tmp_path))
    with pytest.raises(dp.InputError, match="another type"):
        dp.export_results(awkward_results.external, tmp_path)
    assert read_entries(tmp_path) == earlier_entries


def test_export_results_keeps_earlier_export_if_report_fails(
    awkward_fit, run_awkward_discovery, awkward_results, tmp_path
):
    earlier_entries = read_entries(dp.export_results(awkward_fit, tmp_path))
    with pytest.raises(dp.InputError, match="another model"):
        dp.export_results(
            run_awkward_discovery(panel_size=2), tmp_path, report=True, validations=[awkward_results.external]
        )
    assert read_entries(tmp_path) == earlier_entries


@pytest.mark.parametrize(
    ("result_name", "file_name", "row_count", "first_column", "has_model"),
    [
        ("external", "validation_predictions.csv", 60, "sample", False),
        ("temporal", "temporal_samples.csv", 60, "sample", True),
        ("studies", "studies_transfer.csv", 3, "trained_on", True),
        ("cohorts", "cohorts_predictions.csv", 120, "cohort", False),
        ("permutation", "permutation_null.csv", 20, "mean_outer_AUC", False),
        ("design", "design_table.csv", 6, "check", False),
    ],
)
def test_export_results_writes_tables_of_validation(
    awkward_results, tmp_path, result_name, file_name, row_count, first_column, has_model
):
    files = read_entries(dp.export_results(getattr(awkward_results, result_name), tmp_path))
    table = pd.read_csv(tmp_path / file_name)
    assert len(table) == row_count
    assert table.columns[0] == first_column
    assert ("panel.json" in files) == has_model
    assert not any("metadata" in name for name in files)


def test_export_results_writes_empty_panel(empty_panel_fit, tmp_path):
    dp.export_results(empty_panel_fit, tmp_path)
    assert (tmp_path / "final_panel.csv").read_text() == "feature\n"


def test_export_results_rejects_invalid_arguments(awkward_fit, awkward_results, tmp_path):
    (tmp_path / "file").write_text("notes")
    with pytest.raises(dp.InputError, match="Cannot export to"):
        dp.export_results(awkward_fit, tmp_path / "file")
    with pytest.raises(dp.InputError, match="DataFrame cannot be exported"):
        dp.export_results(pd.DataFrame(), tmp_path)
    with pytest.raises(dp.InputError, match="report=True"):
        dp.export_results(awkward_fit, tmp_path, validations=[awkward_results.design])
    assert read_entries(tmp_path) == {"file": b"notes"}
