import pytest

import detectpanel_py as dp
from detectpanel_py.discovery.results import NESTED_EVIDENCE_LEVEL
from detectpanel_py.validation.results import NOT_INDEPENDENT, SAME_PLATFORM
from tests.validation.simulated import reload_model, simulate_cohort

THRESHOLD_AND_CALIBRATION_COLUMNS = ["sensitivity", "brier", "PPV"]


def build_cohort_entry(seed, role):
    values, metadata = simulate_cohort(seed)
    return {"counts": values, "metadata": metadata, "role": role, "outcome": "group"}


@pytest.fixture(scope="module")
def evidence(fit):
    cohorts = {
        "a": build_cohort_entry(1, "same_disease"),
        "b": build_cohort_entry(2, "Other endpoint"),
        "c": build_cohort_entry(0, "other platform"),  # The discovery's own samples.
    }
    return dp.validate_cohorts(fit, cohorts, prevalence=0.1)


def test_validate_cohorts_starts_with_the_internal_estimate(fit, evidence):
    assert evidence.table["AUC_low"].iloc[0] == fit.nested.performance["AUC_low"][0]


def test_validate_cohorts_gives_each_rung_and_the_strongest(evidence):
    assert evidence.table["rung"].tolist() == [
        NESTED_EVIDENCE_LEVEL,
        SAME_PLATFORM,
        SAME_PLATFORM,
        NOT_INDEPENDENT,
    ]
    assert evidence.rung == SAME_PLATFORM


def test_validate_cohorts_reports_only_discrimination_for_another_endpoint(evidence):
    table = evidence.table.set_index("cohort")
    assert table.loc["b", "AUC"] > 0.8
    assert table.loc["b", THRESHOLD_AND_CALIBRATION_COLUMNS].isna().all()
    assert table.loc["a", THRESHOLD_AND_CALIBRATION_COLUMNS].notna().all()
    assert "Only discrimination" in table.loc["b", "note"]
    assert any(warning.startswith("b: ") for warning in evidence.warnings)


def test_validate_cohorts_has_no_internal_estimate_for_a_model_alone(fit):
    cohorts = {"b": build_cohort_entry(2, "Other endpoint")}
    evidence = dp.validate_cohorts(reload_model(fit.final_model), cohorts)
    assert evidence.rung == NESTED_EVIDENCE_LEVEL
    assert "not estimable" in repr(evidence)


@pytest.mark.parametrize("invalid_entries", [{"role": "x"}, {"outcom": "group"}, {"outcome": "x"}])
def test_validate_cohorts_names_the_invalid_cohort(fit, invalid_entries):
    with pytest.raises(dp.InputError, match="'a'"):
        dp.validate_cohorts(fit, {"a": build_cohort_entry(1, "same_disease") | invalid_entries})
