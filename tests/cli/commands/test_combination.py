from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from tests.discovery.combination.simulated import GENES, simulate_study

COMMAND = (
    "combine --matrix a=a.csv --metadata a=a_samples.csv --feature-map a=probes.csv "
    "--matrix b=b.h5ad --layer b=counts --preset log --preset b=counts"
)


@pytest.fixture
def expected(tmp_path, monkeypatch):
    """The library's result for the studies that are saved in the working directory."""
    monkeypatch.chdir(tmp_path)
    probes = pd.Series(GENES, pd.Index([f"{gene}_at" for gene in GENES], name="probe"), name="symbol")
    probes.to_csv("probes.csv")
    values, sheet = simulate_study(1, "a")
    values = values.set_axis(probes.index)
    values.to_csv("a.csv")
    sheet.to_csv("a_samples.csv")
    log_counts, other_sheet = simulate_study(2, "b")
    counts = (2**log_counts).round()
    anndata.AnnData(log_counts.T, obs=other_sheet, layers={"counts": counts.T}).write_h5ad("b.h5ad")
    return dp.combine_studies({"a": (values, sheet), "b": (counts, other_sheet)}, feature_maps={"a": probes})


def test_combine_writes_the_library_result_and_replaces_its_own_file(expected, run_command):
    for _ in range(2):
        output = run_command(f"{COMMAND} --out both.h5ad")
    assert "n_shared" in output.out
    written = anndata.read_h5ad("both.h5ad")
    np.testing.assert_allclose(written.X, expected.X)
    assert written.obs.to_dict() == expected.obs.to_dict()
    output = run_command("combine --matrix c=both.h5ad --matrix b=b.h5ad --out both.h5ad", 2)
    assert "is one of the studies" in output.err


@pytest.mark.parametrize("file", ["a.csv", "b.h5ad", "notes.h5ad", "other.h5ad"])
def test_combine_keeps_unrelated_file(expected, run_command, file):
    Path("notes.h5ad").write_text("notes")
    Path("other.h5ad").write_bytes(Path("b.h5ad").read_bytes())
    content = Path(file).read_bytes()
    run_command(f"{COMMAND} --out {file}", 2)
    assert Path(file).read_bytes() == content


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--preset c=log", "there is no study 'c'"),
        ("--preset ct", "several values name no study"),
        ("--preset a=intensity", "Use --preset a=log"),
        ("--matrix c=a.csv", "Study 'c' has no sample sheet"),
    ],
)
def test_combine_explains_unusable_options(expected, run_command, options, message):
    assert message in run_command(f"{COMMAND} {options} --out both.h5ad", 2).err
