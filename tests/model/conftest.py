from functools import cache

import numpy as np
import pytest

import detectpanel_py as dp
from tests.model.simulated import PANEL, simulate_log_values

_CONVERTERS = {
    "counts": np.abs,
    "intensity": np.abs,
    "log": np.log2,
    "proportion": lambda counts: counts / counts.sum(),
    "ct": lambda counts: 38 - np.log2(counts),
}


@pytest.fixture(scope="session")
def log_model():
    """A saved and loaded model of `simulate_log_values`."""
    return dp.PanelModel.from_json(dp.fit_panel(*simulate_log_values(1), PANEL, preset="log").to_json())


@pytest.fixture(params=_CONVERTERS)
def each_preset(request):
    return request.param


@pytest.fixture(scope="session")
def load_scenario(make_counts):
    """A function from a preset to a loaded model, 60 new samples on its scale, and their metadata."""
    counts, metadata = make_counts(0, n=80, features=80, effect=2)
    new_counts, new_metadata = make_counts(0, n=60, features=80, effect=2)
    new_counts = new_counts.mul(counts.mean(axis=1) / new_counts.mean(axis=1), axis=0).round()

    @cache
    def fit_model(preset, references):
        values = _CONVERTERS[preset](counts)
        model = dp.fit_panel(values, metadata["group"], PANEL, preset=preset, reference_features=references)
        return dp.PanelModel.from_json(model.to_json())

    def load(preset, references=()):
        new_values = _CONVERTERS[preset](new_counts.add_prefix("new "))
        return fit_model(preset, references), new_values, new_metadata.rename("new {}".format)

    return load
