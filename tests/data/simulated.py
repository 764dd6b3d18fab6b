"""Simulated inputs that several tests of input handling share."""

import numpy as np
import pandas as pd

import detectpanel_py as dp

NOISE_SAMPLE_COUNT = 60
NOISE_Y = np.arange(NOISE_SAMPLE_COUNT) % 2
# Small folds, as keyword arguments and as options of the command.
QUICK_SETTINGS = {"preset": "log", "outer_v": 3, "outer_repeats": 1, "inner_repeats": 1, "panel_size": 2}
QUICK_OPTIONS = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK_SETTINGS.items()]


def simulate_noise():
    """Return log values of 40 uninformative features, and metadata whose age and sex depend on `NOISE_Y`."""
    rng = np.random.default_rng(0)
    sample_ids = [f"S{number}" for number in range(NOISE_SAMPLE_COUNT)]
    columns = {
        "group": np.where(NOISE_Y, "case", "control"),
        "age": (rng.normal(55, 6, NOISE_SAMPLE_COUNT) + 12 * NOISE_Y).round(),
        "sex": np.where(rng.random(NOISE_SAMPLE_COUNT) < 0.15 + 0.7 * NOISE_Y, "m", "f"),
    }
    features = [f"G{number}" for number in range(40)]
    values = pd.DataFrame(rng.normal(size=(40, NOISE_SAMPLE_COUNT)), index=features, columns=sample_ids)
    return values, pd.DataFrame(columns, index=sample_ids)


def run_discovery(values, metadata, **settings):
    """Return a discovery on the column "group" with one outer repeat, and by default the preset "log"."""
    return dp.discover_panel(values, metadata, "group", **{"preset": "log", "outer_repeats": 1} | settings)
