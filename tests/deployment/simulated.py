"""Simulated cohorts with known markers, and qPCR assays derived from their counts."""

import numpy as np
import pandas as pd

import detectpanel_py as dp

FEATURES = [f"G{index}" for index in range(120)]
_FEATURE_MEANS = np.random.default_rng(99).uniform(8, 11, (len(FEATURES), 1))
_QUICK_SETTINGS = {"outcome": "group", "strategy": "accurate", "outer_repeats": 1}


def simulate_log_values(seed, n=80, case_fraction=0.5, effect=1.4, prefix="S"):
    """Return log values of `n` samples, as features x samples, and their metadata.

    G0 and G1 are raised in cases, and G2 is lowered. G3 is a noisy copy of G0. The last three features are
    stable enough to be references.
    """
    generator = np.random.default_rng(seed)
    is_case = generator.permutation(np.arange(n) < round(n * case_fraction))
    deviations = generator.normal(size=(len(FEATURES), n))
    deviations[:3] += effect * np.outer([1, 1, -1], is_case)
    deviations[3] = deviations[0] + 0.2 * generator.normal(size=n)
    deviations[-3:] *= 0.1
    sample_ids = [f"{prefix}{seed}x{index}" for index in range(n)]
    metadata = {
        "group": np.where(is_case, "case", "control"),
        "age": generator.normal(60, 8, n).round() + 4 * is_case,
    }
    return pd.DataFrame(_FEATURE_MEANS + deviations, FEATURES, sample_ids), pd.DataFrame(metadata, sample_ids)


def simulate_counts(seed, **kwargs):
    """Return Poisson counts at varying depths around `simulate_log_values`, and the metadata."""
    values, metadata = simulate_log_values(seed, **kwargs)
    generator = np.random.default_rng(seed)
    depths = generator.uniform(0.5, 2, values.shape[1])
    return pd.DataFrame(generator.poisson(2**values * depths), values.index, values.columns), metadata


def simulate_ct_values(counts, model, seed=0):
    """Return Ct values of the model's markers and references, for the samples in `counts`.

    Each assay has an offset and an efficiency, which do not depend on `seed`. Each sample has an input
    amount, and each well 0.2 cycles of noise.
    """
    assays = [*model.features, *model.references]
    assay_generator = np.random.default_rng(7)
    run_generator = np.random.default_rng(seed)
    log_amounts = np.log2(counts.loc[assays] / counts.sum() * 1e6) + run_generator.normal(
        0, 1, counts.shape[1]
    )
    efficiencies = assay_generator.uniform(0.85, 1.05, len(assays))
    offsets = assay_generator.uniform(36, 40, (len(assays), 1))
    cycles = log_amounts.div(np.log2(1 + efficiencies), axis=0)
    return (offsets - cycles + run_generator.normal(0, 0.2, cycles.shape)).round(2)


def run_quick_discovery(values, metadata, **settings):
    """Run `discover_panel` on a simulated cohort, with one repeat of the accurate strategy by default."""
    return dp.discover_panel(values, metadata, **_QUICK_SETTINGS | settings)


def compute_sensitivity_specificity(model, values, metadata):
    is_called_case = model.predict(values, "class") == "case"
    is_case = metadata["group"] == "case"
    return np.array([is_called_case[is_case].mean(), 1 - is_called_case[~is_case].mean()])
