"""Subjects that are inferred from metadata columns and from profiles."""

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.cohort import build_cohort
from detectpanel_py.cohort_loading import CohortOptions
from detectpanel_py.data.alignment import align_samples
from detectpanel_py.data.source import open_source
from detectpanel_py.diagnostics.subjects import Subjects, find_subjects
from tests.diagnostics.simulated import build_frame, simulate_replicates

SUBJECTS = np.arange(60) // 3
Y = SUBJECTS % 2


def simulate_cohort(seed=0, noise_sd=0.3, y=Y, **columns):
    """Return twenty subjects who were measured three times, with no signal."""
    values = build_frame(simulate_replicates(SUBJECTS, 100, noise_sd, np.random.default_rng(seed)))
    return values, pd.DataFrame({"group": y, **columns}, index=values.columns)


def find_subjects_in_columns(y, **columns):
    return find_subjects(pd.DataFrame({"group": y, **columns}), y, None, ["group"])


def test_discover_panel_finds_no_signal_in_undeclared_replicates_of_noise(quick_discovery):
    def compute_mean_auc(**settings):
        fits = [quick_discovery(*simulate_cohort(seed), preset="log", **settings) for seed in range(6)]
        return np.mean([fit.nested.performance["AUC"][0] for fit in fits])

    assert compute_mean_auc(groups=False) > 0.8
    with pytest.warns(dp.PanelWarning, match="60 samples in 20 set.*groups=False"):
        mean_auc = compute_mean_auc()
    assert 0.3 < mean_auc < 0.65


@pytest.mark.parametrize("column", ["subject", "pair", "x"])
def test_discover_panel_keeps_matched_pairs_whole(make_counts, quick_discovery, column):
    counts, metadata = make_counts()
    pairs = np.arange(40) // 2
    metadata[column] = pairs
    for split in quick_discovery(counts, metadata).nested.splits:
        assert (np.bincount(pairs[split.assessment]) % 2 == 0).all()


@pytest.mark.parametrize("column", ["PID", "MRN", "Medical record number", "host_subject_id", "pt_no"])
def test_find_subjects_named_column_needs_one_repeat(column):
    ids = [*range(19), 0]
    subjects = find_subjects_in_columns(np.arange(20) % 2, **{column: ids})
    assert subjects.column == column
    assert subjects.codes.tolist() == ids
    assert "groups=False" in subjects.diagnostics[0]


@pytest.mark.parametrize("ids", [SUBJECTS, 7919 * SUBJECTS % 1009, [f"P{subject}" for subject in SUBJECTS]])
@pytest.mark.parametrize("y", [Y, np.sort(Y)])
def test_find_subjects_infers_column_from_constant_outcome(ids, y):
    np.testing.assert_array_equal(find_subjects_in_columns(y, x=ids).codes, SUBJECTS)


def test_find_subjects_infers_column_from_traits_or_profiles_if_outcome_changes():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 60)
    ids = [f"k{subject}" for subject in SUBJECTS]
    assert find_subjects_in_columns(y, x=ids).codes is None

    traits = {"sex": rng.choice(["F", "M"], 20)[SUBJECTS], "age": rng.integers(30, 80, 20)[SUBJECTS]}
    assert find_subjects_in_columns(y, x=ids, **traits).column == "x"

    aligned = align_samples(*simulate_cohort(noise_sd=1.6, y=y, x=ids))
    assert build_cohort(aligned, "group", None, CohortOptions()).subject_column == "x"


def test_find_subjects_ignores_other_columns():
    rng = np.random.default_rng(0)
    y = np.arange(96) // 48
    score = rng.integers(0, 15, 96) + 15 * y
    dates = pd.date_range("2020-01-01", periods=32).repeat(3)
    # The columns with one letter can be rejected only by their values.
    columns = {
        "age": np.tile(rng.permutation(48) + 30, 2),
        "extraction_batch": np.arange(96) // 4,
        "score": score,
        "a": score,
        "b": score // 10,
        "c": np.arange(96) // 2 + 0.5,
        "d": [f"{row}{number}" for row in "ABCD" for number in range(1, 13)] * 2,
        "e": dates,
        "f": dates.strftime("%d/%m/%Y"),
        "g": rng.integers(0, 40, 96),
        "h": [[1]] * 96,
        "PID": rng.choice(["yes", "no"], 96),
    }
    assert find_subjects_in_columns(y, **columns) == Subjects()


def test_find_subjects_merges_replicates_that_groups_column_splits():
    values, metadata = simulate_cohort(who=np.append(SUBJECTS[:-1], 99))
    assay = open_source(values).load()
    assert find_subjects(metadata, Y, "who", ["group"]).diagnostics == ()
    subjects = find_subjects(metadata, Y, "who", ["group"], assay)
    assert subjects.column == "who"
    np.testing.assert_array_equal(subjects.codes, SUBJECTS)
    assert subjects.diagnostics[0].sample_ids == ("S57", "S58", "S59")
    assert find_subjects(metadata, Y, False, ["group"], assay) == Subjects()


def test_find_subjects_merges_subjects_into_matched_pairs():
    subjects = find_subjects_in_columns(Y, subject=SUBJECTS, pair_id=SUBJECTS // 2)
    np.testing.assert_array_equal(subjects.codes, SUBJECTS // 2)


@pytest.mark.parametrize(
    ("name", "expected"), [("mirna_cervical", "subject"), ("olink_covid", "subject"), ("crc_wirbel", None)]
)
def test_find_subjects_real_columns_without_names(real_cohort, name, expected):
    _, metadata = real_cohort(name)
    y, _ = pd.factorize(metadata.pop("group"))
    original_names = {f"v{index}": column for index, column in enumerate(metadata)}
    columns = {alias: metadata[column].to_numpy() for alias, column in original_names.items()}
    assert original_names.get(find_subjects_in_columns(y, **columns).column) == expected
