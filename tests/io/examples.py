"""Tables and files that several reader tests share."""

from pathlib import Path

import numpy as np
import pandas as pd

# Files in the layouts of instruments and pipelines, with invented ids and values.
LAYOUTS_DIRECTORY = Path(__file__).with_name("layouts")

SMALL_ASSAY = pd.DataFrame({"S1": [1234.5, -3, 7], "S2": [2, np.nan, 8]}, index=["A", "B", "C"])
SMALL_ASSAY_LONG_CSV = "SampleID,Assay,NPX\nS1,A,1234.5\nS1,B,-3\nS1,C,7\nS2,C,8\nS2,A,2\n"


def simulate_counts():
    """Return counts of 30 genes x 4 samples."""
    rng = np.random.default_rng(0)
    values = rng.poisson(rng.lognormal(6, 1.5, (30, 1)), (30, 4)).astype(float)
    genes = pd.Index([f"G{number}" for number in range(30)], name="gene")
    return pd.DataFrame(values, index=genes, columns=["S1", "S2", "S3", "S4"])
