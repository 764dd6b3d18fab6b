"""Convert follow-up times between units, and detect times that are in another unit than training's."""

import numpy as np

from ...errors import InputError
from ...families.baseline_hazard import CumulativeHazard
from ...messages import Argument, Message
from ...metrics.survival import KaplanMeier
from ..encoding import SAME_UNIT, build_y_true

DAYS_PER_UNIT = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
_UNIT_LENGTHS = list(DAYS_PER_UNIT.values())
_UNIT_RATIOS = np.unique(np.divide.outer(_UNIT_LENGTHS, _UNIT_LENGTHS))
_PSEUDOCOUNT = 0.5
_MIN_CENSORED_FRACTION = 0.5  # which extends an observed follow-up at most twofold
_MIN_Z_SCORE = 2.0


def convert_times(times: np.ndarray, from_unit: str | None, to_unit: str | None) -> np.ndarray:
    """Return `times` in `to_unit`, or unchanged if either unit is not a known one."""
    if from_unit == to_unit or from_unit not in DAYS_PER_UNIT or to_unit not in DAYS_PER_UNIT:
        return times
    # Rounding keeps a time that equals a horizon from passing it by a floating-point error.
    return np.round(times * DAYS_PER_UNIT[from_unit] / DAYS_PER_UNIT[to_unit], 9)


def _count_events(
    event: np.ndarray, time: np.ndarray, hazard: CumulativeHazard, follow_up: float
) -> tuple[float, float]:
    """Return the observed and the expected events within training's `follow_up`, each plus a pseudocount."""
    observed = event[time <= follow_up].sum()
    expected = hazard.evaluate(time).sum()
    return observed + _PSEUDOCOUNT, expected + _PSEUDOCOUNT


def _estimate_follow_up_ratio(event: np.ndarray, time: np.ndarray, follow_up: float) -> float:
    """Return the length of a cohort's study divided by training's `follow_up`."""
    ratio = time.max() / follow_up
    if ratio >= 1:
        return ratio
    # If the last patients had events before they could be censored, the study was longer than their times.
    censored_fraction = 1 - KaplanMeier.fit(build_y_true(event, time), censoring=True).survival[-1]
    return min(ratio / max(censored_fraction, _MIN_CENSORED_FRACTION), 1)


def suggests_other_unit(
    event: np.ndarray, time: np.ndarray, hazard: CumulativeHazard, follow_up: float
) -> bool:
    """Return whether a cohort's times look like training's multiplied by the ratio of two units.

    A study of another length changes the follow-up, and patients at another risk change the event rate.
    Only another unit changes both by one factor.

    Args:
        event: 1 for each new sample with an event.
        time: Each new sample's follow-up.
        hazard: The cumulative hazard of the training samples as a whole.
        follow_up: The longest follow-up in training.
    """
    if not time.max() > 0:
        return False
    follow_up_ratio = _estimate_follow_up_ratio(event, time, follow_up)
    unit_ratio = _UNIT_RATIOS[np.abs(np.log(follow_up_ratio / _UNIT_RATIOS)).argmin()]
    observed, expected = _count_events(event, time, hazard, follow_up)
    rescaled_observed, rescaled_expected = _count_events(event, time / unit_ratio, hazard, follow_up)
    fits_better = abs(np.log(rescaled_observed / rescaled_expected)) < abs(np.log(observed / expected))
    z_score = 2 * abs(np.sqrt(observed) - np.sqrt(expected))  # the Poisson's variance-stabilising transform
    return bool(fits_better and z_score > _MIN_Z_SCORE)


def build_unit_error(max_time: float, follow_up: float, model_unit: str | None) -> InputError:
    """Return the error that asks for the unit of a cohort whose longest time is `max_time`."""
    remedy = Message("State their unit in ", Argument("time_unit"), ", and they are converted.")
    if model_unit is None:
        remedy = Message("Convert them, or give ", Argument("time_unit"), " both to the discovery and here.")
    unit = f" {model_unit}" if model_unit else ""
    return InputError(
        f"The follow-up runs to {max_time:g} here and ran to {follow_up:g}{unit} in training, and the event "
        "rate differs accordingly, so the times seem to be in another unit.",
        Message(remedy, " If they are in the model's unit, pass ", Argument("time_unit", SAME_UNIT), "."),
    )
