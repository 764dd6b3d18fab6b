"""An assay that was not run, and whose values were filled with a code, is absent and no marker."""

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp

METADATA = pd.DataFrame({"group": ["case"] * 30 + ["control"] * 30}, [f"S{index}" for index in range(60)])


def cross_validate(second_values, preset):
    noise = np.random.default_rng(1).normal(9, 1, second_values.shape)
    features = [f"G{index}" for index in range(len(noise))]
    assays = {
        "first": pd.DataFrame(noise, features, METADATA.index),
        "second": pd.DataFrame(second_values, features, METADATA.index),
    }
    presets = {"first": "log", "second": preset}
    return dp.nested_validate_panels(assays, METADATA, "group", preset=presets, outer_repeats=1, groups=False)


@pytest.mark.parametrize(("preset", "fill_value"), [("ct", 40), ("log", -1)])
def test_filled_samples_are_left_out(preset, fill_value):
    values = np.random.default_rng(0).normal(25, 1, (12, 60))
    values[:, :15] = fill_value
    dropped_samples = cross_validate(values, preset).dropped_samples
    assert dropped_samples["sample"].tolist() == METADATA.index[:15].tolist()
    assert set(dropped_samples["reason"]) == {"no values in assay 'second'"}


def test_negative_results_of_on_off_markers_are_kept():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((12, 60)) < 0.4, rng.normal(25, 1, (12, 60)), 40)
    values[:, 45:] = 40
    assert cross_validate(values, "ct").dropped_samples.empty
