"""`--settings-from`: a command takes the outcome and the settings from an earlier export."""

import json
from pathlib import Path

import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.cli import main

FIRST_RELEASE = Path(__file__).parents[1] / "stored/b678b24"
COHORT_FILES = [str(FIRST_RELEASE / "counts.csv"), str(FIRST_RELEASE / "samples.csv")]
SETTINGS = {
    "strategy": "accurate",
    "panel_size": 2,
    "outer_v": 2,
    "outer_repeats": 1,
    "seed": 7,
    "reference_features": 2,
    "marker_names": {"G0": "ABL1"},
}

pytestmark = pytest.mark.usefixtures("no_figures")


def read_manifest(directory):
    return json.loads((directory / "run.json").read_text(encoding="utf-8"))


def run_discover(export, output_directory, *options):
    """Run `discover` on the settings of `export`, and return the manifest that it writes."""
    arguments = [*COHORT_FILES, "--settings-from", str(export), "--out", str(output_directory), *options]
    assert main(["discover", *arguments]) == 0
    return read_manifest(output_directory)


@pytest.fixture(scope="module")
def fit():
    counts, metadata = (pd.read_csv(path, index_col=0) for path in COHORT_FILES)
    return dp.discover_panel(counts, metadata, "group", "control", **SETTINGS)


@pytest.fixture(scope="module")
def export(fit, tmp_path_factory):
    return dp.export_results(fit, tmp_path_factory.mktemp("export"))


def test_discover_repeats_an_export(export, tmp_path):
    manifest = run_discover(export, tmp_path)
    assert manifest["positive"] == "control"
    assert manifest["settings"] == read_manifest(export)["settings"]
    assert (tmp_path / "outer_predictions.csv").read_text() == (export / "outer_predictions.csv").read_text()


@pytest.mark.parametrize("strategy", ["original", "accurate", "lasso"])
def test_discover_repeats_an_export_of_the_first_release(strategy, tmp_path):
    export = FIRST_RELEASE / f"export_{strategy}"
    run_discover(export, tmp_path)
    expected = pd.read_csv(export / "final_panel.csv")["feature"].tolist()
    assert dp.load_model(tmp_path / "panel.json").features == expected


def test_discover_prefers_typed_options_to_the_export(export, tmp_path):
    manifest = run_discover(
        export, tmp_path, "--strategy", "lasso", "--n-subsamples", "5", "--positive", "case"
    )
    assert manifest["positive"] == "case"
    assert manifest["settings"]["strategy"] == "lasso"
    assert manifest["settings"]["aim"] is None
    assert manifest["settings"]["seed"] == 7


def test_permutation_tests_the_exported_discovery(fit, export, tmp_path):
    options = ["--settings-from", str(export), "--n-permutations", "2", "--out", str(tmp_path)]
    assert main(["permutation", *COHORT_FILES, *options]) == 0
    assert read_manifest(tmp_path)["observed"] == pytest.approx(fit.nested.performance["AUC"][0])


@pytest.mark.parametrize(
    "command", ["discover", "studies", "temporal", "permutation", "learning-curve", "compare-r"]
)
def test_command_offers_settings_from(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert "--settings-from DIR" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [([], "--outcome is required"), (["--settings-from", str(FIRST_RELEASE)], "is not an export")],
)
def test_command_reports_missing_settings(options, message, capsys):
    assert main(["permutation", *COHORT_FILES, *options]) == 2
    assert message in capsys.readouterr().err
