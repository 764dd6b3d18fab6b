"""The status that the gate gives each new sample, and with it whether the sample gets a call."""

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.model import gate
from tests.model.simulated import PANEL, simulate_log_values


@pytest.mark.parametrize("references", [(), ("G3", "G4")])
@pytest.mark.parametrize(
    "features_with_a_read", [[], ["G0", "G1"], ["G0", "G3"], [f"G{index}" for index in range(40)]]
)
def test_predict_gives_no_call_for_a_water_blank(load_scenario, references, features_with_a_read):
    model, counts, _ = load_scenario("counts", references)
    with_blank = counts.assign(water=counts.index.isin(features_with_a_read).astype(float))
    with pytest.warns(dp.PanelWarning, match=r"no call for 1 sample .* This concerns 'water'"):
        table = model.predict(with_blank, "table")
    assert table.loc["water", ["probability", "class", "link"]].isna().all()
    assert table.loc["water", "status"] != "ok"
    assert table.drop("water").equals(model.predict(counts, "table"))
    assert model.predict(with_blank[["water"]], "class").isna().all()


@pytest.mark.parametrize("preset", ["proportion", "intensity", "ct"])
def test_predict_gives_no_call_for_a_blank_of_another_assay(load_scenario, preset):
    model, values, _ = load_scenario(preset)
    blank = values.iloc[:, 0].where(values.index.isin(["G0", "G50"]), 0)
    assert model.predict(blank, "table")["status"].tolist() == ["too few features detected"]


def test_predict_and_validation_give_no_call_without_a_measured_marker(load_scenario, each_preset):
    model, values, metadata = load_scenario(each_preset)
    lightest_marker = PANEL[np.abs(model.coefficients[1:]).argmin()]
    values.loc[PANEL, "new S0"] = np.nan
    values.loc[lightest_marker, "new S1"] = np.nan
    table = model.predict(values, "table")
    assert table["status"].tolist() == ["no marker measured"] + ["ok"] * 59
    assert table["probability"].isna().sum() == 1
    validation = dp.validate_external(model, values, metadata, "group")
    assert validation.dropped_samples.to_numpy().tolist() == [["new S0", "no call: no marker measured"]]
    assert validation.predictions["probability"].tolist() == table["probability"].dropna().tolist()


def test_predict_gives_no_call_if_most_weight_is_imputed(log_model):
    values, _ = simulate_log_values(2, sample_count=3)
    lightest_row, *heavier_rows = np.argsort(np.abs(log_model.coefficients[1:]))
    values.iloc[lightest_row, 0] = np.nan
    values.iloc[heavier_rows, 1] = np.nan
    table = log_model.predict(values, "table")
    assert table["status"].tolist() == [gate.OK, gate.MOSTLY_IMPUTED, gate.OK]
    assert table["class"].isna().tolist() == [False, True, False]


@pytest.mark.parametrize(("undetected_count", "expected"), [(0, gate.MOSTLY_IMPUTED), (4, gate.OK)])
def test_predict_takes_an_undetected_ct_as_a_result_only_if_training_had_any(undetected_count, expected):
    values, labels = simulate_log_values(1)
    ct_values = 36 - values
    ct_values.iloc[:2, : 2 * undetected_count : 2] = 40
    model = dp.fit_panel(ct_values, labels, PANEL, preset="ct")
    assert gate.compute_input_weights(model)[:2].sum() > 0.5
    ct_values.iloc[:2, 20] = 40
    assert model.predict(ct_values, "table")["status"].iloc[20] == expected


def test_panel_classifier_has_no_class_for_a_sample_without_a_call(load_scenario):
    _, values, metadata = load_scenario("log")
    classifier = dp.PanelClassifier().fit(values.T, metadata["group"])
    blank = pd.DataFrame(np.nan, ["blank"], values.index)
    assert np.isnan(classifier.predict_proba(blank)).all()
    with pytest.raises(dp.InputError, match="no call"):
        classifier.predict(blank)
