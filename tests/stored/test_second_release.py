"""The models and exports that the second release wrote still open, with every field."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.serialization.result_file import read_result

STORED_DIRECTORY = Path(__file__).with_name("02d6b33")
MODEL_NAMES = sorted(path.stem for path in (STORED_DIRECTORY / "models").glob("*.json"))
EXPORT_NAMES = sorted(path.name for path in STORED_DIRECTORY.glob("export_*"))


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
    actual = model.predict(values, "table", metadata=read_table("new_samples.csv"))[expected.columns]
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False, check_categorical=False, rtol=1e-12)
    assert model.formula() + "\n" == (STORED_DIRECTORY / f"models/{name}_formula.txt").read_text()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("counts", "counts"),
        ("self_normalising", "counts"),
        ("proportion", "proportion"),
        ("intensity", "linear"),
        ("log", "untransformed"),
        ("ct", "raw_ct"),
        ("ct_references", "raw_ct"),
        ("transferred_to_ct", "raw_ct"),
        ("delta_ct", "delta_ct"),
        ("positive_delta_ct", "delta_ct"),
    ],
)
def test_load_model_infers_scale(name, expected):
    assert load_model(name).data_spec.assay.scale == expected


def test_load_model_of_positive_delta_ct_reads_negative_values():
    model = load_model("positive_delta_ct")
    values = read_table("models/positive_delta_ct_values.csv")
    values.loc[model.features[0]] = -0.3
    assert (model.input_values(values).iloc[0] == 0.3).all()


@pytest.mark.parametrize("name", ["recalibrated", "transferred"])
def test_to_json_removes_stored_sample_ids(name):
    assert "S3_4" in (STORED_DIRECTORY / f"models/{name}.json").read_text()
    model = load_model(name)
    assert "S3_4" in str(model)
    assert "S3_4" not in model.to_json()
    assert "Left out 1 sample" in model.to_json()


@pytest.mark.parametrize("name", EXPORT_NAMES)
def test_read_result_keeps_every_stored_field(name):
    stored = json.loads((STORED_DIRECTORY / name / "result.json").read_text())["result"]
    result = read_result(STORED_DIRECTORY / name)
    assert type(result).__name__ == stored["class"]
    assert set(stored["parts"]) <= set(result.keys())
    assert str(result).startswith(result.title)


def test_read_result_keeps_predictions():
    directory = STORED_DIRECTORY / "export_original"
    expected = pd.read_csv(directory / "outer_predictions.csv")["probability"]
    np.testing.assert_allclose(read_result(directory).nested.predictions["probability"], expected)


def test_validate_external_recognises_samples_of_export():
    directory = STORED_DIRECTORY / "export_original"
    validation = dp.validate_external(directory, read_table("counts.csv"), read_table("samples.csv"))
    assert validation.independent is False


def test_write_report_combines_exports_of_one_study(tmp_path, no_figures):
    names = "external", "cohorts", "temporal", "studies", "permutation", "design", "comparison", "plan"
    additions = [STORED_DIRECTORY / f"export_{name}" for name in (*names, "learning_curve")]
    report_path = dp.write_report(STORED_DIRECTORY / "export_original", tmp_path / "report.html", additions)
    report = report_path.read_text("utf-8")
    external_auc = read_result(STORED_DIRECTORY / "export_external").performance["AUC"][0]
    assert f"{external_auc:.3f}" in report
    assert "S3_4" not in report
