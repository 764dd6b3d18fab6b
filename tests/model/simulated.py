"""Cohorts of 200 features with a fixed baseline, so that different seeds are on the same scale."""

import numpy as np
import pandas as pd

PANEL = ["G0", "G1", "G2"]
FEATURES = [f"G{index}" for index in range(200)]


def simulate_log_values(seed, sample_count=80, effect=1.5):
    """Return log2 values in which the panel is raised by `effect` in cases, and the class labels."""
    is_case = np.arange(sample_count) % 2 == 1
    baseline = np.random.default_rng(0).normal(9, 1.5, (len(FEATURES), 1))
    baseline[: len(PANEL)] = 7
    values = baseline + np.random.default_rng(seed).normal(0, 0.5, (len(FEATURES), sample_count))
    values[: len(PANEL)] += effect * is_case
    sample_ids = [f"S{seed}_{index}" for index in range(sample_count)]
    labels = pd.Series(np.where(is_case, "case", "control"), sample_ids, name="group")
    return pd.DataFrame(values, FEATURES, sample_ids), labels


def simulate_counts(seed, **options):
    """Return the counts of `simulate_log_values`, and the class labels."""
    values, labels = simulate_log_values(seed, **options)
    return np.exp2(values).round(), labels
