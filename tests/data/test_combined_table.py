"""One table with markers and clinical columns."""

import io

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.cli import main
from tests.data.simulated import QUICK_OPTIONS, QUICK_SETTINGS

MARKERS = [f"M{number}" for number in range(8)]
SETTINGS = {"outcome": "group", "covariates": "age", "batch": "site", **QUICK_SETTINGS}


def simulate_table(seed=0):
    """Return 48 samples with clinical columns, `MARKERS`, and a last clinical column "tau"."""
    rng = np.random.default_rng(seed)
    y = np.arange(48) % 2
    table = pd.DataFrame(
        {
            "sample": [f"T{seed}-{number}" for number in range(48)],
            "group": np.where(y, "case", "control"),
            "age": (rng.normal(60, 5, 48) + 10 * y).round(),
            "site": np.repeat([1, 2, 3], 16),
        }
    )
    table[MARKERS] = (rng.normal(8, 1, (48, 8)) + np.outer(y, [1, 0.8, 0, 0, 0, 0, 0, 0])).round(4)
    table["tau"] = (rng.normal(5, 1, 48) + 4 * y).round(4)
    return table


def split_table(table):
    """Return the matrix of markers x samples, and the metadata."""
    table = table.set_index("sample")
    return table[MARKERS].T, table.drop(columns=MARKERS)


@pytest.fixture(scope="module")
def expected_fit():
    return dp.discover_panel(*split_table(simulate_table()), **SETTINGS)


@pytest.mark.parametrize(
    "selectors",
    [
        {"markers": "M0:M7"},
        {"markers": "M*"},
        {"markers": r"^M\d"},
        {"markers": MARKERS},
        {"clinical": "tau"},
        {"markers": "age:tau", "clinical": ["tau"]},
    ],
)
def test_discover_panel_combined_table_equals_separate_tables(expected_fit, selectors):
    fit = dp.discover_panel(simulate_table(), **selectors, **SETTINGS)
    assert fit.nested.predictions.equals(expected_fit.nested.predictions)
    assert list(fit.final_model.training_features) == MARKERS


def test_discover_panel_accepts_combined_table_with_metadata(expected_fit):
    table = simulate_table().set_index("sample")
    for data, metadata in [(table, table), (table.drop(columns="group"), table[["group"]].iloc[::-1])]:
        fit = dp.discover_panel(data, metadata, markers="M*", **SETTINGS)
        assert fit.nested.predictions.equals(expected_fit.nested.predictions)


def test_discover_panel_requires_markers_for_combined_table(tmp_path):
    table = simulate_table().set_index("sample")
    path = tmp_path / "table.csv"
    table.to_csv(path)
    for data, metadata in (
        (table, None),
        (table, table.copy()),
        (table.drop(columns="group"), table[["group"]]),
        (dp.read_assay(path), table[["group", "age"]]),
        (dp.read_assay(path), dp.read_metadata(path)),
    ):
        with pytest.raises(dp.InputError, match="Name the markers in `markers`"):
            dp.discover_panel(data, metadata, "group", **QUICK_SETTINGS)


def test_discover_panel_rejects_text_in_marker_column():
    table = simulate_table().astype({"M3": object})
    table.loc[5, "M3"] = "<LOD"
    with pytest.raises(dp.InputError, match="column 'M3' holds '<LOD'"):
        dp.discover_panel(table, outcome="group", clinical=["tau", "site"], **QUICK_SETTINGS)


def test_leave_one_study_out_does_not_use_study_as_marker():
    table = simulate_table()
    expected = dp.leave_one_study_out(*split_table(table), "group", study="site", **QUICK_SETTINGS)
    result = dp.leave_one_study_out(table, outcome="group", study="site", clinical="tau", **QUICK_SETTINGS)
    assert result.predictions.equals(expected.predictions)


def test_predict_finds_model_columns(expected_fit):
    table = simulate_table(1)
    values, metadata = split_table(table)
    assert expected_fit.predict(table).equals(expected_fit.predict(values, metadata=metadata))


def test_validate_external_finds_model_columns(expected_fit):
    table = simulate_table(1)
    expected = dp.validate_external(expected_fit, *split_table(table)).predictions
    assert dp.validate_external(expected_fit, table).predictions.equals(expected)
    assert dp.validate_external(expected_fit, table, markers="M*").predictions.equals(expected)


def test_main_accepts_combined_table(expected_fit, tmp_path, capsys):
    training_path = str(tmp_path / "training.csv")
    validation_path = str(tmp_path / "validation.csv")
    output_directory = str(tmp_path / "out")
    simulate_table().to_csv(training_path, index=False)
    simulate_table(1).to_csv(validation_path, index=False, sep=";", decimal=",")
    options = [
        "--outcome=group",
        "--covariates=age",
        "--batch=site",
        "--out",
        output_directory,
        *QUICK_OPTIONS,
    ]
    for paths in ([training_path], [training_path, training_path]):
        assert main(["discover", *paths, *options]) != 0
        assert "--markers" in capsys.readouterr().err
    assert main(["discover", training_path, "--markers", "M0:M7", *options]) == 0
    assert main(["validate", output_directory, validation_path, "--outcome", "group"]) == 0

    capsys.readouterr()
    assert main(["predict", output_directory, validation_path]) == 0
    predictions = pd.read_csv(io.StringIO(capsys.readouterr().out), index_col=0)
    expected = expected_fit.predict(simulate_table(1))
    assert predictions["probability"].to_dict() == pytest.approx(expected.to_dict())
