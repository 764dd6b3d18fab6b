"""The merging of samples into subjects from their values."""

from collections.abc import Iterator

import numpy as np

from detectpanel_py.diagnostics.replicates import find_neighbours, find_replicate_codes
from detectpanel_py.diagnostics.sample_profiles import get_profile_values

from .discoveries import get_halves
from .trials import RealCohort, Trial

CHECK = "replicates"


def _find_codes(values: np.ndarray) -> np.ndarray:
    return find_replicate_codes(values, find_neighbours(values))


def _are_merged(values: np.ndarray, subjects: np.ndarray) -> bool:
    """Return whether at least 90% of the subjects have all their samples in one group."""
    codes = _find_codes(values)
    is_whole = [np.ptp(codes[subjects == subject]) == 0 for subject in np.unique(subjects)]
    return bool(np.mean(is_whole) >= 0.9)


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    rng = np.random.default_rng(0)
    for half, _ in get_halves(cohort):
        half_cohort = half.read()
        subject_ids = half_cohort.metadata.get("subject", half_cohort.metadata.index)
        values = get_profile_values(half_cohort.assay)[:, ~np.asarray(subject_ids.duplicated())]
        sample_count = values.shape[1]
        is_flagged = _find_codes(values).max() < sample_count - 1
        yield Trial(CHECK, f"one sample a subject, {half.view}", False, is_flagged)
        is_logged = half.arguments["preset"] in ("log", "ct")
        logs = values if is_logged else np.log(np.where(values > 0, values, np.nan))
        subjects = np.arange(min(sample_count, 40)).repeat(3)
        noise_sds = 0.05 * np.nan_to_num(np.nanstd(logs, axis=1))[:, None]
        noise = noise_sds * rng.normal(size=(len(values), len(subjects)))
        repeated = values[:, subjects] + noise if is_logged else values[:, subjects] * np.exp(noise)
        yield Trial(CHECK, f"triplicates, {half.view}", True, _are_merged(repeated, subjects))


def run_simulated_trials(seed: int) -> Iterator[Trial]:
    rng = np.random.default_rng(seed)
    for feature_count in range(2, 10):
        size = "2 to 4 features" if feature_count < 5 else "5 to 9 features"
        for sample_count in (20, 60, 200):
            values = rng.normal(8, 1, (feature_count, sample_count)) + np.arange(sample_count) % 2
            is_flagged = _find_codes(values.round(2)).max() < sample_count - 1
            yield Trial(CHECK, f"independent samples, {size}", False, is_flagged)
        for replicate_count in (2, 3):
            subjects = np.arange(20).repeat(replicate_count)
            values = rng.normal(8, 1, (feature_count, 20))[:, subjects]
            values += rng.normal(0, 0.05, values.shape)
            yield Trial(CHECK, f"duplicates or triplicates, {size}", True, _are_merged(values, subjects))
