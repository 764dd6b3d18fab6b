import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from tests.diagnostics.simulated import build_frame

SAMPLE_COUNT = 200
Y = np.arange(SAMPLE_COUNT) % 2


def run_nested(values, columns, **settings):
    counts = build_frame(values + 8)
    outcome = {"outcome": "event", "time": "time"} if "time" in columns else {"outcome": "group"}
    settings = {"preset": "log", "strategy": "accurate", "outer_repeats": 1} | outcome | settings
    return dp.nested_validate_panels(counts, pd.DataFrame(columns, counts.columns), **settings)


def simulate_follow_up(log_hazard, rng):
    event_time = rng.exponential(5 / np.exp(log_hazard))
    censoring_time = rng.uniform(1, 8, len(log_hazard))
    return {"time": np.minimum(event_time, censoring_time), "event": 1 * (event_time <= censoring_time)}


def format_dates(days):
    return list((pd.Timestamp("2015-01-01") + pd.to_timedelta(days.round(), "D")).strftime("%Y-%m-%d"))


def test_assess_confounding_ignores_columns_derived_from_follow_up_time():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30, SAMPLE_COUNT))
    follow_up = simulate_follow_up(values[:3].sum(axis=0), rng)
    end_dates = format_dates(rng.uniform(0, 400, SAMPLE_COUNT) + 365 * follow_up["time"])
    derived = {
        "last_followup_date": end_dates,
        "closed": end_dates,
        "date": end_dates,
        "month": (12 * follow_up["time"]).round(1),
        "cohort": np.where(follow_up["time"] < 2, "short", "long"),
    }
    result = run_nested(values, follow_up | derived)
    table = result.confounding.set_index("variable")
    assert table.index.tolist() == ["closed", "date", "month", "cohort"]
    assert (table["AUC_within"] < result.performance["C_index"][0] - 0.03).all()
    assert not result.confounded


@pytest.mark.parametrize(
    ("name", "case_value", "control_value"),
    [
        ("tumor_site", "colon", "rectum"),
        ("treatment_protocol", "FOLFOX", "observation"),
        ("cohort", "Case", "Control"),
        ("hospital", "St Mary", "[Not Applicable]"),
        ("surgery_date", "2020-03-01", None),
        ("closed", "2020-03-01", "2024-01-01"),
    ],
)
def test_assess_confounding_ignores_columns_derived_from_class(name, case_value, control_value):
    values = np.random.default_rng(0).normal(size=(30, SAMPLE_COUNT))
    values[:3] += Y
    cells = [case_value if is_case else control_value for is_case in Y]
    columns = {"group": np.where(Y, "Case", "Control"), name: cells}
    assert not run_nested(values, columns).confounded


def test_check_design_ignores_consequences_of_outcome():
    columns = {
        "group": Y,
        "followup_months": 60 - 40 * Y + np.arange(200) % 17,
        "stage": np.where(Y, "II", "NA"),
    }
    assert dp.check_design(pd.DataFrame(columns), "group", validation=200).tier == "regulatory"
    assert dp.check_design(pd.DataFrame(columns).assign(plate=Y), "group").tier == "none: confounded"


def test_assess_confounding_reports_site_that_explains_modest_c_index():
    rng = np.random.default_rng(0)
    site = np.arange(500) % 2
    values = rng.normal(size=(30, 500))
    values[:10] += 2 * site
    result = run_nested(values, simulate_follow_up(np.log(2) * site, rng) | {"site": site})
    row = result.confounding.iloc[0]
    assert row["verdict"] == "inflates the C-index"
    assert row["AUC_within"] == pytest.approx(0.5, abs=0.05)
    assert result.warnings[0].code == "confounded"
    assert result.warnings[0].severity == "critical"
    assert "AUC" not in result.warnings[0]


def test_assess_confounding_accepts_prognostic_site_without_batch_effect():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30, SAMPLE_COUNT))
    result = run_nested(values, simulate_follow_up(values[0] + 1.5 * Y, rng) | {"site": Y})
    assert result.confounding["AUC_alone"][0] > 0.6
    assert not result.confounded


def test_assess_confounding_does_not_treat_missing_code_as_batch():
    values = np.random.default_rng(0).normal(size=(30, SAMPLE_COUNT))
    values[:3] += Y
    batch = np.where(np.arange(SAMPLE_COUNT) // 2 % 2, "a", "b").astype(object)
    batch[(Y == 1) & (np.arange(SAMPLE_COUNT) < 150)] = "Unknown"
    row = run_nested(values, {"group": Y, "batch": batch}).confounding.iloc[0]
    assert row["matched_pairs"] == 25
    assert row["AUC_alone"] < 0.6


@pytest.mark.parametrize("feature_count", [6, 30, 90])
def test_shifts_whole_matrix_accepts_analytes_that_rise_by_different_amounts(feature_count):
    values = np.random.default_rng(0).normal(size=(feature_count, SAMPLE_COUNT))
    values += np.outer(np.linspace(0.5, 1.5, feature_count), Y)
    assert not run_nested(values, {"group": Y}).confounded


def test_shifts_whole_matrix_detects_equal_shift_of_all_features():
    values = np.random.default_rng(0).normal(size=(90, SAMPLE_COUNT)) + Y
    assert "'depth'" in run_nested(values, {"group": Y}).confounded
