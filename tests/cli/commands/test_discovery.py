import io
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.cli.spelling import format_cli_reference
from detectpanel_py.messages import use_spelling
from detectpanel_py.records import Record
from tests.cli.constants import COHORT, PROGRAM

PREDICT_SCRIPT = """
import sys
from detectpanel_py.cli import main

assert main(["predict", "model.json", "new.csv"]) == 0
assert not {"matplotlib", "sklearn", "statsmodels", "anndata", "scipy.stats"} & set(sys.modules)
"""


def test_demo_prints_the_paths_of_its_report_and_index_last(project, run_command, no_figures):
    output = run_command("demo").out
    report_path, index_path = (Path(line.partition(": ")[2]) for line in output.splitlines()[-2:])
    assert index_path.samefile("detectpanel-demo/README.txt")
    assert output.count("Conclusion") == 1
    model = dp.load_model("detectpanel-demo/panel.json")
    assert report_path.samefile("detectpanel-demo/report.html")
    assert model.positive == "BCR/ABL"
    assert all(marker in report_path.read_text() for marker in model.features)


def test_discover_matches_the_library(project, run_command, no_figures):
    output = run_command(f"discover {COHORT} --out out")
    expected_auc = project.fit.nested.performance["AUC"].iloc[0]
    assert Path("out/panel.json").read_text() == project.fit.final_model.to_json()
    assert f"{expected_auc:.3f}" in output.out
    assert output.err.count("warning:") == len(project.fit.warnings)
    assert "Warning" not in output.out


def test_discover_writes_the_same_report_as_the_library(project):
    subprocess.run([*PROGRAM, *f"discover {COHORT} --out out".split()], check=True, capture_output=True)
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert page.count("<img") > 5
    with use_spelling(format_cli_reference):
        assert page == dp.write_report("out", "library.html").read_text(encoding="utf-8")


def test_discover_passes_the_clinical_options_on(project, run_command, no_figures):
    options = "--prevalence 0.05 --grey-zone 0.8,0.7 --reference-features panel --out out"
    output = run_command(f"discover {COHORT} {options}")
    assert "At a prevalence of 0.05" in output.out
    assert "in the grey zone" in output.out
    assert dp.load_model("out/panel.json").self_normalising


def test_predict_prints_csv_with_formulas_escaped(project, run_command):
    project.new_counts.rename(columns={"n000": "=1+1"}).to_csv("new.csv")
    table = pd.read_csv(io.StringIO(run_command("predict model.json new.csv").out))
    assert table["sample"].tolist() == ["'=1+1", *project.new_counts.columns[1:]]
    np.testing.assert_allclose(table["probability"], project.fit.predict(project.new_counts), rtol=1e-12)


def test_predict_reads_covariates_from_the_metadata(project, run_command, no_figures):
    run_command(f"discover {COHORT} --covariates age --out out")
    assert "METADATA" in run_command("predict out new.csv", 2).err
    table = pd.read_csv(io.StringIO(run_command("predict out new.csv new_samples.csv").out))
    expected = dp.load_model("out/panel.json").predict(project.new_counts, metadata=project.new_metadata)
    np.testing.assert_allclose(table["probability"], expected, rtol=1e-12)


def test_predict_imports_no_unused_library(project):
    process = subprocess.run([sys.executable, "-c", PREDICT_SCRIPT], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


@dataclass(repr=False, eq=False)
class FakeComparison(Record):
    title = "Comparison"
    agrees: bool


@pytest.mark.parametrize(("agrees", "expected_status"), [(True, 0), (False, 1)])
def test_compare_r_sets_the_exit_status(project, run_command, monkeypatch, agrees, expected_status):
    comparison = FakeComparison(agrees)
    monkeypatch.setitem(vars(dp), "compare_with_r", lambda *args, **kwargs: comparison)
    assert "Comparison" in run_command(f"compare-r {COHORT}", expected_status).out
