"""Simulated cohorts, and helpers that the tests of validation and deployment share."""

import numpy as np
import pandas as pd

import detectpanel_py as dp

MARKERS = ["G0", "G1", "G2"]


def simulate_cohort(seed, n=80, effect=1.3, n_features=40):
    """Return log values of `n` samples, as features x samples, and their metadata.

    Controls and cases alternate. The `MARKERS` are raised in cases, and share some noise.
    """
    generator = np.random.default_rng(seed)
    y = np.arange(n) % 2
    values = generator.normal(size=(n_features, n)) + np.linspace(6, 10, n_features)[:, None]
    values[:3] += effect * y + 0.5 * generator.normal(size=n)
    sample_ids = [f"c{seed}_{index}" for index in range(n)]
    feature_ids = [f"G{index}" for index in range(n_features)]
    metadata = {
        "group": np.where(y, "case", "control"),
        "sex": generator.choice(["F", "M"], n),
        "age": generator.normal(60, 8, n) + 4 * y,
    }
    return pd.DataFrame(values, feature_ids, sample_ids), pd.DataFrame(metadata, sample_ids)


def add_measurement_noise(values, sd=0.3):
    """Return `values` as if the same samples were measured again."""
    return values + sd * np.random.default_rng(9).normal(size=values.shape)


def add_id_prefix(values, metadata, prefix="new"):
    """Return the cohort under other sample ids."""
    return values.add_prefix(prefix), metadata.add_prefix(prefix, axis=0)


def shuffle_and_rename(values, metadata, seed=8):
    """Return the cohort in another order, under ids that are unrelated to its own."""
    order = np.random.default_rng(seed).permutation(len(metadata))
    sample_ids = [f"lab{1000 + index}" for index in range(len(order))]
    return values.iloc[:, order].set_axis(sample_ids, axis=1), metadata.iloc[order].set_axis(sample_ids)


def concatenate_cohorts(first, second):
    """Join the samples of two pairs of values and metadata."""
    return pd.concat([first[0], second[0]], axis=1), pd.concat([first[1], second[1]])


def reload_model(model):
    """Return the model as it is loaded from its file, which holds no per-sample data."""
    return dp.PanelModel.from_json(model.to_json())


def get_warning_codes(result):
    return [warning.code for warning in result.warnings]
