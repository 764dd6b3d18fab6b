"""Simulated cohorts of several studies, each on its own scale and with its own case mix."""

import numpy as np
import pandas as pd

OUTCOME_ARGUMENTS = {
    "binary": {"outcome": "group", "positive": "case"},
    "multiclass": {"outcome": "subtype", "classes": "all"},
    "survival": {"outcome": "event", "time": "months"},
}


def simulate_study(rng, name, effects, sample_count=60, prevalence=0.5, feature_count=40):
    """Return one study's log values and sample sheet. `effects` are the first features' shifts in cases."""
    is_case = rng.permutation(sample_count) < round(prevalence * sample_count)
    values = rng.normal(size=(feature_count, sample_count))
    values[: len(effects)] += np.outer(effects, is_case)
    values = values * rng.uniform(0.4, 2) + rng.normal(8, 2, (feature_count, 1))
    event_times = rng.exponential(np.where(is_case, 8, 40))
    metadata = pd.DataFrame(
        {
            "study": name,
            "group": np.where(is_case, "case", "control"),
            "subtype": np.where(is_case, "a", rng.choice(["b", "c"], sample_count)),
            "months": event_times.clip(max=30),
            "event": (event_times < 30).astype(int),
        },
        [f"{name}{chr(97 + index // 26)}{chr(97 + index % 26)}" for index in range(sample_count)],
    )
    return pd.DataFrame(values, [f"G{index}" for index in range(feature_count)], metadata.index), metadata


def join_studies(*studies):
    matrices, sheets = zip(*studies, strict=True)
    return pd.concat(matrices, axis=1), pd.concat(sheets)


def simulate_studies(seed, effects, prevalences=(0.25, 0.5, 0.75), **options):
    """Return a study for each of `prevalences`, joined. They are named A, B and so on."""
    rng = np.random.default_rng(seed)
    return join_studies(
        *(
            simulate_study(rng, chr(65 + index), effects, prevalence=prevalence, **options)
            for index, prevalence in enumerate(prevalences)
        )
    )
