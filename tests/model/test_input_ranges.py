"""The covariate ranges in a model file identify no subject."""

import json
from pathlib import Path

import numpy as np
import pytest

import detectpanel_py as dp
from tests.model.simulated import simulate_log_values


def test_compute_input_ranges_omits_extreme_covariate_values(quick_discovery):
    values, labels = simulate_log_values(1)
    metadata = labels.to_frame().assign(subject=np.arange(80) // 2)
    metadata["weight"] = 50.0 + metadata["subject"]
    metadata["AgeAtDiagnosis"] = 64 + metadata["subject"] * 7 % 40
    covariates = ["weight", "AgeAtDiagnosis"]
    fit = quick_discovery(values, metadata, preset="log", covariates=covariates, groups="subject")
    inputs = json.loads(fit.final_model.to_json())["inputs"]
    ranges = {entry["name"]: (entry["minimum"], entry["maximum"]) for entry in inputs if not entry["marker"]}
    assert ranges == {"weight": (54, 85), "AgeAtDiagnosis": (68, 89)}


@pytest.mark.parametrize(("stored_maximum", "expected"), [(84.5, 84.5), (103, 89)])
def test_to_json_of_an_earlier_model_keeps_its_ranges_without_extreme_ages(stored_maximum, expected):
    model = dp.load_model(Path(__file__).parents[1] / "stored" / "02d6b33" / "models" / "log.json")
    model.maximum["age"] = stored_maximum
    saved = dp.PanelModel.from_json(model.to_json())
    assert saved.maximum["age"] == expected
    assert saved.minimum.equals(model.minimum)
    assert saved.maximum[model.features].equals(model.maximum[model.features])
