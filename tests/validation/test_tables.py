import numpy as np
import pytest

import detectpanel_py as dp
from tests.validation.simulated import simulate_cohort


@pytest.fixture(scope="module")
def repeated_fit():
    return dp.discover_panel(*simulate_cohort(0), "group", preset="log", outer_repeats=10)


@pytest.fixture(scope="module")
def repeated_table(repeated_fit):
    return dp.performance_table(repeated_fit, subgroup="sex", prevalence=0.2)


def test_performance_table_starts_with_the_estimates_of_the_discovery(repeated_fit, repeated_table):
    columns = ["n", "AUC", "AUC_low", "AUC_high", "sensitivity", "specificity"]
    expected = repeated_fit.nested.performance.loc[0, columns].tolist()
    assert repeated_table.loc[0, columns].tolist() == pytest.approx(expected)


def test_performance_table_does_not_count_repeats_as_samples(repeated_table):
    assert repeated_table["subgroup"].tolist() == ["all", "F", "M"]
    assert repeated_table["n"][1:].sum() == 80

    single_fit = dp.discover_panel(*simulate_cohort(0), "group", preset="log", outer_repeats=1)
    single_table = dp.performance_table(single_fit, subgroup="sex", prevalence=0.2)
    for name in ("sensitivity", "calibration_intercept"):
        single_width = single_table[f"{name}_high"][0] - single_table[f"{name}_low"][0]
        repeated_width = repeated_table[f"{name}_high"][0] - repeated_table[f"{name}_low"][0]
        assert repeated_width > 0.75 * single_width


def test_performance_table_rejects_a_model(fit):
    with pytest.raises(dp.InputError, match="no held-out predictions"):
        dp.performance_table(fit.final_model)


def test_net_benefit_is_positive_at_the_prevalence(repeated_fit):
    curve = dp.net_benefit(repeated_fit, prevalence=0.2).set_index("threshold")
    assert curve.loc[0.2, "net_benefit"] > 0.05


def simulate_shuffled_metadata():
    """Return a cohort whose metadata are in another order than its values."""
    values, metadata = simulate_cohort(1)
    metadata["year"] = 2000 + np.arange(80) // 8
    metadata["half"] = metadata["year"] % 2
    return values, metadata.sample(frac=1, random_state=0)


@pytest.mark.parametrize("has_id_column", [False, True])
def test_subgroup_vector_without_ids_is_rejected_if_the_tables_differ_in_order(fit, has_id_column):
    values, metadata = simulate_shuffled_metadata()
    ages = metadata["age"].to_numpy()
    options = {}
    if has_id_column:
        metadata = metadata.reset_index(names="id")
        ages = metadata["age"]  # Its index holds row numbers, not ids.
        options = {"sample_id": "id"}
    is_old = ages > 60
    discovery = dp.discover_panel(values, metadata, "group", preset="log", **options)
    validation = dp.validate_external(fit, values, metadata, **options)
    settings = {"subgroup": is_old, "preset": "log", **options}
    calls = [
        lambda: dp.validate_external(fit, values, metadata, subgroup=is_old, **options),
        lambda: dp.validate_temporal(values, metadata, "group", date="year", **settings),
        lambda: dp.leave_one_study_out(values, metadata, "group", study="half", **settings),
        lambda: dp.compare_panels({"panel": fit, "age": ages}, values, metadata, **options),
        lambda: dp.performance_table(discovery, subgroup=is_old),
        lambda: dp.performance_table(validation, subgroup=is_old),
    ]
    for call in calls:
        with pytest.raises(dp.InputError, match="different orders"):
            call()

    # A result's metadata are in the order of the values, so a vector may follow them.
    aligned_metadata = discovery.nested.metadata
    result = dp.validate_external(
        fit, values, aligned_metadata, subgroup=aligned_metadata["age"].to_numpy() > 60
    )
    assert len(result.subgroups) == 2


def test_subgroup_vector_is_aligned_by_its_ids_or_by_a_shared_order(fit):
    values, shuffled_metadata = simulate_shuffled_metadata()
    _, metadata = simulate_cohort(1)
    by_id = dp.validate_external(fit, values, shuffled_metadata, subgroup=shuffled_metadata["group"])
    by_order = dp.validate_external(fit, values, metadata, subgroup=metadata["group"].to_numpy())
    for result in (by_id, by_order):
        assert result.subgroups.set_index("subgroup")["n_positive"].to_dict() == {"case": 40, "control": 0}
