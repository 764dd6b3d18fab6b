"""The deployment commands on a model of several assays or studies."""

import shlex

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.cli import main
from tests.deployment import test_several_assays as assay_cohort
from tests.deployment import test_several_studies as study_cohort

pytestmark = pytest.mark.filterwarnings("ignore::detectpanel_py.errors.PanelWarning")


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys, no_figures):
    """A function that writes `tables` as CSV files, runs a command line, and returns its output."""
    monkeypatch.chdir(tmp_path)

    def run(command_line, **tables):
        for name, table in tables.items():
            table.to_csv(f"{name}.csv", index_label="id")
        status = main(shlex.split(command_line))
        output = capsys.readouterr()
        assert status == 0, output.err
        return output.out

    return run


def test_commands_take_the_study_and_the_case_mix(run_command, tmp_path):
    fit = study_cohort.discover()
    fit.final_model.save("panel.json")
    values, metadata = study_cohort.simulate_training_studies()["C"]
    values = values.iloc[:, :40].add_suffix("1")
    metadata = metadata.iloc[:40].add_suffix("1", axis=0).drop(columns="study")
    run_command("transfer panel.json values.csv --case-mix 0.8 --preset log --out site", values=values)
    expected = dp.transfer_model(fit, values, case_mix=0.8, preset="log")
    np.testing.assert_allclose(dp.load_model("site/panel.json").predict(values), expected.predict(values))
    assert "untested assumption" in (tmp_path / "site/report.html").read_text("utf-8")

    run_command("recalibrate panel.json values.csv samples.csv --study C --out new", samples=metadata)
    expected = dp.recalibrate(fit, values, metadata, study="C")
    np.testing.assert_allclose(dp.load_model("new/panel.json").coefficients, expected.coefficients)
    assert "study “C”" in run_command("sheet panel.json --study C")


def test_commands_take_the_assays_by_name(run_command):
    dp.export_results(assay_cohort.discover(), "fit")
    assays, metadata = assay_cohort.simulate_cohort()
    assays = assay_cohort.select_samples(assays, slice(100))
    run_command(
        "transfer fit --assay rna=ct.csv --paired-with rna=rna.csv --paired-with proteins=proteins.csv "
        "--preset rna=ct --feature-map rna=map.csv --out qpcr",
        ct=assay_cohort.convert_to_ct(assays["rna"]),
        map=pd.Series(assay_cohort.CT_MAP, name="symbol"),
        **assays,
    )
    assert "ΔCt(rna:ct_G0)" in run_command("sheet qpcr")
    files = " ".join(f"--assay {name}={name}.csv" for name in assays)
    command_line = f"substitutes fit samples.csv {files} --assays noise --replacing rna:G0 --top 1"
    assert "noise:G1" in run_command(command_line, samples=metadata.iloc[:100])
