import numpy as np
import pandas as pd
import pytest

from detectpanel_py.diagnostics.technical_levels import build_technical_levels, sort_levels


def count_levels(name, values, subjects=None):
    metadata = pd.DataFrame({name: values})
    subjects = np.arange(len(metadata)) if subjects is None else subjects
    return build_technical_levels(metadata, {name: "processing"}, subjects)[name].value_counts().to_dict()


def test_build_technical_levels_pools_small_levels_and_names_missing_values():
    sites = ["north"] * 6 + ["south"] * 5 + ["Tiny"] * 4 + ["Rare", None]
    assert count_levels("site", sites) == {"north": 6, "south": 5, "other levels": 5, "not recorded": 1}


def test_build_technical_levels_withholds_a_name_that_few_subjects_share():
    subjects = np.r_[np.arange(6), [6, 6, 7, 7, 8, 8]]
    counts = count_levels("site", ["north"] * 6 + ["south"] * 6, subjects)
    assert counts == {"north": 6, "level 2 (name withheld)": 6}


@pytest.mark.parametrize(
    ("name", "dates"),
    [
        ("run_date", ["2021-03-04", "2020-11-30"]),
        ("run_date", pd.to_datetime(["2021-03-04", "2020-11-30"])),
        ("run_date", [44259, 44165]),
        ("run_date", [20210304, 20201130]),
        ("batch", ["2021-03-04", "2020-11-30"]),
    ],
)
def test_build_technical_levels_numbers_dates_from_the_earliest(name, dates):
    assert count_levels(name, pd.Index(dates).repeat([12, 6])) == {"period 2": 12, "period 1": 6}


@pytest.mark.parametrize(
    ("name", "labels"), [("batch", ["run_2021-03-04", "run_2020-11-30"]), ("run_date", ["spring", "autumn"])]
)
def test_build_technical_levels_withholds_dates_without_an_order(name, labels):
    assert set(count_levels(name, labels * 6)) == {"level 1 (name withheld)", "level 2 (name withheld)"}


def test_build_technical_levels_groups_many_dates_and_numbers_into_tertiles():
    dates = pd.date_range("2020-01-01", periods=18)
    assert count_levels("run_date", dates) == {"period 1": 6, "period 2": 6, "period 3": 6}
    assert count_levels("rin", np.linspace(5, 9, 18)) == {"low": 6, "medium": 6, "high": 6}


def test_build_technical_levels_omits_a_variable_with_only_small_levels():
    metadata = pd.DataFrame({"plate": np.arange(12) // 3})
    assert build_technical_levels(metadata, {"plate": "processing"}, np.arange(12)) is None


def test_sort_levels_orders_numbers_and_puts_pooled_levels_last():
    levels = ["not recorded", "plate 10", "other levels", "plate 2", "plate 2"]
    assert sort_levels(levels) == ["plate 2", "plate 10", "other levels", "not recorded"]
    assert sort_levels(["high", "low", "medium"]) == ["low", "medium", "high"]
