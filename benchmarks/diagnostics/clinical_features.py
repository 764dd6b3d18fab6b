"""Clinical variables among the markers. The injected ones have a name that is in no word list."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from detectpanel_py.data.source import open_source
from detectpanel_py.diagnostics.clinical_features import find_clinical_features

from .trials import RealCohort, Trial

CHECK = "clinical variable among markers"
_ANALYTES = "IL6 TNF CRP ALB IL8 VEGF CEA AFP MMP9 LEP ADIPOQ IL10 TIMP1 APOA1 TTR SAA1 GDF15 NEFL GFAP CST3"


def _has_clinical_features(counts: pd.DataFrame) -> bool:
    return bool(find_clinical_features(open_source(counts).load()))


def _inject_variables(counts: pd.DataFrame, rng: np.random.Generator, suffix: str) -> Iterator[Trial]:
    sample_count = counts.shape[1]
    variables = {
        "whole-number score": rng.normal(23, 5, sample_count).round(),
        "lab value with one decimal": rng.lognormal(4.4, 0.3, sample_count).round(1),
        "0/1 flag": rng.integers(0, 2, sample_count),
    }
    for scenario, values in variables.items():
        matrix = pd.concat([counts, pd.DataFrame([values], index=["Befund"], columns=counts.columns)])
        is_flagged = "Befund" in find_clinical_features(open_source(matrix).load())
        yield Trial(CHECK, f"{scenario}, {suffix}", True, is_flagged)


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    rng = np.random.default_rng(0)
    counts = cohort.counts
    yield Trial(CHECK, "whole cohort", False, _has_clinical_features(counts))
    rescaled = counts.iloc[:1000].astype(float)
    rescaled.iloc[:, : counts.shape[1] // 3] *= rng.lognormal(0, 0.3, (len(rescaled), 1))
    yield Trial(CHECK, "a third of the samples unrounded", False, _has_clinical_features(rescaled))
    detected = counts[(counts.fillna(0) != 0).mean(axis=1) > 0.5]
    for sample_ids in cohort.split_halves(0):
        yield Trial(CHECK, "half of a cohort", False, _has_clinical_features(counts[sample_ids]))
        for feature_count in (6, 12, 30, 100):
            panel = detected[sample_ids].sample(min(feature_count, len(detected)), random_state=rng)
            yield Trial(CHECK, "6 to 100 features of a half", False, _has_clinical_features(panel))
    is_counts = cohort.arguments["preset"] in ("counts", "sparse_counts")
    yield from _inject_variables(counts.iloc[:1000], rng, "in counts" if is_counts else "in other values")


def simulate_targeted_panel(rng: np.random.Generator, analyte_count: int) -> pd.DataFrame:
    """Return concentrations of analytes x 80 samples, with medians over six orders of magnitude."""
    medians = 10 ** rng.uniform(-1, 5, (analyte_count, 1))
    spreads = rng.uniform(0.2, 1, (analyte_count, 1))
    values = medians * rng.lognormal(0, spreads, (analyte_count, 80))
    return pd.DataFrame(values, _ANALYTES.split()[:analyte_count])


def run_simulated_trials(seed: int) -> Iterator[Trial]:
    rng = np.random.default_rng(seed)
    for analyte_count in (6, 10, 20):
        panel = simulate_targeted_panel(rng, analyte_count)
        for rounded in (
            panel.round(2),
            panel.map(lambda value: float(f"{value:.3g}")),
            np.log2(panel).round(3),
        ):
            yield Trial(
                CHECK, "targeted panel over six orders of magnitude", False, _has_clinical_features(rounded)
            )
        yield from _inject_variables(np.log2(panel).round(3), rng, "in a targeted panel's logs")
