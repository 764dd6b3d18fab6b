"""The readers on public data. These tests need DETECTPANEL_DATA."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from detectpanel_py import read_assay, read_metadata

DATA_DIRECTORY = Path(os.environ.get("DETECTPANEL_DATA", ""))
pytestmark = pytest.mark.skipif("DETECTPANEL_DATA" not in os.environ, reason="DETECTPANEL_DATA is not set")


def test_read_assay_lab_files():
    directory = DATA_DIRECTORY.parent / "files"
    summaries = json.loads((directory / "expected.json").read_text())
    for name, expected in summaries.items():
        values = read_assay(directory / name).to_numpy()
        assert values.shape == (expected["features"], expected["samples"]), name
        assert np.isnan(values).sum() == expected["missing"], name
        assert np.nansum(values) == pytest.approx(expected["total"], abs=1e-3), name


def test_read_assay_equals_pandas_on_cohorts():
    paths = sorted(DATA_DIRECTORY.glob("*/*.csv.gz"))
    assert paths
    for path in paths:
        expected = pd.read_csv(path, dtype={"feature": str}, float_precision="round_trip")
        assay = read_assay(path)
        metadata = read_metadata(path.with_name("metadata.csv"))
        assert assay.equals(expected.set_index("feature").astype(float)), path
        assert set(metadata.index) == set(assay.columns), path
