"""Read follow-up times, and choose the horizons that they allow."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..._utils.formatting import format_names
from ..._utils.names import normalize_label
from ...data.disclosure import MIN_SUBJECT_COUNT
from ...data.identifiers import get_column
from ...data.labels import categorize_values
from ...data.missing_codes import is_missing_number
from ...data.sentinels import mask_time_sentinels
from ...errors import InputError
from ...messages import Argument, Message

_MIN_DISTINCT_TIMES = 3  # A column with fewer values probably holds the events.
# The excess rate of missing times in one type of outcome, and its significance, at which data are rejected.
_MIN_MISSING_DIFFERENCE = 0.2
_MISSING_P_VALUE = 0.002
_HORIZON_OFFSETS = (0, 1, -1, 2, -2, 0.5, -0.5, 0.25, -0.25)  # in units of the second digit


def _parse_times(values: pd.Series) -> np.ndarray:
    """Return `values` as floats, with NaN for missing-value codes. Reject dates, booleans and other text."""
    times = pd.to_numeric(values.astype(object), errors="coerce").to_numpy(float, na_value=np.nan)
    invalid = values if values.dtype.kind in "Mb" else values[~np.isfinite(times)]
    invalid_labels = [
        label
        for label in categorize_values(invalid)[1]
        if not is_missing_number(label) and normalize_label(label) != "none"
    ]
    if invalid_labels:
        raise InputError(
            f"The time column {values.name!r} holds {format_names(invalid_labels, 3)}, which is not a "
            "duration.",
            "Give each sample's follow-up as a number, in one unit, and leave unknown ones blank.",
        )
    return mask_time_sentinels(times)


def read_times(metadata: pd.DataFrame, column_name: Any, event_column: Any) -> tuple[np.ndarray, str | None]:
    """Return the times in `column_name`, with NaN for missing ones, and their unit if the dtype has one."""
    values = get_column(metadata, column_name, "time")
    if values.name == get_column(metadata, event_column, "outcome").name:
        raise InputError(
            f"Column {column_name!r} is given as both the times and the events.",
            Message("Name the event column in ", Argument("outcome"), "."),
        )
    is_timedelta = values.dtype.kind == "m"
    times = _parse_times(values / pd.Timedelta(days=1) if is_timedelta else values)
    if (times < 0).any():
        raise InputError(
            f"The time column {column_name!r} is negative for {format_names(metadata.index[times < 0])}.",
            "Correct those times, or leave them blank to omit the samples.",
        )
    known_times = times[~np.isnan(times)]
    distinct_times = np.unique(known_times)
    if len(distinct_times) < _MIN_DISTINCT_TIMES <= len(known_times):
        raise InputError(
            f"The time column {column_name!r} has only the values {format_names(distinct_times)}.",
            Message(
                "Name the follow-up times in ",
                Argument("time"),
                ", and the events in ",
                Argument("outcome"),
                ".",
            ),
        )
    return times, "days" if is_timedelta else None


def _is_missing_more_often(lacks_time: np.ndarray, others_lack_time: np.ndarray) -> bool:
    """Return whether the first mask is true far more often than the second, by Fisher's exact test."""
    if not len(lacks_time) or not len(others_lack_time):
        return False
    if lacks_time.mean() - others_lack_time.mean() < _MIN_MISSING_DIFFERENCE:
        return False
    from scipy.stats import fisher_exact

    table = [[mask.sum(), (~mask).sum()] for mask in (lacks_time, others_lack_time)]
    return bool(fisher_exact(table).pvalue < _MISSING_P_VALUE)


def require_times_for_all_outcomes(
    outcome_types: dict[str, np.ndarray], time: np.ndarray, column_name: Any
) -> None:
    """Reject times that are missing mainly for one type of outcome, since dropping those biases every risk.

    Args:
        outcome_types: A mask of the samples of each type, by its description. Censored samples come first.
        time: Each sample's time, or NaN.
        column_name: The time column.
    """
    masks = list(outcome_types.values())
    has_outcome = np.any(masks, axis=0)
    # Some exports write 0 as the time to death of a survivor.
    lacks_time = np.isnan(time) | (masks[0] & (time == 0))
    for description, mask in outcome_types.items():
        of_this_type = lacks_time[mask]
        of_other_types = lacks_time[has_outcome & ~mask]
        if _is_missing_more_often(of_this_type, of_other_types):
            raise InputError(
                f"Column {column_name!r} has no time for {of_this_type.sum()} of the {len(of_this_type)} "
                f"{description}, and for {of_other_types.sum()} of the {len(of_other_types)} others. Leaving "
                "those out would bias every risk.",
                Message(
                    "Give ",
                    Argument("time"),
                    " one column with the time of the event, or else of the last contact. In a GDC table, "
                    "fill the blanks of days_to_death from days_to_last_follow_up. If those subjects were "
                    "never followed, remove them from the sample sheet.",
                ),
            )


def _round_horizon(quantile: float, time: np.ndarray) -> float:
    """Return a round number near `quantile` that does not disclose the time of only a few samples."""
    horizon = float(f"{quantile:.2g}")
    second_digit = 10.0 ** (math.floor(math.log10(horizon or 1)) - 1)
    for offset in _HORIZON_OFFSETS:
        candidate = float(f"{horizon + offset * second_digit:.4g}")
        if not 0 < (time == candidate).sum() < MIN_SUBJECT_COUNT:
            return candidate
    return horizon


def filter_observable_horizons(horizons: Iterable[float], event: np.ndarray, time: np.ndarray) -> list[float]:
    """Return the `horizons` that have an event at or before them, and a sample followed beyond them."""
    first_event_time = time[event == 1].min(initial=np.inf)
    return [float(horizon) for horizon in horizons if first_event_time <= horizon < time.max()]


def resolve_horizons(horizons: Sequence[float] | None, event: np.ndarray, time: np.ndarray) -> list[float]:
    """Return the validated `horizons`, sorted. The default is the event times' quartiles, to two digits."""
    event_times = time[event == 1]
    if horizons is None:
        quartiles = np.quantile(event_times, [0.25, 0.5, 0.75]) if event.any() else ()
        defaults = sorted({_round_horizon(quartile, time) for quartile in quartiles})
        return filter_observable_horizons(defaults, event, time)
    observable = filter_observable_horizons(horizons, event, time)
    unobservable = [f"{horizon:g}" for horizon in horizons if horizon not in observable]
    if unobservable:
        first_event = f"the first event is at {event_times.min():g}" if event.any() else "there is no event"
        raise InputError(
            Message(
                Argument("horizons"),
                f" has {format_names(unobservable)}, but {first_event} and the follow-up ends at "
                f"{time.max():g}.",
            ),
            "Choose horizons between the first event and the end of follow-up, in the unit of the times.",
        )
    return sorted(observable)
