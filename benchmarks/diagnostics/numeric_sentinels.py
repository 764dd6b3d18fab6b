"""The rule that reads numbers such as 999 in a covariate or a time as missing."""

from collections.abc import Callable, Iterator

import numpy as np

from detectpanel_py.data.sentinels import fit_sentinel_limits, mask_sentinels, mask_time_sentinels

from .trials import RealCohort, Trial

CHECK = "numeric missing-value code"
_CODES = (999, 9999, -9, -99, -2147483648)
_COVARIATES: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "age": lambda rng, size: rng.normal(66, 12, size).clip(18, 104).round(),
    "BMI": lambda rng, size: rng.lognormal(3.28, 0.19, size).round(1),
    "CRP": lambda rng, size: rng.lognormal(2, 1.3, size).round(),
    "ferritin": lambda rng, size: rng.lognormal(5, 1.1, size).round(),
    "lymph nodes": lambda rng, size: rng.negative_binomial(0.6, 0.25, size).astype(float),
    "comorbidities": lambda rng, size: rng.poisson(1.5, size).astype(float),
    "base excess": lambda rng, size: rng.normal(-1, 4, size).round(),
}


def has_masked_value(training: np.ndarray, new: np.ndarray) -> bool:
    return bool((np.isnan(mask_sentinels(new, fit_sentinel_limits(training))) & ~np.isnan(new)).any())


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    first_ids = cohort.split_halves(0)[0]
    numbers = cohort.metadata.select_dtypes("number").astype(float)
    for name, values in numbers.items():
        if name == "time":
            times = values.dropna().to_numpy()
            yield Trial(CHECK, "real times", False, bool(np.isnan(mask_time_sentinels(times)).any()))
        else:
            is_flagged = has_masked_value(values[first_ids].to_numpy(), values.to_numpy())
            yield Trial(CHECK, "real numeric columns", False, is_flagged)


def run_simulated_trials(seed: int) -> Iterator[Trial]:
    rng = np.random.default_rng(seed)
    for name, simulate in _COVARIATES.items():
        for _ in range(20):
            values = simulate(rng, 2 * rng.integers(40, 300))
            training = values[::2]
            yield Trial(CHECK, f"simulated {name}", False, has_masked_value(training, values))
        for code in _CODES:
            injected = np.append(training, [code] * 3)
            yield Trial(CHECK, f"{code} in a covariate", True, has_masked_value(injected, injected[-3:]))
    for code in _CODES:
        days = np.append(rng.uniform(1, 3000, 200).round(), [code] * 5)
        yield Trial(CHECK, f"{code} in days", True, bool(np.isnan(mask_time_sentinels(days)[-1])))
