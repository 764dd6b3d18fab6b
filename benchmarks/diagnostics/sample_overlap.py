"""The check that a validation cohort does not repeat discovery samples. Its alarm overrides the headline."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import detectpanel_py as dp
from detectpanel_py.diagnostics.sample_hashes import SampleHashes

from .trials import QUICK_SEARCH, RealCohort, Trial

CHECK = "sample overlap"
HASH_CHECK = "sample overlap, from a changed model's hashes"
_MAX_SAMPLE_COUNT = 150
_NOISE = 0.25  # of a second measurement, in SDs of the feature
# By their own descriptions, these hold replicates that the sample sheet does not identify.
_WITH_UNMARKED_REPLICATES = ("stemcells_4studies", "breast_chemo_2studies")
# Scenario -> the proportion of each feature's values that is set to a detection limit.
_VALID_SCENARIOS = {
    "halves": 0,
    "halves, both numbered from 1": 0,
    "halves, 2% at a detection limit": 0.02,
    "halves, 65% at a detection limit": 0.65,
}


class Samples(NamedTuple):
    counts: pd.DataFrame
    metadata: pd.DataFrame


def _run_validations(fit: Any, samples: Samples, scenario: str, is_faulty: bool) -> Iterator[Trial]:
    counts, metadata = samples
    model_file = dp.PanelModel.from_json(fit.final_model.to_json())
    variants = {
        "all features": (fit, counts),
        "panel only": (fit, counts.loc[fit.final_panel]),
        "model file alone": (model_file, counts),
    }
    for name, (source, values) in variants.items():
        # Counts of the panel alone have no library size, so they count as another platform.
        for platform in "same", "different":
            with suppress(dp.InputError):
                outcome = fit.nested.cohort["outcome"]
                result = dp.validate_external(source, values, metadata, outcome, platform=platform)
                yield Trial(CHECK, f"{scenario}; {name}", is_faulty, result.independent is False)
                break


def _run_hashes(fit: Any, training: pd.DataFrame, new: pd.DataFrame) -> Iterator[Trial]:
    other_features = [name for name in fit.fingerprint.index if name not in fit.final_panel]
    for features in fit.final_panel, [*fit.final_panel, *other_features][:8]:
        hashes = SampleHashes.from_values(features, training.loc[features].to_numpy(float))
        name = "panel only" if features == fit.final_panel else "8 features"
        for scenario, copy_count in ("halves", 0), ("ten samples copied", 10):
            values = pd.concat([training.iloc[:, :copy_count], new], axis=1).loc[features].to_numpy(float)
            yield Trial(HASH_CHECK, f"{scenario}; {name}", copy_count > 0, hashes.find_matches(values).any())


def _remeasure(counts: pd.DataFrame, is_linear: bool, rng: np.random.Generator) -> pd.DataFrame:
    """Return the values with the noise of a second measurement, which is multiplicative if `is_linear`."""
    additive = np.log(counts.where(counts > 0)) if is_linear else counts
    noise = rng.normal(0, _NOISE, counts.shape) * additive.std(axis=1).fillna(0).to_numpy()[:, None]
    remeasured = counts * np.exp(noise) if is_linear else counts + noise
    return remeasured.round() if (counts % 1 == 0).all(axis=None) else remeasured


def _number_samples(counts: pd.DataFrame, metadata: pd.DataFrame, prefix: str) -> Samples:
    """Return the samples under serial ids, with subjects as codes and without the other columns' ids."""
    ids = [f"{prefix}{number + 1}" for number in range(len(metadata))]
    metadata = metadata.set_axis(ids)
    if "subject" in metadata:
        metadata["subject"] = [f"{prefix}subject{code}" for code in pd.factorize(metadata["subject"])[0]]
    return Samples(counts.set_axis(ids, axis=1), metadata)


def _run_injected_faults(fit: Any, training: Samples, new: Samples, is_linear: bool) -> Iterator[Trial]:
    rng = np.random.default_rng(0)
    copies = training.counts.iloc[:, rng.permutation(len(training.metadata))]
    remeasured = _remeasure(copies, is_linear, rng)
    metadata = pd.concat([training.metadata, new.metadata])
    yield from _run_validations(
        fit, Samples(remeasured, training.metadata), "all measured again, same ids", True
    )
    for manner, repeats in ("copied", copies), ("measured again", remeasured):
        mixtures = {
            "all": repeats,
            "a third": pd.concat([repeats.iloc[:, : len(new.metadata) // 2], new.counts], axis=1),
            "three": pd.concat([repeats.iloc[:, :3], new.counts], axis=1),
        }
        for amount, counts in mixtures.items():
            renamed = _number_samples(counts, metadata.loc[counts.columns], "lab")
            yield from _run_validations(fit, renamed, f"{amount} {manner} and renamed", True)


def _apply_detection_limit(counts: pd.DataFrame, proportion: float, is_linear: bool) -> pd.DataFrame:
    limits = np.nanquantile(counts, proportion, axis=1, keepdims=True, method="lower")
    values = np.where(counts < limits, limits / 2 if is_linear else limits - 1, counts)
    return pd.DataFrame(values, counts.index, counts.columns)


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    if cohort.name in _WITH_UNMARKED_REPLICATES:
        return
    settings = cohort.arguments | QUICK_SEARCH | {"outer_v": 2, "allow_fallback": True}
    is_linear = settings["preset"] not in ("log", "ct")
    metadata = cohort.metadata[[settings[name] for name in ("outcome", "time", "groups") if name in settings]]
    # The check reads about 100 features, so further ones only slow the discoveries down.
    counts = cohort.counts[~cohort.counts.index.duplicated()]
    counts = counts.iloc[:: max(len(counts) // 500, 1)]
    for seed, (scenario, censored_proportion) in enumerate(_VALID_SCENARIOS.items()):
        values = _apply_detection_limit(counts, censored_proportion, is_linear)
        halves = [ids[:: math.ceil(len(ids) / _MAX_SAMPLE_COUNT)] for ids in cohort.split_halves(seed)]
        training, new = (Samples(values[ids], metadata.loc[ids]) for ids in halves)
        if "numbered" in scenario:
            training = _number_samples(*training, "S")
            new = _number_samples(*new, "S")
        try:
            fit = dp.discover_panel(*training, **settings)
        except dp.InputError:  # Such as Ct values that the limit has made ambiguous.
            continue
        yield from _run_validations(fit, new, scenario, False)
        yield from _run_hashes(fit, training.counts, new.counts)
        if scenario == "halves":
            yield from _run_injected_faults(fit, training, new, is_linear)
