"""The removal of features that encode the outcome or another metadata column."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .discoveries import get_halves
from .trials import RealCohort, Trial

CHECK = "target leakage"


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    rng = np.random.default_rng(0)
    for half, result in get_halves(cohort):
        yield Trial(CHECK, f"as published, {half.view}", False, len(result.excluded) > 0)
        if half.arguments["preset"] == "proportion":
            continue  # The injected rows would not be proportions.
        half = half.simplify()
        age = rng.integers(20, 40, len(half.metadata))
        injected = {
            "the outcome as a feature": 20 + pd.factorize(half.metadata[half.arguments["outcome"]])[0],
            "a numeric column as a feature": age,
        }
        counts = pd.concat([half.counts, pd.DataFrame(injected, half.counts.columns).T])
        excluded = set(half.add_columns(age=age)._replace(counts=counts).read().excluded["feature"])
        for scenario in injected:
            yield Trial(CHECK, scenario, True, scenario in excluded)
