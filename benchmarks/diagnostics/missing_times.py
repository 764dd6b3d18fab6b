"""The refusal of follow-up times that are missing mainly for events, or mainly for censored samples."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from detectpanel_py import InputError
from detectpanel_py.outcomes import SurvivalOutcome
from detectpanel_py.outcomes.encoding import OutcomeArguments

from .trials import RealCohort, Trial

CHECK = "one-sided missing times"
_SPLIT_COUNT = 20
# Scenario -> the fraction of times that is missing among censored samples, and among events.
_MISSING_FRACTIONS = {
    "as published": (0, 0),
    "10% missing at random": (0.1, 0.1),
    "40% missing at random": (0.4, 0.4),
    "times for events only": (1, 0),
    "times for censored samples only": (0, 1),
    "60% of censored times missing": (0.6, 0.02),
    "60% of event times missing": (0.02, 0.6),
}


def is_refused(table: pd.DataFrame) -> bool:
    try:
        SurvivalOutcome.read(table, "event", None, OutcomeArguments(time="time"))
    except InputError:
        return True
    return False


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    if "time" not in cohort.arguments:
        return
    for seed in range(_SPLIT_COUNT):
        rng = np.random.default_rng(seed)
        table = cohort.metadata.loc[cohort.split_halves(seed)[0], ["time", "event"]]
        for scenario, (censored_fraction, event_fraction) in _MISSING_FRACTIONS.items():
            is_missing = rng.random(len(table)) < np.where(table["event"], event_fraction, censored_fraction)
            is_flagged = is_refused(table.assign(time=table["time"].mask(is_missing)))
            yield Trial(CHECK, scenario, censored_fraction != event_fraction, is_flagged)
