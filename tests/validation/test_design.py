import anndata
import numpy as np
import pandas as pd
import pytest

from detectpanel_py import InputError, check_design


def build_metadata(case_count, control_count, **columns):
    table = pd.DataFrame({"group": ["A"] * case_count + ["B"] * control_count, **columns})
    return table.rename(index=str)


def get_statuses(result):
    return result.table.set_index("check")["status"]


@pytest.mark.parametrize(
    ("discovery_size", "validation_size", "tier"),
    [
        (49, 100, "below exploratory"),
        (50, 30, "exploratory"),
        (200, 29, "below exploratory"),
        (100, 50, "confirmatory"),
        (200, 99, "confirmatory"),
        (200, 100, "regulatory"),
    ],
)
def test_check_design_gives_the_highest_tier_that_both_sizes_reach(discovery_size, validation_size, tier):
    metadata = build_metadata(20, discovery_size - 20)
    validation_metadata = build_metadata(10, validation_size - 10)
    assert check_design(metadata, "group", validation=validation_size).tier == tier
    assert check_design(metadata, "group", validation=validation_metadata).tier == tier


def test_check_design_counts_subjects():
    adata = anndata.AnnData(obs=build_metadata(60, 60, patient=np.arange(120) // 3))
    assert check_design(adata, "group").tier == "below exploratory"
    assert check_design(adata, "group", groups=False).tier == "confirmatory"


@pytest.mark.parametrize(
    ("case_count", "status", "warning_count"),
    [(30, "ok", 0), (29, "caution", 1), (90, "caution", 1), (91, "serious", 1)],
)
def test_check_design_flags_imbalance(case_count, status, warning_count):
    result = check_design(build_metadata(case_count, 100 - case_count), "group")
    assert get_statuses(result)["discovery balance"] == status
    assert len(result.warnings) == warning_count


def test_check_design_finds_confounded_columns_by_default():
    row_numbers = np.arange(120)
    ward = np.where(row_numbers < 15, "x", row_numbers % 2)
    metadata = build_metadata(
        60, 60, plate=row_numbers // 10, site=row_numbers % 3, ward=ward, age=row_numbers
    )
    statuses = get_statuses(check_design(metadata, "group")).filter(like="confounding")
    assert statuses.tolist() == ["serious", "ok", "caution", "serious"]
    assert not check_design(metadata, "group", batch="site").warnings


def test_check_design_rarely_flags_small_random_batches():
    generator = np.random.default_rng(0)
    batches = {f"batch{index}": generator.integers(15, size=60) for index in range(100)}
    assert len(check_design(build_metadata(30, 30, **batches), "group").warnings) <= 4


@pytest.mark.parametrize(("name", "value"), [("validation", -1), ("validation", "many"), ("batch", "absent")])
def test_check_design_names_an_invalid_argument(name, value):
    with pytest.raises(InputError, match=name):
        check_design(build_metadata(5, 5), "group", **{name: value})


def test_check_design_tests_the_subject_column_only_on_request():
    metadata = build_metadata(180, 180, cage=np.repeat([f"c{index}" for index in range(120)], 3))
    assert check_design(metadata, "group", groups="cage").tier == "confirmatory"
    assert get_statuses(check_design(metadata, "group", groups="cage", batch="cage"))["tier"] == "serious"
