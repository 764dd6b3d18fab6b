"""Small studies on their own platforms."""

import numpy as np
import pandas as pd

GENES = [f"Gene{index}" for index in range(60)]


def simulate_study(seed, prefix, sample_count=40):
    """Return log-scale genes x samples, of which three are raised in cases, and the sample sheet."""
    rng = np.random.default_rng(seed)
    sample_ids = [f"{prefix}{index + 1}" for index in range(sample_count)]
    is_case = np.arange(sample_count) % 2 == 0
    values = np.linspace(4, 9, len(GENES))[:, None] + rng.normal(0, 0.7, (len(GENES), sample_count))
    values[:3, is_case] += 1.2
    sheet = pd.DataFrame({"group": np.where(is_case, "case", "control")}, sample_ids)
    return pd.DataFrame(values, GENES, sample_ids), sheet


def change_platform(values, seed=0):
    """Return the values with a gain and an offset for each gene."""
    rng = np.random.default_rng(seed)
    return values * rng.uniform(0.7, 1.3, (len(values), 1)) + rng.normal(0, 1, (len(values), 1))
