"""The check of `combine_studies` for subjects who appear in two studies."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import detectpanel_py as dp

from .trials import RealCohort, Trial

CHECK = "subjects in two studies"
_MAX_SAMPLE_COUNT = 150
_MAX_FEATURE_COUNT = 1_000
_NOISE_LEVELS = (0.25, 0.5)  # of a second measurement, in SDs of the feature
_REPEAT_COUNTS = (1, 3, 10)
# By their own descriptions, these hold replicates that the sample sheet does not identify.
_WITH_UNMARKED_REPLICATES = ("stemcells_4studies", "breast_chemo_2studies")


def _change_platform(values: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Return log-scale values with a gain and an offset for each feature."""
    return values * rng.uniform(0.5, 1.5, (len(values), 1)) + rng.normal(0, 2, (len(values), 1))


def _find_linked_samples(first: pd.DataFrame, second: pd.DataFrame) -> set[tuple[str, str]]:
    """Return the linked pairs of samples. Both studies are numbered from 1, so the ids show nothing."""
    studies = {}
    original_ids = {}
    for name, values in ("first", first), ("second", second):
        numbers = [f"S{index + 1}" for index in range(values.shape[1])]
        studies[name] = (values.set_axis(numbers, axis=1), pd.DataFrame(index=numbers))
        original_ids |= {f"{name}:{number}": sample for number, sample in zip(numbers, values, strict=True)}
    links = dp.combine_studies(studies, presets="log").uns["shared_subjects"]
    return {(original_ids[row.other_sample], original_ids[row.sample]) for row in links.itertuples()}


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    if cohort.name in _WITH_UNMARKED_REPLICATES:
        return
    rng = np.random.default_rng(0)
    counts = cohort.counts[~cohort.counts.index.duplicated()]
    halves = [ids[:_MAX_SAMPLE_COUNT] for ids in cohort.split_halves(0)]
    studies = [(counts[ids], cohort.metadata.loc[ids, []]) for ids in halves]
    values = dp.combine_studies(studies, presets=cohort.arguments["preset"]).to_df().T
    values = values.iloc[:: max(len(values) // _MAX_FEATURE_COUNT, 1)]
    first, second = (values[ids.intersection(values.columns)] for ids in halves)
    yield Trial(CHECK, "halves", False, bool(_find_linked_samples(first, _change_platform(second, rng))))

    sds = values.std(axis=1).to_numpy()[:, None]
    for noise in _NOISE_LEVELS:
        for repeat_count in _REPEAT_COUNTS:
            repeats = first.sample(min(repeat_count, first.shape[1]), axis=1, random_state=rng)
            repeats += rng.normal(0, noise, repeats.shape) * sds
            links = _find_linked_samples(first, _change_platform(pd.concat([second, repeats], axis=1), rng))
            scenario = f"{repeat_count} measured again, noise {noise} SD"
            yield from (Trial(CHECK, scenario, True, (sample, sample) in links) for sample in repeats)
