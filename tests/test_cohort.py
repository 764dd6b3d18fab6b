"""What a cohort leaves out, and how it groups samples into subjects."""

import anndata
import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from tests.data.simulated import NOISE_SAMPLE_COUNT, NOISE_Y, run_discovery, simulate_noise

SAMPLE_NUMBERS = np.arange(NOISE_SAMPLE_COUNT)
OUTCOME_COPIES = {
    "0 and 1": NOISE_Y,
    "reversed": 2 - NOISE_Y,
    "standardised": (NOISE_Y - NOISE_Y.mean()) / NOISE_Y.std(),
    "stage": NOISE_Y * (1 + SAMPLE_NUMBERS % 3),
    "with missing values": np.where(SAMPLE_NUMBERS < 5, np.nan, NOISE_Y),
}


@pytest.fixture(scope="module")
def noise_fits():
    return {
        strategy: run_discovery(*simulate_noise(), strategy=strategy) for strategy in ("original", "accurate")
    }


@pytest.mark.parametrize("strategy", ["original", "accurate"])
@pytest.mark.parametrize("outcome_copy", OUTCOME_COPIES.values(), ids=OUTCOME_COPIES)
def test_discover_panel_drops_copy_of_outcome(noise_fits, outcome_copy, strategy):
    values, metadata = simulate_noise()
    values.loc["dx"] = outcome_copy
    with pytest.warns(dp.PanelWarning, match="outcome itself as a feature.*'dx'"):
        fit = run_discovery(values.T, metadata, strategy=strategy)
    assert fit.nested.excluded.to_numpy().tolist() == [["dx", "outcome"]]
    assert fit.nested.predictions.equals(noise_fits[strategy].nested.predictions)


def test_public_functions_drop_copy_of_outcome():
    values, metadata = simulate_noise()
    values.loc["dx"] = NOISE_Y
    assert "dx" not in run_discovery(values, metadata, features=values.index).final_panel
    assert "dx" not in dp.PanelClassifier().fit(values.T, NOISE_Y).panel_
    assert "dx" not in dp.search_panels(values, NOISE_Y, ["dx", "G0", "G1"], 2).best_panel
    assert "dx" not in set(dp.evaluate_markers(values, NOISE_Y)["feature"])


def test_public_functions_reject_forced_copy_of_outcome():
    values, metadata = simulate_noise()
    values.loc["dx"] = NOISE_Y
    with pytest.raises(dp.InputError, match="restates the outcome"):
        run_discovery(values, metadata, force="dx")
    with pytest.raises(dp.InputError, match="restates the outcome"):
        dp.fit_panel(values, NOISE_Y, "dx", preset="log")


def test_discover_panel_drops_copies_of_metadata_unless_named():
    values, metadata = simulate_noise()
    values.loc["Age"] = np.log(metadata["age"])
    values.loc["months"] = 12 * metadata["age"]
    values.loc["is_male"] = (metadata["sex"] == "m").astype(float)
    excluded = run_discovery(values, metadata).nested.excluded
    assert excluded.to_numpy().tolist() == [
        ["Age", "metadata"],
        ["months", "metadata"],
        ["is_male", "metadata"],
    ]
    assert "Age" in run_discovery(values, metadata, force="Age").final_panel
    assert "is_male" in run_discovery(values, metadata, features=["is_male", "G0", "G1"]).final_panel


def test_discover_panel_keeps_separating_markers_and_those_named_like_columns():
    values, metadata = simulate_noise()
    values = values.rename({"G0": "GROUP", "G1": "SEX"})
    values.loc["GROUP"] += 20 * NOISE_Y
    values.loc["absent in controls"] = NOISE_Y * SAMPLE_NUMBERS
    fit = run_discovery(values, metadata)
    assert fit.nested.excluded.empty
    assert "GROUP" in fit.final_panel


def simulate_repeated_samples(seed):
    """Return 16 subjects with four samples each. The subjects differ, but the classes do not."""
    rng = np.random.default_rng(seed)
    subjects = np.repeat(np.arange(16), 4)
    subject_means = rng.normal(size=(150, 16))
    values = pd.DataFrame(subject_means[:, subjects] + 0.1 * rng.normal(size=(150, 64)))
    metadata = pd.DataFrame({"group": subjects % 2, "Patient ID": [f"P{subject}" for subject in subjects]})
    return values.add_prefix("S").rename("G{}".format), metadata.rename("S{}".format)


def assert_disjoint_subjects(subjects, split):
    assert set(subjects[split.analysis]).isdisjoint(subjects[split.assessment])


def test_discover_panel_finds_no_signal_in_repeated_noise(quick_discovery):
    def compute_mean_auc(**settings):
        fits = [
            quick_discovery(*simulate_repeated_samples(seed), preset="log", **settings) for seed in range(8)
        ]
        return np.mean([fit.nested.performance["AUC"][0] for fit in fits])

    assert compute_mean_auc(groups=False) > 0.85
    assert 0.3 < compute_mean_auc() < 0.65


def test_discover_panel_keeps_subjects_whole_in_outer_and_inner_splits(quick_discovery):
    values, metadata = simulate_repeated_samples(0)
    subjects = metadata["Patient ID"].to_numpy(copy=True)
    metadata.loc[["S0", "S5"], "Patient ID"] = ["p0 ", "P 1"]
    with pytest.warns(dp.PanelWarning, match="Column 'Patient ID'"):
        fit = quick_discovery(values, metadata, preset="log")
    assert "16 in column 'Patient ID'" in repr(fit)
    for outer_split in fit.nested.splits:
        assert_disjoint_subjects(subjects, outer_split)
        for inner_split in fit.nested.searches[outer_split.split_id].splits:
            assert_disjoint_subjects(subjects[outer_split.analysis], inner_split)


def test_search_panels_keeps_subjects_from_vector_whole():
    values, metadata = simulate_repeated_samples(0)
    subjects = metadata["Patient ID"].to_numpy()
    for split in dp.search_panels(values, metadata["group"], ["G0", "G2"], 1, groups=subjects).splits:
        assert_disjoint_subjects(subjects, split)


def test_search_panels_warns_of_subjects_from_obs(make_counts):
    counts, metadata = make_counts()
    subjects = np.arange(40) % 20
    data = anndata.AnnData(counts.T, metadata.assign(donor=subjects))
    with pytest.warns(dp.PanelWarning, match="'donor' was used to group"):
        search = dp.search_panels(data, "group", counts.index[:4], repeats=1)
    for split in search.splits:
        assert_disjoint_subjects(subjects, split)


@pytest.mark.parametrize(
    "column", ["subject", "donor_id", "USUBJID", "PTID", "patient id:ch1", "bcr_patient_barcode"]
)
def test_discover_panel_detects_subject_column(make_counts, quick_discovery, column):
    counts, metadata = make_counts(2)
    metadata[column] = np.arange(40) // 4
    assert quick_discovery(counts, metadata).nested.cohort["groups"] == column


@pytest.mark.parametrize("column", ["patient_age", "batch", "donor type", "case"])
def test_discover_panel_does_not_use_other_column_as_subjects(make_counts, quick_discovery, column):
    counts, metadata = make_counts(2)
    metadata[column] = np.arange(40) // 4
    assert quick_discovery(counts, metadata).nested.cohort["groups"] is None


def test_discover_panel_ignores_class_column_named_patient_and_keeps_pairs_whole(
    make_counts, quick_discovery
):
    counts, metadata = make_counts(2)
    expected = quick_discovery(counts, metadata).nested.predictions
    metadata["patient"] = metadata["group"] == "case"
    assert quick_discovery(counts, metadata).nested.predictions.equals(expected)

    subjects = np.arange(40) // 2
    metadata["subject"] = subjects
    assert quick_discovery(counts, metadata, groups=False).nested.predictions.equals(expected)
    for split in quick_discovery(counts, metadata).nested.splits:
        assert (np.bincount(subjects[split.assessment]) % 2 == 0).all()


@pytest.mark.parametrize(
    ("columns", "groups", "message"),
    [
        (
            {"subject": np.arange(40) // 4, "donor": np.arange(40) // 5},
            None,
            "'subject', 'donor' all look like",
        ),
        ({"family": [*range(39), None]}, "family", "blank for 'S39'"),
        ({}, "group", "two subjects in each class"),
    ],
)
def test_discover_panel_rejects_invalid_subjects(make_counts, quick_discovery, columns, groups, message):
    counts, metadata = make_counts(2)
    with pytest.raises(dp.InputError, match=message):
        quick_discovery(counts, metadata.assign(**columns), groups=groups)
