"""External validation of a model of several studies."""

import numpy as np
import pytest

import detectpanel_py as dp
from tests.validation.simulated import shuffle_and_rename
from tests.validation.simulated_studies import simulate_study

FEATURE_MAP = {f"probe_G{index}": f"G{index}" for index in range(30)}


def simulate_counts(seed):
    """Return a study of counts under probe ids, with library sizes that vary tenfold."""
    values, metadata = simulate_study(seed)
    depths = np.random.default_rng(seed).uniform(10, 100, len(metadata))
    return (2**values * depths).round().add_prefix("probe_", axis=0), metadata


@pytest.fixture(scope="module")
def combined():
    studies = {"array": simulate_study(0, offset_sd=1), "reads": simulate_counts(1)}
    presets = {"array": "log", "reads": "counts"}
    return dp.combine_studies(studies, presets=presets, feature_maps={"reads": FEATURE_MAP})


@pytest.fixture(scope="module")
def fit(combined):
    settings = {"force": ["G0", "G1"], "panel_size": 2, "outer_v": 2, "outer_repeats": 1}
    return dp.discover_panel(combined, outcome="group", study="study", **settings)


def test_same_platform_needs_a_training_study_and_then_scores_as_predict_does(fit):
    counts, metadata = simulate_counts(2)
    with pytest.raises(dp.InputError, match=r"(?s)needs each sample's study.*platform=\"different\""):
        dp.validate_external(fit, counts, metadata)
    expected = fit.final_model.predict(counts, study="reads").tolist()
    by_keyword = dp.validate_external(fit, counts, metadata, study="reads")
    by_column = dp.validate_external(fit, counts, metadata.assign(study="reads"))
    assert by_keyword.predictions["probability"].tolist() == pytest.approx(expected)
    assert by_column.predictions["probability"].tolist() == pytest.approx(expected)
    assert by_keyword.independent
    assert by_keyword.overlap["share"][0] == 1
    assert by_keyword.identity == fit.final_model.identity


def test_new_study_is_a_different_platform(fit):
    values, metadata = simulate_study(3, offset_sd=3, scale=2)
    cohort = {"counts": values, "metadata": metadata.assign(study="new"), "role": "other platform"}
    evidence = dp.validate_cohorts(fit, {"new": cohort})
    assert evidence.rung == "independent cohort, other platform"
    assert evidence.table.loc[1, ["AUC", "sensitivity", "specificity"]].min() > 0.7
    with pytest.raises(dp.InputError, match="has no effect"):
        dp.validate_external(fit, values, metadata, platform="different", study="array")


def test_several_studies_are_not_rescaled_as_one(fit, combined):
    with pytest.raises(dp.InputError, match="one study at a time"):
        dp.validate_external(fit, combined, platform="different")
    with pytest.raises(dp.InputError, match="one study at a time"):
        dp.compare_panels({"panel": fit, "feature": "G0"}, combined)
    assert dp.validate_external(fit, combined).independent is False


@pytest.mark.parametrize(
    "arguments",
    [{"study": "reads"}, {"platform": "different", "preset": "counts", "feature_map": FEATURE_MAP}],
)
def test_discovery_samples_are_recognised_in_their_original_ids_and_scale(fit, arguments):
    repeated_counts, repeated_metadata = simulate_counts(1)
    counts, metadata = simulate_counts(2)
    counts.iloc[:, :6] = repeated_counts.iloc[:, :6]
    metadata.iloc[:6] = repeated_metadata[:6]
    validation = dp.validate_external(fit, *shuffle_and_rename(counts, metadata), **arguments)
    assert validation.independent is False
    assert (validation.predictions["repeats"] != "").sum() == 6
