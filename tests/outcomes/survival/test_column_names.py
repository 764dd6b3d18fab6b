"""What the name of a column says about its time unit and its event code."""

import pytest

import detectpanel_py as dp
from detectpanel_py.outcomes.survival.column_names import parse_time_unit
from detectpanel_py.outcomes.survival.events import EventCoding, resolve_event_coding

FIRST_IS_EVENT = EventCoding(event=[0], censored=[1], competing=[])


@pytest.mark.parametrize(
    ("column_name", "unit"),
    [
        ("OS_MONTHS", "months"),
        ("days_to_death", "days"),
        ("followUpYears", "years"),
        ("time", None),
        ("time_5_years", None),
    ],
)
def test_parse_time_unit(column_name, unit):
    assert parse_time_unit(column_name) == unit


@pytest.mark.parametrize("labels", [[0, 1], ["No", "Yes"], [False, True], ["0:No", "1:Yes"]])
@pytest.mark.parametrize(
    "column_name",
    [
        "survival",
        "no_relapse",
        "disease_free_5y",
        "freedom_from_progression",
        "OS_5y",
        "in_remission",
        "CNSR",
        "vivo",
    ],
)
def test_resolve_event_coding_needs_positive_if_name_may_be_inverted(column_name, labels):
    with pytest.raises(dp.InputError, match="not evident which value"):
        resolve_event_coding(labels, column_name, None, None)
    assert resolve_event_coding(labels, column_name, labels[0], None) == FIRST_IS_EVENT


@pytest.mark.parametrize(
    "column_name",
    ["event", "status", "OS", "OS_STATUS", "PFS.event", "dead", "isDeceased", "death_30d", "survival_event"],
)
def test_resolve_event_coding_infers_event_from_known_name(column_name):
    assert resolve_event_coding([1, 0], column_name, None, None) == FIRST_IS_EVENT


@pytest.mark.parametrize("column_name", ["y", "stroke", "vital_status"])
def test_resolve_event_coding_accepts_one_but_not_yes_under_unknown_name(column_name):
    assert resolve_event_coding([1, 0], column_name, None, None) == FIRST_IS_EVENT
    with pytest.raises(dp.InputError, match="not evident which value"):
        resolve_event_coding(["No", "Yes"], column_name, None, None)
