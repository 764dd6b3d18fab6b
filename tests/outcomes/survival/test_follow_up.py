"""Reading follow-up times, and rejecting those that cannot be used."""

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from tests.outcomes.cohorts import assert_same_predictions, run_discovery, simulate_cohort

VALUES, METADATA = simulate_cohort(features=10)
EVENTS = METADATA["event"]
MONTHS = METADATA["months"]
IS_FIRST = np.arange(120) == 0


def discover_with_columns(events=EVENTS, months=MONTHS, **arguments):
    metadata = pd.DataFrame({"event": events, "months": months})
    return run_discovery("survival", VALUES, metadata, outer_v=2, **arguments)


def test_discover_panel_drops_sample_without_time():
    fit = discover_with_columns(months=MONTHS.mask(IS_FIRST))
    assert fit.nested.dropped_samples["reason"].tolist() == ["time is missing"]


def test_discover_panel_keeps_time_of_zero():
    assert discover_with_columns(months=MONTHS.mask(IS_FIRST, 0)).nested.cohort["samples"] == 120


def test_discover_panel_needs_no_censored_sample():
    assert len(discover_with_columns(events=1).nested.splits) == 2


@pytest.mark.parametrize(
    ("arguments", "pattern"),
    [
        ({"months": MONTHS.mask(IS_FIRST, -1)}, "negative for 's0_0'"),
        ({"months": MONTHS.astype(object).mask(IS_FIRST, ">60")}, "'>60', which is not a duration"),
        ({"months": pd.Timestamp("2020") + pd.to_timedelta(MONTHS, "D")}, "not a duration"),
        ({"horizons": 500}, "follow-up ends at"),
        ({"covariates": "months"}, "cannot be a covariate"),
        ({"strategy": "original"}, "no method for a time-to-event outcome"),
        ({"events": EVENTS * (EVENTS.cumsum() <= 4)}, "Only 4 subjects had an event"),
    ],
)
def test_discover_panel_rejects_unusable_follow_up(arguments, pattern):
    with pytest.raises(dp.InputError, match=pattern):
        discover_with_columns(**arguments)


@pytest.mark.parametrize(
    ("event", "fraction", "blank"),
    [(0, 1, np.nan), (1, 1, "'--"), (0, 0.6, np.nan), (1, 0.6, np.nan), (0, 1, 0)],
)
def test_times_missing_for_one_outcome_are_rejected(survival_fit, event, fraction, blank):
    lacks_time = EVENTS.eq(event) & (np.arange(120) < 120 * fraction)
    metadata = METADATA.assign(months=MONTHS.astype(object).mask(lacks_time, blank))
    with pytest.raises(dp.InputError, match=f"no time for {lacks_time.sum()} of the"):
        run_discovery("survival", VALUES, metadata)
    with pytest.raises(dp.InputError, match="last contact"):
        dp.validate_external(survival_fit, VALUES, metadata)


def test_discover_panel_accepts_combined_gdc_columns(survival_fit):
    is_dead = EVENTS == 1
    time_to_death = pd.to_numeric(MONTHS.astype(object).where(is_dead, "'--"), errors="coerce")
    time_to_contact = pd.to_numeric(MONTHS.astype(object).mask(is_dead, "'--"), errors="coerce")
    fit = run_discovery("survival", VALUES, METADATA.assign(months=time_to_death.fillna(time_to_contact)))
    assert_same_predictions(fit, survival_fit)
