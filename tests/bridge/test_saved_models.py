"""Models of several assays or studies, saved from R."""

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from tests.discovery.combination.simulated import simulate_study


@pytest.fixture
def save_in_r(evaluate_r):
    from detectpanel_py.bridge.from_r import from_r
    from detectpanel_py.bridge.to_r import to_r

    return lambda model: from_r(evaluate_r("unserialize(serialize(model, NULL))", model=to_r(model)))


@pytest.mark.parametrize("panel", [["a:Gene0"], ["a:Gene0", "b:Gene0", "b:Gene1"]])
def test_model_of_assays_and_studies_predicts_alike(save_in_r, panel):
    values, sheet = simulate_study(1, "s", 60)
    assays = {"b": np.exp2(values).round(), "a": values}
    sheet["study"] = np.repeat(["site 2", "1"], 30)
    model = dp.fit_panel(
        assays,
        sheet["group"],
        panel,
        study=sheet["study"],
        preset={"a": "log", "b": "counts"},
        reference_features={"a": "Gene9"},
    )
    restored = save_in_r(model)
    assert restored.to_json() == model.to_json()
    pd.testing.assert_series_equal(
        restored.predict(assays, metadata=sheet), model.predict(assays, metadata=sheet)
    )


def test_model_keeps_its_study_sources(save_in_r):
    log_values, sheet = simulate_study(2, "b")
    studies = {"a": simulate_study(1, "a"), "b": (35 - log_values, sheet)}
    combined = dp.combine_studies(studies, presets={"a": "log", "b": "raw_ct"})
    model = dp.fit_panel(combined, "group", ["Gene0"], study="study")
    restored = save_in_r(model)
    assert restored.study_sources == model.study_sources
    np.testing.assert_array_equal(
        restored.predict(35 - log_values, study="b"), model.predict(combined)[sheet.index]
    )
