"""The models and exports that the first release wrote still open, with every field."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp

STORED_DIRECTORY = Path(__file__).with_name("b678b24")
MODEL_NAMES = sorted(path.stem for path in (STORED_DIRECTORY / "models").glob("*.json"))
UNCHANGED_MODEL_FIELDS = """
    positive negative features transform_method prior_count threshold threshold_method fit_method
    accepts_small_values largest_gap warnings incomplete_features training_features library_shares
    standard_errors correlation
"""


def read_table(name):
    return pd.read_csv(STORED_DIRECTORY / name, index_col=0, float_precision="round_trip")


def load_model(name):
    return dp.load_model(STORED_DIRECTORY / f"models/{name}.json")


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", MODEL_NAMES)
def test_load_model_predicts_as_recorded(name, saved_again):
    model = load_model(name)
    if saved_again:
        model = dp.PanelModel.from_json(model.to_json())
    expected = read_table(f"models/{name}_predicted.csv")
    values = read_table(f"models/{name}_values.csv")
    actual = model.predict(values, "table", metadata=read_table("new_samples.csv"))
    np.testing.assert_allclose(actual[["probability", "link"]], expected[["probability", "link"]], rtol=1e-12)
    for column in "class", "outside_training_range", "imputed":
        assert actual[column].tolist() == expected[column].tolist()
    assert model.formula() + "\n" == (STORED_DIRECTORY / f"models/{name}_formula.txt").read_text()


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_load_model_keeps_every_stored_field(name):
    model = load_model(name)
    stored = json.loads((STORED_DIRECTORY / f"models/{name}.json").read_text())
    for field in UNCHANGED_MODEL_FIELDS.split():
        assert np.asarray(model[field]).tolist() == stored[field], field
    for field in "center", "scale", "fill", "minimum", "maximum":
        assert model[field].to_dict() == {entry["name"]: entry[field] for entry in stored["inputs"]}
    assert model.references == {entry["name"]: entry["center"] for entry in stored["references"]}
    assert model.covariates == {entry["name"]: entry["levels"] for entry in stored["covariates"]}


@pytest.mark.parametrize(("name", "code"), [("ct", 999), ("ct", -1), ("ct", 0), ("intensity", 0)])
def test_predict_reads_codes_for_not_detected(name, code):
    model = load_model(name)
    values = read_table(f"models/{name}_values.csv")
    assert values.loc[model.features].isna().any(axis=None)
    assert model.predict(values.fillna(code)).equals(model.predict(values))


def test_predict_gives_no_call_for_blank_sample():
    counts = read_table("models/counts_values.csv").assign(water=[1, 1] + [0] * 10)
    probability = load_model("counts").predict(counts)
    assert probability.index[probability.isna()].tolist() == ["water"]


def test_predict_rejects_other_scale():
    model = load_model("log")
    log10_values = read_table("models/log_values.csv") * np.log10(2)
    with pytest.raises(dp.InputError, match="different scale"):
        model.predict(log10_values, metadata=read_table("new_samples.csv"))


def test_validate_external_recognises_samples_of_export():
    directory = STORED_DIRECTORY / "export_original"
    validation = dp.validate_external(directory, read_table("counts.csv"), read_table("samples.csv"))
    assert validation.independent is False


def test_export_results_replaces_export_and_keeps_its_attachment(tmp_path):
    directory = Path(shutil.copytree(STORED_DIRECTORY / "export_original", tmp_path / "out"))
    earlier_model = (directory / "panel.json").read_bytes()
    fit = dp.discover_panel(read_table("counts.csv"), read_table("samples.csv"), "group", strategy="accurate")
    dp.export_results(fit, directory)
    assert (directory / "earlier_exports/1/panel.json").read_bytes() == earlier_model
    assert dp.load_model(directory / "panel.json").formula() == fit.final_model.formula()
    assert (directory / "samples.csv").read_bytes() == (STORED_DIRECTORY / "samples.csv").read_bytes()
