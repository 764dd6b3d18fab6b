"""Simulated cohorts of normally distributed log values, and quick discoveries on them."""

import numpy as np
import pandas as pd

import detectpanel_py as dp

SAMPLE_COUNT = 120
SAMPLE_IDS = [f"S{index}" for index in range(SAMPLE_COUNT)]
#: The classes of `simulate_noise_cohort`, in which controls and cases alternate.
Y = np.arange(SAMPLE_COUNT) % 2


def simulate_cohort(seed=0, n=100, features=60, shifts=(1.5, 1.5, -1.5), positives=None):
    """Return values and metadata. The first `positives` samples have `shifts` in the first features."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) < (positives or n // 2)
    values = rng.normal(size=(features, n))
    values[: len(shifts)] += np.outer(shifts, y)
    sample_ids = [f"s{index}" for index in range(n)]
    feature_ids = [f"f{index}" for index in range(features)]
    return pd.DataFrame(values, feature_ids, sample_ids), pd.DataFrame({"y": y}, sample_ids)


def run_quick_discovery(expression, metadata, strategy, **kwargs):
    defaults = {"preset": "log", "outer_repeats": 1}
    if strategy == "lasso":
        defaults["n_subsamples"] = 20
    return dp.discover_panel(expression, metadata, "y", strategy=strategy, **defaults | kwargs)


def label_matrix(values):
    """Return an array of features x samples as a DataFrame with the ids G0, G1, ... and `SAMPLE_IDS`."""
    return pd.DataFrame(values, columns=SAMPLE_IDS[: values.shape[1]]).rename("G{}".format)


def simulate_noise_cohort(seed=0, **columns):
    """Return 60 features without signal, and metadata with the outcome `Y` and any further `columns`."""
    values = np.random.default_rng(seed).normal(size=(60, SAMPLE_COUNT))
    return label_matrix(values), pd.DataFrame({"y": Y, **columns}, SAMPLE_IDS)


def run_nested(values, metadata, **kwargs):
    return dp.nested_validate_panels(values, metadata, "y", **{"preset": "log"} | kwargs)
