"""The refusal of follow-up times that seem to be in another unit than training's."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from detectpanel_py import InputError
from detectpanel_py.outcomes import SurvivalOutcome
from detectpanel_py.outcomes.encoding import OutcomeArguments

from .trials import RealCohort, Trial

CHECK = "time unit"
_SPLIT_COUNT = 20
_UNIT_FACTORS = {
    "weeks for months": 4.348,
    "months for weeks": 1 / 4.348,
    "days for weeks": 7,
    "years for months": 1 / 12,
    "months for years": 12,
    "days for months": 30.44,
    "years for days": 1 / 365.25,
}


def is_refused(training: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Return whether a model of `training` refuses `new`. The check does not depend on the markers."""
    outcome, encoded = SurvivalOutcome.read(training, "event", None, OutcomeArguments(time="time"))
    y_true = encoded.subset(encoded.exclusion_reasons == "").y_true
    try:
        outcome.predictor.fit_to_scores(np.zeros(len(y_true)), y_true).read_new(
            new, "event", None, OutcomeArguments()
        )
    except InputError as error:
        return error.argument == "time_unit"
    return False


def truncate_follow_up(table: pd.DataFrame, fraction: float) -> pd.DataFrame:
    """Return the table of a study that ended after `fraction` of the longest follow-up."""
    end = fraction * table["time"].max()
    return table.assign(event=table["event"] * (table["time"] <= end), time=table["time"].clip(upper=end))


def _run_common_trials(training: pd.DataFrame, new: pd.DataFrame) -> Iterator[Trial]:
    yield Trial(CHECK, "same population", False, is_refused(training, new))
    yield Trial(
        CHECK, "a quarter of the follow-up", False, is_refused(training, truncate_follow_up(new, 0.25))
    )
    short_training = truncate_follow_up(training, 0.25)
    if short_training["event"].sum() >= 10:
        yield Trial(CHECK, "four times the follow-up", False, is_refused(short_training, new))
    for scenario, factor in _UNIT_FACTORS.items():
        yield Trial(CHECK, scenario, True, is_refused(training, new.assign(time=new["time"] * factor)))


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    if "time" not in cohort.arguments:
        return
    table = cohort.metadata[["time", "event"]]
    for seed in range(_SPLIT_COUNT):
        training_ids, new_ids = cohort.split_halves(seed)
        yield from _run_common_trials(table.loc[training_ids], table.loc[new_ids])


def simulate_follow_up(
    rng: np.random.Generator, scale: float, shape: float, hazard_ratio: float = 1
) -> pd.DataFrame:
    """Return Weibull times with censoring between 5 and 60, for 40 to 300 patients."""
    sample_count = rng.integers(40, 300)
    event_time = scale * (rng.exponential(size=sample_count) / hazard_ratio) ** (1 / shape)
    censoring_time = rng.uniform(5, 60, sample_count)
    return pd.DataFrame(
        {"time": np.minimum(event_time, censoring_time), "event": 1 * (event_time <= censoring_time)}
    )


def run_simulated_trials(seed: int) -> Iterator[Trial]:
    rng = np.random.default_rng(seed)
    for _ in range(10):
        scale = np.exp(rng.uniform(np.log(15), np.log(100)))
        shape = rng.uniform(0.6, 1.6)
        training = simulate_follow_up(rng, scale, shape)
        if training["event"].sum() < 10:
            continue
        yield from _run_common_trials(training, simulate_follow_up(rng, scale, shape))
        for scenario, hazard_ratio in {"three times the hazard": 3, "a third of the hazard": 1 / 3}.items():
            new = simulate_follow_up(rng, scale, shape, hazard_ratio)
            yield Trial(CHECK, scenario, False, is_refused(training, new))
