import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection

import detectpanel_py as dp


@pytest.fixture
def cohort(make_counts):
    counts, metadata = make_counts(5)
    return counts, metadata.assign(family=np.arange(40) // 4)


@pytest.mark.parametrize("seed", range(30))
def test_make_repeated_stratified_splits_keeps_subjects_whole_and_both_classes(seed):
    rng = np.random.default_rng(seed)
    subjects = rng.permutation(np.repeat(np.arange(12), rng.integers(1, 9, 12)))
    is_flipped = rng.random(len(subjects)) < rng.choice([0, 0.2])
    y = (subjects % 3 == 0) ^ is_flipped
    splits = dp.make_repeated_stratified_splits(y, 5, 2, seed, groups=subjects)
    for split in splits:
        assert sorted([*split.analysis, *split.assessment]) == list(range(len(y)))
        assert set(subjects[split.analysis]).isdisjoint(subjects[split.assessment])
        assert set(y[split.analysis]) == {False, True}
        assert set(y[split.assessment]) == {False, True}
    held_out_counts = np.bincount(np.concatenate([split.assessment for split in splits]))
    assert (held_out_counts == 2).all()


def test_make_repeated_stratified_splits_ignores_groups_of_one_sample(cohort):
    _, metadata = cohort
    y = metadata["group"]
    expected = dp.make_repeated_stratified_splits(y)
    actual = dp.make_repeated_stratified_splits(y, groups=pd.Series(range(40), y.index[::-1]))
    assert [split.assessment.tolist() for split in actual] == [
        split.assessment.tolist() for split in expected
    ]


@pytest.mark.parametrize(
    "outcome", ["group", [0, 0, 0], [0, 1, 2, 0], [0, 1, None, 0, 1], [0, 0, 0, 1], [[0, 1]]]
)
def test_make_repeated_stratified_splits_rejects_an_unusable_outcome(outcome):
    with pytest.raises(dp.InputError):
        dp.make_repeated_stratified_splits(outcome)


def test_resolve_custom_splits_accepts_a_splitter_pairs_masks_and_splits(cohort, quick_discovery):
    _, metadata = cohort
    splitter = model_selection.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)
    pairs = list(splitter.split(metadata, metadata["group"]))
    expected = quick_discovery(*cohort, splits=splitter).nested
    split_ids = ["R01F01", "R01F02", "R01F03", "R02F01", "R02F02", "R02F03"]
    assert expected.split_metrics["split_id"].tolist() == split_ids
    assert expected.predictions["sample"].tolist() == [f"S{index}" for _, test in pairs for index in test]
    masks = [(np.isin(range(40), train), np.isin(range(40), test)) for train, test in pairs]
    for splits in iter(pairs), masks, expected.splits:
        assert quick_discovery(*cohort, splits=splits).nested.predictions.equals(expected.predictions)


def test_resolve_custom_splits_indexes_the_input_when_samples_are_dropped(cohort, quick_discovery):
    counts, metadata = cohort
    fit = quick_discovery(counts, metadata.drop(["S0", "S31"]), splits=[(range(30), range(30, 40))])
    assert fit.nested.predictions["sample"].tolist() == [
        f"S{index}" for index in range(30, 40) if index != 31
    ]


def test_resolve_custom_splits_passes_the_subjects_to_a_grouped_splitter(cohort, quick_discovery):
    fit = quick_discovery(*cohort, splits=model_selection.GroupKFold(5), groups="family")
    for split in fit.nested.splits:
        held_out_by_family = np.bincount(split.assessment // 4)
        assert set(held_out_by_family) <= {0, 4}


def test_ungrouped_splitter_does_not_warn_that_it_ignores_the_groups(cohort, quick_discovery):
    with warnings.catch_warnings(record=True, action="always") as issued:
        fit = quick_discovery(*cohort, splits=model_selection.KFold(5), groups="family")
    assert len(fit.nested.splits) == 5
    assert [warning for warning in issued if "groups parameter" in str(warning.message)] == []


def test_discover_panel_has_only_a_pooled_auc_with_leave_one_out(cohort, quick_discovery):
    fit = quick_discovery(*cohort, splits=model_selection.LeaveOneOut())
    summary = fit.nested.outer_summary.iloc[0]
    assert np.isnan(summary["mean_outer_AUC"])
    assert summary["pooled_sample_level_AUC"] > 0.8
    assert "undefined in 40 of 40 outer splits" in repr(fit)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"splits": [(range(30), range(29, 40))]}, "both trains on and holds out 'S29'"),
        (
            {"splits": [(range(30), range(30, 40))], "groups": "family"},
            "1 subject among both its training and its held-out",
        ),
        ({"splits": [(range(40), [])]}, "no held-out samples"),
        ({"splits": [(range(1, 31), range(31, 41))]}, "from 0 to 39"),
        ({"splits": [(["S0"], ["S1"])]}, "from 0 to 39"),
        ({"splits": [range(30)]}, "must be a pair"),
        ({"splits": iter([])}, "is empty"),
        ({"splits": 5}, "scikit-learn splitter"),
        ({"splits": model_selection.GroupKFold()}, "name a column in `groups`"),
        ({"splits": [(range(0, 40, 2), range(1, 40, 2))]}, "only one class"),
    ],
)
def test_resolve_custom_splits_rejects_unusable_splits(cohort, quick_discovery, arguments, message):
    with pytest.raises(dp.InputError, match=message):
        quick_discovery(*cohort, **arguments)


def test_split_that_follows_the_subject_column_loses_its_replicates_of_held_out_samples(make_counts):
    counts, metadata = make_counts(n=60, features=200)
    metadata["patient"] = np.arange(60) // 2
    counts.iloc[:, 50:54] = counts.iloc[:, [0, 1, 2, 3]].to_numpy()
    splits = [(np.arange(12, 60), np.arange(12))]
    with pytest.warns(dp.PanelWarning, match="same subject"):
        nested = dp.nested_validate_panels(
            counts, metadata, "group", groups="patient", splits=splits, strategy="accurate"
        )
    assert nested.splits[0].analysis.tolist() == [*range(12, 50), *range(54, 60)]
