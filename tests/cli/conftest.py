from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.cli import main


def simulate_cohort(seed, id_prefix):
    """Return counts of 40 genes x 90 samples, of which five genes are raised in cases, and the metadata."""
    generator = np.random.default_rng(seed)
    sample_ids = [f"{id_prefix}{index:03d}" for index in range(90)]
    columns = {
        "group": ["Case", "Control"] * 45,
        "site": np.repeat(["a", "b", "c"], 30),
        "year": np.arange(1930, 2020),
        "age": generator.integers(30, 80, 90),
    }
    metadata = pd.DataFrame(columns, pd.Index(sample_ids, name="sample"))
    log_level = generator.normal(9, 0.6, (40, 90))
    log_level[:5, ::2] += 1
    genes = pd.Index([f"g{index}" for index in range(40)], name="gene")
    return pd.DataFrame(generator.poisson(2**log_level), genes, sample_ids), metadata


@pytest.fixture(scope="session")
def simulated_project():
    counts, metadata = simulate_cohort(1, "0")
    new_counts, new_metadata = simulate_cohort(2, "n")
    fit = dp.discover_panel(counts, metadata, "group", min_auc=0.6)
    return SimpleNamespace(
        counts=counts, metadata=metadata, new_counts=new_counts, new_metadata=new_metadata, fit=fit
    )


@pytest.fixture
def project(simulated_project, tmp_path, monkeypatch):
    """Two cohorts and the library's discovery on the first, saved in the working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(dp.__file__).parents[1]))
    simulated_project.counts.to_csv("counts.csv")
    simulated_project.metadata.to_csv("samples.csv")
    simulated_project.new_counts.to_csv("new.csv")
    simulated_project.new_metadata.to_csv("new_samples.csv")
    simulated_project.fit.final_model.save("model.json")
    return simulated_project


@pytest.fixture
def run_command(capsys):
    """A function that runs a command line, checks its exit status, and returns its `out` and `err`."""

    def run_and_capture(command_line, expected_status=0):
        capsys.readouterr()
        try:
            status = main(command_line.split())
        except SystemExit as system_exit:
            status = system_exit.code
        output = capsys.readouterr()
        assert status == expected_status, output.err
        return output

    return run_and_capture
