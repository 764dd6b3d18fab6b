import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold

import detectpanel_py as dp
from detectpanel_py.diagnostics.subjects import find_subjects

SUBJECT = np.arange(40) // 2
VISIT = np.arange(40) % 2
Y = SUBJECT % 2


def find_subjects_in_ids(sample_ids, y=Y):
    return find_subjects(pd.DataFrame({"group": y}, list(sample_ids)), y, None, ["group"])


def simulate_cohort(sample_ids, noise_sd, **columns):
    rng = np.random.default_rng(0)
    values = rng.normal(8, 1, (100, 20))[:, SUBJECT] + rng.normal(0, noise_sd, (100, 40))
    counts = pd.DataFrame(values, columns=sample_ids).rename(index="G{}".format)
    return counts, pd.DataFrame({"group": Y, **columns}, sample_ids)


@pytest.mark.parametrize(
    ("id_format", "suffixes"),
    [
        ("P{}_{}", ("rep0", "rep1")),
        ("P{}{}", ("", "-Rep2")),
        ("{1}.P{0}", ("replicate_1", "replicate_2")),
        ("P{}_{}", ("repA_S1_L001", "repB_S2_L001")),
        ("TCGA-ZZ-{:04d}-{}", ("01A-11R-A000-07", "11A-01R-A001-07")),
        ("TCGA.ZZ.{:04d}.{}", ("01", "06")),
        ("GTEX-{:05d}-{}", ("0226-SM-5GZZ7", "0426-SM-5EGHI")),
        ("donor{}_{}", ("1", "2")),
        ("K{}_{}", ("pre", "post")),
        ("K{}-{}", ("T", "N")),
        ("K{}_{}", ("visit1", "visit2")),
    ],
)
def test_infer_id_groupings_merges_ids_of_one_subject(id_format, suffixes):
    subjects = find_subjects_in_ids(
        id_format.format(subject, suffixes[visit]) for subject, visit in zip(SUBJECT, VISIT, strict=True)
    )
    assert subjects.codes.tolist() == SUBJECT.tolist()
    assert len(subjects.diagnostics) == 1


@pytest.mark.parametrize(
    "sample_ids",
    [
        [f"{('Control', 'Case')[y]}_{index}" for index, y in enumerate(Y)],
        [f"{('Control', 'Case')[y]}_rep{index}" for index, y in enumerate(Y)],
        [f"plate{index // 4}_A{index % 4 + 1:02d}" for index in range(40)],
        [f"batch{index // 4}_R{index % 4}" for index in range(40)],
        [f"S{index // 2}_{index % 2}" for index in range(40)],
        [f"Patient_{index}" for index in range(40)],
        [f"prep{index // 2}_{index % 2}" for index in range(40)],
        [f"TCGA-ZZ-{index:04d}-01A" for index in range(40)],
    ],
)
def test_infer_id_groupings_ignores_numbered_ids(sample_ids):
    assert find_subjects_in_ids(sample_ids).codes is None


def test_infer_id_groupings_ignores_replicates_of_two_conditions():
    sample_ids = [f"{condition}_rep{index}" for condition in ("WT", "KO") for index in range(6)]
    assert find_subjects_in_ids(sample_ids, np.arange(12) // 6).codes is None


def test_infer_id_groupings_merges_bare_suffix_only_with_similar_profiles():
    sample_ids = [f"K{subject}_{visit}" for subject, visit in zip(SUBJECT, VISIT, strict=True)]
    settings = {"outcome": "group", "preset": "log", "strategy": "accurate", "outer_repeats": 1}
    similar = dp.nested_validate_panels(*simulate_cohort(sample_ids, 1.5), **settings)
    assert similar.subjects.tolist() == SUBJECT.tolist()
    assert similar.warnings[0].sample_ids == tuple(sample_ids)
    assert "K1" not in similar.warnings[0]
    assert dp.nested_validate_panels(*simulate_cohort(sample_ids, 30), **settings).subjects is None


def test_find_subjects_does_not_treat_missing_code_as_subject():
    patients = ["[Not Available]"] * 20 + [f"P{subject}" for subject in SUBJECT[20:]]
    metadata = pd.DataFrame({"group": Y, "patient": patients})
    assert find_subjects(metadata, Y, None, ["group"]).codes.tolist() == [*range(20), *SUBJECT[20:] + 10]
    with pytest.raises(dp.InputError, match="is blank for"):
        find_subjects(metadata, Y, "patient", ["group"])


# It trains on S38 and holds out S39, which is another sample of the same subject.
CROSSING_SPLITS = [(np.r_[:20, 38], np.r_[20:38, 39])]


def validate_with_last_patient(last_patient, noise_sd, **arguments):
    patients = [*(f"P{subject}" for subject in SUBJECT[:-1]), last_patient]
    counts, metadata = simulate_cohort([f"S{index}" for index in range(40)], noise_sd, who=patients)
    return dp.nested_validate_panels(
        counts, metadata, "group", preset="log", strategy="accurate", **arguments
    )


def test_nested_validate_panels_rejects_splits_within_a_misspelt_subject():
    with pytest.raises(dp.InputError, match=r"trains on 'S38' and holds out 'S39'.*differ only in spelling"):
        validate_with_last_patient("p 19", 30, groups="who", splits=CROSSING_SPLITS)


def test_nested_validate_panels_does_not_train_on_a_replicate_of_a_held_out_sample():
    (split,) = validate_with_last_patient("other", 0.05, groups="who", splits=CROSSING_SPLITS).splits
    assert split.analysis.tolist() == list(range(20))
    assert 39 in split.assessment


@pytest.mark.parametrize(("last_patient", "noise_sd"), [("other", 0.05), ("p 19", 30)])
def test_nested_validate_panels_keeps_a_merged_subject_whole_unless_declared_independent(
    last_patient, noise_sd
):
    regrouped = validate_with_last_patient(last_patient, noise_sd, groups="who", splits=GroupKFold(3))
    assert all((38 in split.analysis) == (39 in split.analysis) for split in regrouped.splits)
    (split,) = validate_with_last_patient(last_patient, noise_sd, groups=False, splits=CROSSING_SPLITS).splits
    assert 38 in split.analysis
