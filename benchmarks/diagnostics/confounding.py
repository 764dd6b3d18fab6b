"""The verdict "Confounded", which overrides a discovery's headline."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .discoveries import WHOLE, CohortHalf, get_halves, simulate_half
from .trials import RealCohort, Trial

CHECK = "confounding"
# As published, these cohorts are confounded, so they are valid inputs only with the sample sheets made here.
CONFOUNDED_COHORTS = {
    "mirna_tcga_paad": "all tumours are pancreatic, and 174 of 178 normal samples are from other projects",
    "stemcells_4studies": "four studies on their own scales, with different mixes of cell types",
}


def _run_trial(scenario: str, is_faulty: bool, half: CohortHalf) -> Trial:
    return Trial(CHECK, scenario, is_faulty, bool(half.run_nested().confounded))


def _format_dates(days: np.ndarray) -> np.ndarray:
    return np.asarray((pd.Timestamp("2015-01-01") + pd.to_timedelta(days.round(), "D")).strftime("%Y-%m-%d"))


def _assign_sites(outcome: pd.Series, rng: np.random.Generator) -> np.ndarray:
    """Return a site that equals the outcome, except in a random quarter of each class."""
    is_majority_class = (outcome == outcome.mode()[0]).to_numpy()
    percentiles = pd.Series(rng.random(len(outcome))).groupby(is_majority_class).rank(pct=True).to_numpy()
    return (is_majority_class != (percentiles > 0.75)).astype(int)


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    rng = np.random.default_rng(0)
    for half, result in get_halves(cohort):
        if cohort.name not in CONFOUNDED_COHORTS:
            yield Trial(CHECK, f"as published, {half.view}", False, bool(result.confounded))
        outcome = half.metadata[half.arguments["outcome"]]
        sample_count = len(outcome)
        site = _assign_sites(outcome, rng)
        columns = {
            "new_site": site,
            "new_plate": rng.integers(0, max(2, sample_count // 12), sample_count),
            "new_run_date": _format_dates(rng.uniform(0, 900, sample_count)),
        }
        harmless = half.simplify().add_columns(**columns)
        verdicts = harmless.run_nested().confounding.set_index("variable")["verdict"]
        is_flagged = bool((verdicts.filter(like="new_") != "ok").any())
        yield Trial(CHECK, f"site, plate and date without effect, {half.view}", False, is_flagged)
        if half.view == WHOLE and "time" not in half.arguments:
            labels = rng.permutation(outcome.to_numpy())
            site = _assign_sites(pd.Series(labels), rng)
            noise = half.simplify().add_columns(**{outcome.name: labels, "site": site})
            is_affected = rng.random((len(noise.counts), 1)) < 0.2
            shifted = noise.add_log_offsets(3 * noise.compute_log_sds() * is_affected * site)
            size = "80 samples or more" if sample_count >= 80 else "under 80 samples"
            yield _run_trial(f"a site explains the AUC, {size}", True, shifted)


def run_simulated_trials(seed: int) -> Iterator[Trial]:
    rng = np.random.default_rng(seed)
    for sample_count in (200, 500):
        values = rng.normal(size=(50, sample_count))
        site = np.arange(sample_count) % 2
        censoring = rng.uniform(1, 8, sample_count)
        event_time = rng.exponential(5 / 2.0**site)
        columns = {"time": np.minimum(event_time, censoring), "event": 1 * (event_time <= censoring)}
        values[:15] += 2 * site
        scenario = f"a site with twice the hazard explains the C-index, {sample_count} samples"
        yield _run_trial(scenario, True, simulate_half(values, site=site, **columns))

    values = rng.normal(size=(50, 200))
    censoring = rng.uniform(1, 8, 200)
    event_time = rng.exponential(5 / np.exp(0.7 * values[:3].sum(axis=0)))
    time = np.minimum(event_time, censoring)
    end_dates = _format_dates(rng.uniform(0, 730, 200) + 365 * time)
    derived = {"last_contact_date": end_dates, "closed": end_dates, "month": (12 * time).round(1)}
    half = simulate_half(values, time=time, event=1 * (event_time <= censoring), **derived)
    yield _run_trial("columns computed from the follow-up time", False, half)

    y = np.arange(100) % 2
    for feature_count in (6, 20, 60):
        values = rng.normal(size=(feature_count, 100)) + np.outer(np.linspace(0.5, 1.5, feature_count), y)
        yield _run_trial("6 to 60 analytes that all rise with disease", False, simulate_half(values, group=y))
    for feature_count in (60, 500):
        values = rng.normal(size=(feature_count, 100)) + rng.normal(0, 0.3, 100) + y
        yield _run_trial("twice the material in cases", True, simulate_half(values, group=y))
