from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from tests.cli.constants import COHORT

pytestmark = pytest.mark.usefixtures("no_figures")


def test_validate_matches_features_through_a_map(project, run_command):
    probe_ids = [f"{index:03d}" for index in range(40)]
    project.new_counts.set_axis(probe_ids).rename_axis("probe").to_csv("probes.csv")
    feature_map = pd.DataFrame({"probe": probe_ids, "symbol": project.new_counts.index})
    feature_map.to_csv("map.csv", sep=";", index=False)

    run_command(
        "validate model.json probes.csv new_samples.csv --outcome group --feature-map map.csv --out out"
    )

    expected = dp.validate_external(project.fit, project.new_counts, project.new_metadata)
    np.testing.assert_allclose(
        pd.read_csv("out/validation_performance.csv")["AUC"], expected.performance["AUC"]
    )


def test_validate_takes_the_outcome_from_the_export(project, run_command):
    dp.export_results(project.fit, "out")
    assert "AUC" in run_command("validate out new.csv new_samples.csv").out


@pytest.mark.parametrize(
    ("command_line", "function_name", "kwargs"),
    [
        (
            "studies --study site --subgroup site",
            "leave_one_study_out",
            {"study": "site", "subgroup": "site"},
        ),
        ("temporal --date year --cutoff 1985", "validate_temporal", {"date": "year", "cutoff": 1985}),
        (
            "permutation --n-permutations 9 --batch site",
            "permutation_test",
            {"n_permutations": 9, "batch": "site"},
        ),
        ("permutation --n-permutations 3", "permutation_test", {"n_permutations": 3}),
    ],
)
def test_validation_commands_match_the_library(project, run_command, command_line, function_name, kwargs):
    output = run_command(f"{command_line} {COHORT} --out out")
    expected = getattr(dp, function_name)(project.counts, project.metadata, "group", min_auc=0.6, **kwargs)
    for label, text in expected.get_summary_rows():
        if label != "Caution":  # Warnings go to standard error.
            assert text in output.out
    assert Path("out/report.html").exists()


@pytest.mark.parametrize("validation", ["90", "new_samples.csv"])
def test_design_takes_a_subject_count_or_a_sample_sheet(project, run_command, validation):
    output = run_command(f"design samples.csv --outcome group --validation {validation} --batch site")
    expected = dp.check_design(project.metadata, "group", validation=90, batch="site")
    for _, text in expected.get_summary_rows():
        assert text in output.out
