"""The diagnostics of a discovery check each assay on its own scale, and each study by itself."""

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.messages import Argument
from tests.discovery.simulated_studies import OUTCOME_ARGUMENTS, simulate_studies, simulate_study

SETTINGS = {"preset": "log", "strategy": "accurate", "outer_v": 3, "outer_repeats": 1, "n_jobs": 1}


def run_nested(counts, metadata, outcome_type="binary", **settings):
    return dp.nested_validate_panels(
        counts, metadata, **OUTCOME_ARGUMENTS[outcome_type], **(SETTINGS | settings)
    )


def get_warnings(result, code):
    return [warning for warning in result.warnings if warning.code == code]


def simulate_assays():
    """Return counts and log values of 60 samples. Each assay has one marker."""
    rng = np.random.default_rng(0)
    proteins, metadata = simulate_study(rng, "A", [1.5], feature_count=60)
    means = 2 ** rng.normal(9, 0.5, (120, 60))
    means[0] *= np.where(metadata["group"] == "case", 3, 1)
    rna = pd.DataFrame(rng.poisson(means), [f"R{index}" for index in range(120)], metadata.index)
    return {"rna": rna, "proteins": proteins}, metadata


def run_assays(assays, metadata, **settings):
    return run_nested(assays, metadata, preset={"rna": "counts", "proteins": "log"}, **settings)


@pytest.mark.parametrize("outcome_type", OUTCOME_ARGUMENTS)
def test_declared_studies_and_their_constant_columns_raise_no_diagnostic(outcome_type):
    values, metadata = simulate_studies(0, [1.5, 1], prevalences=(0.2, 0.5, 0.8), feature_count=60)
    values += 5 * (metadata["study"] == "C")
    nested = run_nested(values, metadata.assign(platform=metadata["study"]), outcome_type, study="study")
    assert nested.confounding["variable"].tolist() == ["depth"]
    assert [warning.code for warning in nested.warnings if warning.severity != "note"] == []


@pytest.mark.parametrize(("studies", "severity"), [("A", "warning"), ("ABC", "critical")])
def test_plate_is_found_within_held_out_studies(studies, severity):
    values, metadata = simulate_studies(0, [], prevalences=(0.5, 0.5, 0.5))
    is_case = metadata["group"] == "case"
    is_affected = metadata["study"].isin(list(studies))
    is_second_plate = np.where(is_affected, is_case, np.arange(len(metadata)) % 2)
    values.iloc[:3] += 2 * is_case
    plates = metadata["study"] + is_second_plate.astype(str)
    nested = run_nested(values, metadata.assign(plate=plates), study="study")
    (warning,) = get_warnings(nested, "confounded")
    assert warning.severity == severity
    assert f"'plate' in {', '.join(map(repr, studies))}," in warning
    assert bool(nested.confounded) == (severity == "critical")


def test_undeclared_platform_is_found_within_a_study():
    values, metadata = simulate_studies(0, [2, 1])
    values += 8 * (metadata["study"] == "C")
    nested = run_nested(values, metadata.replace({"study": {"C": "B"}}), study="study")
    (warning,) = get_warnings(nested, "stacked_platforms")
    assert warning.startswith("Study 'B': ")
    assert "its own name in column 'study'" in warning


def test_batch_on_stacked_studies_leads_to_study():
    values, metadata = simulate_studies(0, [2, 1])
    metadata["site"] = metadata["study"].where(metadata["study"] != "C")  # It could not serve as `study`.
    (warning,) = get_warnings(run_nested(values, metadata, batch="study"), "stacked_platforms")
    assert "study='study' instead of `batch`" in warning.remedy


def test_combined_studies_are_not_silently_pooled():
    rng = np.random.default_rng(0)
    combined = dp.combine_studies({name: simulate_study(rng, name, [2, 1]) for name in "AB"}, presets="log")
    assert get_warnings(run_nested(combined, None, study=None), "studies_not_harmonised")
    assert not get_warnings(run_nested(combined[:60], None), "studies_not_harmonised")


def test_quality_and_filters_are_those_of_each_assay_alone():
    assays, metadata = simulate_assays()
    assays["rna"].iloc[:, 0] //= 300
    assays["proteins"].iloc[5, :3] = np.nan
    nested = run_assays(assays, metadata, min_mean={"rna": 550})
    alone = run_nested(assays["rna"], metadata, preset="counts", min_mean=550)
    for field in ("quality", "filter_counts"):
        rna_rows = nested[field].query("assay == 'rna'").drop(columns="assay")
        pd.testing.assert_frame_equal(rna_rows, alone[field])
    (quality_warning,) = get_warnings(nested, "low_quality_samples")
    assert quality_warning.startswith("Assay 'rna': ")
    assert quality_warning.sample_ids == (metadata.index[0],)
    (missing_note,) = get_warnings(nested, "missing_values")
    assert missing_note.startswith("Assay 'proteins': The matrix has 3 missing values")


def test_depth_of_a_small_assay_is_not_hidden_by_counts():
    assays, metadata = simulate_assays()
    assays["proteins"] += 3 * (metadata["group"] == "case")
    assert "confounded with 'depth (proteins)'" in run_assays(assays, metadata).confounded


def test_prefiltered_assay_is_named():
    assays, metadata = simulate_assays()
    assays["proteins"] = assays["proteins"].head(20) + 1.5 * (metadata["group"] == "case")
    (warning,) = get_warnings(run_assays(assays, metadata), "markers_preselected")
    assert "the features of the assay 'proteins', which look filtered" in warning


def test_filtered_marker_has_a_remedy_for_its_assay():
    assays, metadata = simulate_assays()
    assays["rna"].iloc[0] = np.random.default_rng(0).poisson(np.where(metadata["group"] == "case", 40, 1))
    (warning,) = get_warnings(run_assays(assays, metadata), "best_marker_filtered")
    arguments = {part.name: part.value for part in warning.remedy.parts if isinstance(part, Argument)}
    assert list(arguments["min_mean"]) == ["rna"]
    assert run_assays(assays, metadata, **arguments).feature_frequency["feature"][0] == "rna:R0"


def test_failure_lists_the_filters_of_each_assay():
    assays, metadata = simulate_assays()
    with pytest.raises(dp.InputError, match=r"(?s)Assay 'rna': Of 120.*= 1e\+06: 0.*Assay 'proteins': Of 60"):
        run_assays(assays, metadata, min_mean={"rna": 1e6, "proteins": 1e3})


@pytest.mark.parametrize("outcome_type", OUTCOME_ARGUMENTS)
def test_absence_is_reported_only_if_it_depends_on_the_outcome(outcome_type):
    assays, metadata = simulate_assays()
    lacks_rna = metadata.groupby("subtype")["months"].rank(method="first") % 8 == 4
    lacks_proteins = (metadata["group"] == "case") & (metadata["months"] < 6)
    assays = {"rna": assays["rna"].loc[:, ~lacks_rna], "proteins": assays["proteins"].loc[:, ~lacks_proteins]}
    nested = run_assays(assays, metadata, outcome_type=outcome_type)
    warnings = get_warnings(nested, "assay_absence_informative")
    assert [warning.values["assay"] for warning in warnings] == ["proteins"]


@pytest.mark.parametrize(
    ("features", "message"), [([], "`features` is empty"), (["rna:other"], "shares no name with the data")]
)
def test_features_must_admit_a_feature_of_some_assay(features, message):
    with pytest.raises(dp.InputError, match=message):
        run_assays(*simulate_assays(), features=features)


def test_subjects_that_were_measured_again_on_the_scale_of_another_study_are_found():
    rng = np.random.default_rng(0)
    values, metadata = simulate_studies(0, [1.5, 1], feature_count=200)
    first, second = (values.loc[:, metadata["study"] == name] for name in "AB")
    z_scores = first.sub(first.mean(axis=1), axis=0).div(first.std(axis=1), axis=0).iloc[:, :6]
    z_scores += rng.normal(0, 0.1, z_scores.shape)
    repeats = z_scores.mul(second.std(axis=1), axis=0).add(second.mean(axis=1), axis=0)
    values[second.columns[:6]] = repeats.to_numpy()
    (warning,) = get_warnings(run_nested(values, metadata, study="study"), "samples_merged_into_subjects")
    assert set(warning.sample_ids) == {*first.columns[:6], *second.columns[:6]}
