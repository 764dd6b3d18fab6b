"""Recording the time unit, converting new times to it, and detecting times in another unit."""

import pandas as pd
import pytest

import detectpanel_py as dp
from tests.outcomes.cohorts import run_discovery, save_and_load, simulate_cohort

NEW_VALUES, NEW_METADATA = simulate_cohort(1, features=10)
WEEKS_PER_MONTH = 365.25 / 12 / 7
NEW_WEEKS = NEW_METADATA["months"] * WEEKS_PER_MONTH


def test_time_unit_is_stored_and_printed(survival_fit):
    model = survival_fit.final_model
    description = save_and_load(model).data_spec.outcome.describe()
    assert description == "column 'event' (event '1'; censored '0'), with times in 'months' (months)"
    assert f"At time {model.outcome.horizons[0]:g} (months)" in repr(survival_fit)


@pytest.mark.parametrize(
    ("columns", "arguments"),
    [
        ({"months": NEW_WEEKS}, {"time_unit": "weeks"}),
        ({"os_weeks": NEW_WEEKS}, {"time": "os_weeks"}),
        ({"months": pd.to_timedelta(NEW_WEEKS * 7, "D")}, {}),
    ],
)
def test_validate_external_converts_times_to_model_unit(survival_fit, columns, arguments):
    expected = dp.validate_external(survival_fit, NEW_VALUES, NEW_METADATA)
    validation = dp.validate_external(survival_fit, NEW_VALUES, NEW_METADATA.assign(**columns), **arguments)
    pd.testing.assert_frame_equal(validation.details["horizons"], expected.details["horizons"])


@pytest.mark.parametrize("factor", [30, 1 / 12])
def test_validate_external_rejects_days_or_years_for_months(survival_fit, factor):
    metadata = NEW_METADATA.assign(months=NEW_METADATA["months"] * factor)
    with pytest.raises(dp.InputError, match="another unit"):
        dp.validate_external(survival_fit, NEW_VALUES, metadata)


@pytest.mark.parametrize("arguments", [{}, {"horizons": 12}])
def test_validate_external_needs_confirmation_of_weeks_for_months(survival_fit, arguments):
    metadata = NEW_METADATA.assign(months=NEW_WEEKS)
    with pytest.raises(dp.InputError, match=r"another unit.*time_unit='same'"):
        dp.validate_external(survival_fit, NEW_VALUES, metadata, **arguments)
    validation = dp.validate_external(survival_fit, NEW_VALUES, metadata, time_unit="same", **arguments)
    assert validation.predictions["time"].tolist() == NEW_WEEKS.tolist()


def test_validate_external_cannot_convert_to_unknown_model_unit():
    values, metadata = simulate_cohort(features=10)
    fit = run_discovery("survival", values, metadata.rename(columns={"months": "time"}), time="time")
    with pytest.raises(dp.InputError, match="both to the discovery and here"):
        dp.validate_external(fit, NEW_VALUES, NEW_METADATA.assign(time=NEW_WEEKS), time_unit="weeks")


def test_validate_external_accepts_shorter_study(survival_fit):
    months = NEW_METADATA["months"]
    metadata = NEW_METADATA.assign(event=NEW_METADATA["event"] * (months <= 15), months=months.clip(upper=15))
    assert dp.validate_external(survival_fit, NEW_VALUES, metadata).performance["n"][0] == 120
