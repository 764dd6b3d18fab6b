"""Conversion of simulated arrays to the inputs of the checks."""

import numpy as np
import pandas as pd

from detectpanel_py._kernels.csr import from_dense
from detectpanel_py.data.assay import Assay


def build_frame(values):
    """Return an array as a DataFrame with the features G0, G1, ... and the samples S0, S1, ..."""
    return pd.DataFrame(values).rename(index="G{}".format, columns="S{}".format)


def build_assay(values):
    """Return an array of features x samples as an assay with numbered ids."""
    feature_count, sample_count = values.shape
    return Assay(
        from_dense(np.asarray(values, float)), pd.RangeIndex(feature_count), pd.RangeIndex(sample_count)
    )


def simulate_replicates(subjects, feature_count, noise_sd, rng):
    """Return features x samples, in which the samples of one subject share a standard normal profile."""
    profiles = rng.normal(size=(feature_count, subjects.max() + 1))
    return profiles[:, subjects] + noise_sd * rng.normal(size=(feature_count, len(subjects)))
