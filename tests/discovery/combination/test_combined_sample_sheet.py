"""The sample sheet of `combine_studies`, and the subjects that its studies share."""

import anndata
import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.diagnostics.subjects import find_subjects
from detectpanel_py.discovery.combination.id_numbering import are_shared_ids_convincing
from tests.discovery.combination.simulated import change_platform, simulate_study

pytestmark = pytest.mark.filterwarnings("error::detectpanel_py.errors.PanelWarning")
FIRST = simulate_study(1, "a")
SECOND = simulate_study(2, "b")


def combine_with_columns(first_columns, second_columns):
    studies = {
        "x": (FIRST[0], FIRST[1].assign(**first_columns)),
        "y/z": (SECOND[0], SECOND[1].assign(**second_columns)),
    }
    return dp.combine_studies(studies)


def infer_subjects(combined, groups=None):
    """Return the subject of each sample, as a discovery reads them from the sample sheet."""
    y = (combined.obs["group"] == "case").to_numpy(int)
    codes = find_subjects(combined.obs, y, groups, ["group"]).codes
    return pd.Series(np.arange(len(y)) if codes is None else codes, combined.obs_names)


def rename_samples(study, new_ids):
    values, sheet = study
    return values.rename(columns=new_ids), sheet.rename(new_ids)


def test_combine_studies_joins_columns_of_any_type_for_h5ad(tmp_path):
    first_columns = {
        "Study": "X",
        "age": range(40),
        "event": [True, False] * 20,
        "stage": pd.Categorical([2, 1] * 20),
        "grade": [1, 2] * 20,
        "date": pd.Timestamp("2020-03-01"),
        "kg/m2": pd.array([None, 20] * 20, "Int64"),
        "smoker": [True, False] * 20,
        "_index": None,
    }
    second_columns = {
        "study": ["north", "south"] * 20,
        "group": ["Case ", "control"] + ["case", "control"] * 19,
        "Age ": ["unknown", "61.5"] * 20,
        "event": [0, 1] * 20,
        "grade": ["1", "high"] * 20,
    }
    combine_with_columns(first_columns, second_columns).write_h5ad(tmp_path / "combined.h5ad")
    table = anndata.read_h5ad(tmp_path / "combined.h5ad").obs.loc[["a2", "b1", "b2"]]
    assert table.astype(object).where(table.notna(), None).to_dict("list") == {
        "study": ["x", "y/z", "y/z"],
        "group": ["control", "case", "control"],
        "age": [1, None, 61.5],
        "event": [0, 0, 1],
        "stage": ["1", None, None],
        "grade": ["2", "1", "high"],
        "date": ["2020-03-01", None, None],
        "kg_m2": [20, None, None],
        "smoker": ["False", None, None],
        "unnamed": [None, None, None],
        "original_study": [None, "north", "south"],
    }


def test_combine_studies_finds_column_of_sample_ids():
    sheet = SECOND[1].iloc[::-1].reset_index(names="accession")
    combined = dp.combine_studies([FIRST, (SECOND[0], sheet)])
    assert combined.obs["group"].to_dict() == pd.concat([FIRST[1], SECOND[1]])["group"].to_dict()


def test_combine_studies_warns_of_classes_that_are_spelt_differently():
    with pytest.warns(dp.PanelWarning, match="no label in common in column 'group'"):
        combine_with_columns({}, {"group": ["tumour", "normal"] * 20})


def test_combine_studies_accepts_one_class_and_own_batches():
    combined = combine_with_columns({"batch": [1, 2] * 20}, {"batch": [3, 4] * 20, "group": "healthy"})
    assert combined.obs.columns.tolist() == ["study", "group", "batch"]


def test_combine_studies_separates_samples_that_each_study_numbers():
    studies = [simulate_study(seed, "S") for seed in range(3)]
    combined = dp.combine_studies([(values, sheet.assign(name=sheet.index)) for values, sheet in studies])
    assert combined.obs_names[[0, 40]].tolist() == ["1:S1", "2:S1"]
    assert infer_subjects(combined).nunique() == 120


@pytest.mark.parametrize("second_name", ["patient_id", "Donor"])
def test_combine_studies_separates_subjects_that_each_study_numbers(second_name):
    subject_ids = np.arange(40) // 2 + 1
    combined = combine_with_columns({"patient_id": subject_ids}, {second_name: subject_ids})
    for groups in None, "patient_id":
        assert infer_subjects(combined, groups).tolist() == (np.arange(80) // 2).tolist()


def test_combine_studies_separates_matched_sets_and_keeps_indicators():
    columns = {"pair": np.arange(40) // 2, "patient": ["yes", "no"] * 20}
    combined = combine_with_columns(columns, columns)
    assert infer_subjects(combined).nunique() == 40
    assert set(combined.obs["patient"]) == {"yes", "no"}


def test_combine_studies_warns_if_values_cannot_check_shared_numbers():
    studies = [simulate_study(seed, "S") for seed in range(2)]
    with pytest.warns(dp.PanelWarning, match="could not confirm"):
        combined = dp.combine_studies([(values.iloc[:5], sheet) for values, sheet in studies])
    assert combined.uns["shared_subjects"].empty


def test_combine_studies_links_one_sample_measured_on_another_platform():
    first = simulate_study(1, "a", 100)
    values, sheet = simulate_study(2, "b", 100)
    values["b7"] = first[0]["a3"] + np.random.default_rng(0).normal(0, 0.2, len(values))
    with pytest.warns(dp.PanelWarning, match="1 subject appears in more than one study"):
        combined = dp.combine_studies({"x": first, "y": (change_platform(values), sheet)})
    assert combined.uns["shared_subjects"].to_numpy().tolist() == [["y", "b7", "x", "a3", "values"]]
    subjects = infer_subjects(combined)
    assert subjects.index[subjects.duplicated(keep=False)].tolist() == ["a3", "b7"]


@pytest.mark.parametrize(
    ("first_id", "second_id", "evidence"),
    [("GSM4711", "GSM4711", "sample id"), ("TCGA-A1-A0SB-01", "TCGA.A1.A0SB.11", "barcode")],
)
def test_combine_studies_links_samples_by_id(first_id, second_id, evidence):
    studies = [rename_samples(FIRST, {"a3": first_id}), rename_samples(SECOND, {"b7": second_id})]
    with pytest.warns(dp.PanelWarning, match="1 subject appears"):
        combined = dp.combine_studies(studies)
    assert combined.uns["shared_subjects"]["evidence"].tolist() == [evidence]
    assert np.flatnonzero(infer_subjects(combined).duplicated(keep=False)).tolist() == [2, 46]


def test_combine_studies_links_all_samples_of_shared_subject():
    first_ids = [f"P{index // 2 + 1}" for index in range(40)]
    second_ids = [f"P{index // 2 + 20}" for index in range(40)]
    with pytest.warns(dp.PanelWarning, match="1 subject appears"):
        combined = combine_with_columns({"patient": first_ids}, {"subject_id": second_ids})
    subjects = infer_subjects(combined)
    assert subjects.index[subjects == subjects["a40"]].tolist() == ["a39", "a40", "b1", "b2"]
    assert subjects.nunique() == 39


@pytest.mark.parametrize(
    ("first_numbers", "second_numbers", "expected"),
    [
        (range(1, 61), range(1, 41), False),
        (range(101, 161), range(101, 1001), False),
        (range(1, 300, 5), range(1, 300, 7), False),
        (range(1, 61), range(61, 121), False),
        (range(1, 61), range(58, 121), True),
        (range(1, 61), [1, 2, 3, *range(101, 161)], True),
        (range(1000, 900_000, 15_013), range(1000, 900_000, 17_011), True),
    ],
)
def test_are_shared_ids_convincing_discounts_own_numbering(first_numbers, second_numbers, expected):
    first_ids, second_ids = ([f"P{number}" for number in ids] for ids in (first_numbers, second_numbers))
    assert are_shared_ids_convincing(np.array(first_ids), np.array(second_ids)) is expected
