"""A simulated cohort, with the results that R's survival and nnet, and scikit-survival, give on it.

record.R and record_sksurv.py write the files.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.metrics.delong import Z_95

_DIRECTORY = Path(__file__).parent
COHORT = pd.read_csv(_DIRECTORY / "cohort.csv").rename(index="s{}".format)
R_RESULTS = json.loads((_DIRECTORY / "from_r.json").read_text())
SKSURV_RESULTS = json.loads((_DIRECTORY / "from_sksurv.json").read_text())
MARKERS = ["a", "b", "c"]
VALUES = COHORT[MARKERS].T
TIED_FOLLOW_UP = COHORT[["event", "time"]].to_numpy(float)
UNTIED_FOLLOW_UP = COHORT[["event", "exact"]].to_numpy(float)


def approx_array(expected, tolerance=1e-7):
    return pytest.approx(np.array(expected), rel=tolerance)


def fit_recorded_panel(outcome_column, groups=False, **arguments):
    """Return the unpenalised model of `outcome_column` on all three markers."""
    return dp.fit_panel(VALUES, COHORT[outcome_column], MARKERS, preset="log", groups=groups, **arguments)


def compute_errors_per_unit(ratio_table, ratio_name):
    """Return the standard errors per unit of each input that the intervals of `ratio_table` imply."""
    input_sds = np.log(ratio_table[ratio_name]) / np.log(ratio_table[f"{ratio_name}_per_unit"])
    errors_per_sd = np.log(ratio_table["high"] / ratio_table[ratio_name]) / Z_95
    return (errors_per_sd / input_sds).to_numpy()
