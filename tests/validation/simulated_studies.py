"""Simulated cohorts of several studies and of several assays."""

import numpy as np
import pandas as pd

OUTCOMES = {
    "binary": {"outcome": "group", "positive": "case"},
    "multiclass": {"outcome": "subtype", "classes": "all"},
    "survival": {"outcome": "event", "time": "months"},
}


def simulate_study(seed, *, n=48, case_proportion=0.5, effect=1.5, offset_sd=0.0, scale=1.0):
    """Return log values of 30 features x `n` samples, and a sample sheet with each of the `OUTCOMES`.

    G0 and G1 are raised in cases, and G2 in one of their two subtypes. `offset_sd` and `scale` set the
    study's own measurement scale.
    """
    generator = np.random.default_rng(seed)
    is_case = generator.permutation(n) < round(case_proportion * n)
    subtype = np.where(is_case, np.where(is_case.cumsum() % 2, "b", "c"), "a")
    values = generator.normal(size=(30, n))
    values[:2] += effect * is_case
    values[2] += effect * (subtype == "c")
    values = scale * values + np.linspace(6, 10, 30)[:, None] + generator.normal(0, offset_sd, (30, 1))
    metadata = pd.DataFrame(
        {
            "group": np.where(is_case, "case", "control"),
            "subtype": subtype,
            "event": (generator.random(n) < 0.8).astype(int),
            "months": generator.exponential(20 / (1 + 3 * is_case)) + 0.1,
        },
        [f"s{seed}_{index}" for index in range(n)],
    )
    return pd.DataFrame(values, [f"G{index}" for index in range(30)], metadata.index), metadata


def simulate_studies(case_proportions=(0.5, 0.3, 0.7), *, seed=0, effect=1.5):
    """Return the joined values and sample sheet of the studies A, B and so on, each on its own scale."""
    tables = []
    sheets = []
    for index, proportion in enumerate(case_proportions):
        values, metadata = simulate_study(
            10 * seed + index,
            n=48 - 4 * index,
            case_proportion=proportion,
            effect=effect,
            offset_sd=1.5,
            scale=1 + 0.3 * index,
        )
        tables.append(values)
        sheets.append(metadata.assign(study="ABCDE"[index]))
    return pd.concat(tables, axis=1), pd.concat(sheets)


def split_assays(values):
    """Return `values` as two assays: log values with G0 and G2, and intensities with G1."""
    return {"rna": values.iloc[::2], "protein": 2 ** (values.iloc[1::2] + 8)}
