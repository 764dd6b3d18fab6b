"""Plain reference implementations for the kernel tests."""

import numpy as np


def compute_pairwise_auc(values, y):
    """Return the AUC from a comparison of every case with every control, or NaN without a pair."""
    signs = np.sign(values[y == 1, None] - values[y == 0])
    return (signs.mean() + 1) / 2 if signs.size else np.nan
