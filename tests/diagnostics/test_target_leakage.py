import numpy as np
import pandas as pd

from detectpanel_py.diagnostics.target_leakage import OUTCOME, find_leaking_features
from tests.diagnostics.simulated import build_assay

Y = np.arange(20) % 2


def find_reasons(values):
    return find_leaking_features(build_assay(values), pd.DataFrame({"group": Y}), Y, ["group"])


def test_find_leaking_features_finds_outcome_among_continuous_features_in_small_cohort():
    values = np.vstack([Y + 1, np.random.default_rng(0).normal(size=(5_000, 20))])
    assert find_reasons(values).tolist() == [OUTCOME] + [""] * 5_000


def test_find_leaking_features_allows_chance_match_among_binary_features():
    values = np.vstack([Y, np.random.default_rng(0).integers(0, 2, (5_000, 20))])
    assert set(find_reasons(values)) == {""}
