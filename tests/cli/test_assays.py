"""Several assays or studies on the command line."""

import io
import shlex
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import detectpanel_py as dp
from detectpanel_py.cli.assays import resolve_assay_options
from detectpanel_py.cli.inputs import read_cohort
from detectpanel_py.cli.parser import parse_command_line
from detectpanel_py.cli.settings import resolve_discovery_options
from detectpanel_py.cli.spelling import format_cli_reference
from detectpanel_py.discovery.settings import resolve_settings
from detectpanel_py.messages import Argument
from tests.cli.conftest import simulate_cohort

ASSAYS = "--assay rna=rna.csv --assay proteins=proteins.csv"
SETTINGS = {
    "preset": {"rna": "counts", "proteins": "log"},
    "exclude": {"rna": ["g0"]},
    "min_detection": {"proteins": 0.3},
    "outer_v": 3,
    "outer_repeats": 1,
}
OPTIONS = (
    "--outcome group --preset rna=counts --preset proteins=log --exclude rna=g0 --min-detection proteins=0.3 "
    "--outer-v 3 --outer-repeats 1"
)


@pytest.fixture(scope="module")
def cohort():
    rna, metadata = simulate_cohort(1, "s")
    values = np.random.default_rng(0).normal(size=(10, 90))
    values[0, ::2] += 2
    proteins = pd.DataFrame(values, [f"p{index}" for index in range(10)], rna.columns)
    return {"rna": rna, "proteins": proteins.iloc[:, :2:-1]}, metadata[["group"]]


@pytest.fixture(scope="module")
def fit(cohort):
    with warnings.catch_warnings(action="ignore"):
        return dp.discover_panel(*cohort, "group", **SETTINGS)


@pytest.fixture(scope="module")
def project_directory(cohort, fit, tmp_path_factory):
    directory = tmp_path_factory.mktemp("assays")
    assays, metadata = cohort
    assays["rna"].to_csv(directory / "rna.csv")
    assays["proteins"].T.to_csv(directory / "proteins.csv")
    metadata.to_csv(directory / "samples.csv")
    dp.export_results(fit, directory / "results", report=False)
    return directory


@pytest.fixture(autouse=True)
def enter_project_directory(project_directory, monkeypatch):
    monkeypatch.chdir(project_directory)


def parse_options(arguments, command_name="permutation"):
    return resolve_assay_options(parse_command_line([command_name, *shlex.split(arguments)]).options)


def resolve_reused_settings(arguments):
    options = resolve_discovery_options(parse_options(f"{arguments} --settings-from results"))
    return resolve_settings(
        **{name: value for name, value in options.items() if name not in ("counts", "outcome", "positive")}
    )


def assert_predictions_equal(output, expected):
    printed = pd.read_csv(io.StringIO(output.out), index_col="sample")["probability"]
    assert printed.dropna().to_dict() == pytest.approx(expected.dropna().to_dict())


@pytest.mark.parametrize(
    ("arguments", "name", "expected"),
    [
        ("--preset log", "preset", "log"),
        ("--preset rna=counts", "preset", {"rna": "counts"}),
        ("--preset rna=counts --preset log", "preset", {"rna": "counts", "proteins": "log"}),
        ("--min-mean rna=5 --min-mean proteins=-inf", "min_mean", {"rna": 5, "proteins": -np.inf}),
        ("--exclude a --exclude rna=b,c", "exclude", {"rna": ["a", "b", "c"], "proteins": ["a"]}),
        ("--exclude-regex 'rna=^MT(?=-)'", "exclude_regex", {"rna": "^MT(?=-)"}),
        ("--missing-is-low", "missing_is_low", True),
        ("--missing-is-low --no-missing-is-low-in rna", "missing_is_low", {"rna": False, "proteins": True}),
        ("--sheet proteins=NPX", "sheet", {"proteins": "NPX"}),
    ],
)
def test_resolve_assay_options_divides_values_among_assays(arguments, name, expected):
    assert parse_options(f"{ASSAYS} {arguments}")[name] == expected


def test_resolve_assay_options_keeps_equals_sign_for_one_matrix():
    options = parse_options("rna.csv --exclude a=b --exclude-regex '(?=x)'")
    assert options["exclude"] == ["a=b"]
    assert options["exclude_regex"] == "(?=x)"


@pytest.mark.parametrize(
    ("name", "value"),
    [("preset", {"rna": "counts"}), ("exclude", {"rna": ["a b", "c"]}), ("missing_is_low", {"rna": False})],
)
def test_format_cli_reference_spells_values_by_assay_as_they_are_typed(name, value):
    assert parse_options(f"{ASSAYS} {format_cli_reference(Argument(name, value))}")[name] == value


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "COUNTS is missing"),
        (f"{ASSAYS} samples.csv", "use --preset proteins=log"),
        (ASSAYS, "METADATA is missing"),
        ("--assay rna.csv", "Write it like --assay proteins=proteins.csv"),
        ("--assay rna=rna.csv --assay rna=proteins.csv", "names the assay 'rna' twice"),
        ("rna.csv samples.csv --assay proteins=proteins.csv", "--assay takes the place of COUNTS"),
        ("rna.csv proteins.csv samples.csv", "--assay NAME=FILE"),
        (f"{ASSAYS} samples.csv --preset RNA=log", "no assay 'RNA'. Use one of 'rna', 'proteins'"),
        (f"{ASSAYS} samples.csv --preset counts --preset log", "Write each like rna=counts"),
        (f"{ASSAYS} samples.csv --min-mean rna=low", "--min-mean: 'low' is not a number"),
        ("rna.csv samples.csv --missing-is-low-in rna", "only one matrix"),
        ("rna.csv samples.csv --settings-from results", "--assay NAME=FILE"),
    ],
)
def test_command_rejects_invalid_assay_options(run_command, arguments, message):
    assert message in run_command(f"permutation --outcome group {arguments}", expected_status=2).err


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize("options", [OPTIONS, "--settings-from results"])
def test_discover_matches_library(run_command, tmp_path, options):
    run_command(f"discover {ASSAYS} samples.csv {options} --out {tmp_path}")
    assert dp.load_settings(tmp_path) == dp.load_settings("results")
    for name in ("comparators.csv", "final_model_coefficients.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name), pd.read_csv(Path("results", name)))


def test_load_settings_repeats_discovery(cohort, fit):
    with warnings.catch_warnings(action="ignore"):
        repeated = dp.discover_panel(*cohort, **dp.load_settings("results"))
    assert repeated.nested.settings == fit.nested.settings


def test_settings_from_applies_new_preset_to_one_assay():
    assays = resolve_reused_settings(f"{ASSAYS} --preset rna=sparse_counts").assays
    assert assays["rna"].detection_threshold == 1
    assert assays["rna"].exclude == ("rna:g0",)
    assert assays["proteins"].preset == "log"
    assert assays["proteins"].min_detection == 0.3


def test_settings_from_drops_assay_that_is_not_given():
    assays = resolve_reused_settings("--assay proteins=proteins.csv").assays
    assert list(assays) == ["proteins"]
    assert assays["proteins"].min_detection == 0.3


def test_predict_matches_library(cohort, fit, run_command):
    assert_predictions_equal(run_command(f"predict results {ASSAYS}"), fit.predict(cohort[0]))


def write_h5mu(cohort, path):
    mudata = pytest.importorskip("mudata")
    assays, metadata = cohort
    with warnings.catch_warnings(action="ignore"):
        data = mudata.MuData({name: AnnData(matrix.T.astype(float)) for name, matrix in assays.items()})
        data.obs["group"] = metadata["group"]
        data.write(path)


def test_h5mu_file_supplies_assays_and_sample_sheet(cohort, fit, tmp_path):
    write_h5mu(cohort, tmp_path / "cohort.h5mu")
    options = parse_options(f"{tmp_path / 'cohort.h5mu'} {OPTIONS}")
    counts, metadata = read_cohort(options)
    with warnings.catch_warnings(action="ignore"):
        nested = dp.nested_validate_panels(counts, metadata, **options)
    pd.testing.assert_frame_equal(nested.comparators, fit.nested.comparators)


def test_h5mu_file_without_mudata_names_the_extra(cohort, run_command, tmp_path, monkeypatch):
    write_h5mu(cohort, tmp_path / "cohort.h5mu")
    monkeypatch.setitem(sys.modules, "mudata", None)
    output = run_command(f"predict results {tmp_path / 'cohort.h5mu'}", expected_status=2)
    assert "detectpanel-py[mudata]" in output.err


@pytest.fixture(scope="module")
def study_fit(cohort, project_directory):
    """A discovery on two sites with their own scales. Its files are in the project directory."""
    assays, metadata = cohort
    values = assays["proteins"].copy()
    metadata = metadata.loc[values.columns].assign(site=np.repeat(["a", "b"], [44, 43]))
    values.loc[:, metadata["site"] == "b"] += 5
    values.to_csv(project_directory / "sites.csv")
    values.iloc[:, 44:].to_csv(project_directory / "site_b.csv")
    metadata.to_csv(project_directory / "site_samples.csv")
    with warnings.catch_warnings(action="ignore"):
        fit = dp.discover_panel(values, metadata, "group", preset="log", study="site", outer_repeats=1)
    dp.export_results(fit, project_directory / "site_results", report=False)
    return fit


@pytest.mark.parametrize("arguments", ["--study b", "site_samples.csv"])
def test_predict_maps_training_study(study_fit, run_command, arguments):
    expected = study_fit.predict(dp.read_assay("site_b.csv"), study="b")
    assert_predictions_equal(run_command(f"predict site_results site_b.csv {arguments}"), expected)


@pytest.mark.usefixtures("study_fit")
def test_settings_from_keeps_studies_harmonised(run_command):
    command = "studies sites.csv site_samples.csv --study site"
    expected = run_command(f"{command} --outcome group --preset log --outer-repeats 1 --platform different")
    assert run_command(f"{command} --settings-from site_results").out == expected.out
