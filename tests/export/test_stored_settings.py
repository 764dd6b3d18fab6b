import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.export.stored_settings import load_settings
from tests.discovery.simulated_studies import simulate_study
from tests.stored.record import convert_counts

STORED = Path(__file__).parents[1] / "stored"
FIRST_RELEASE = STORED / "b678b24"
SECOND_RELEASE = STORED / "02d6b33"
QUICK = {"strategy": "accurate", "outer_v": 2, "outer_repeats": 1}


def read_cohort(release):
    counts = pd.read_csv(release / "counts.csv", index_col=0, float_precision="round_trip")
    return counts, pd.read_csv(release / "samples.csv", index_col=0)


def read_final_panel(export):
    return pd.read_csv(export / "final_panel.csv")["feature"].tolist()


def assert_same_predictions(nested, export):
    expected = pd.read_csv(export / "outer_predictions.csv")
    assert nested.predictions["sample"].tolist() == expected["sample"].tolist()
    columns = expected.select_dtypes(float).columns
    assert len(columns)
    np.testing.assert_allclose(nested.predictions[columns], expected[columns], rtol=1e-9)


@pytest.fixture(scope="module")
def cohort(make_counts):
    counts, metadata = make_counts(n=60)
    subtypes = np.where(
        metadata["group"] == "case", np.resize(["basal", "basal", "her2", "her2"], 60), "normal"
    )
    return counts, metadata.assign(subtype=subtypes, months=np.arange(60) + 1.0, alive=np.arange(60) % 3 == 0)


@pytest.mark.parametrize("strategy", ["original", "accurate", "lasso"])
def test_load_settings_repeats_an_export_of_the_first_release(strategy):
    export = FIRST_RELEASE / f"export_{strategy}"
    fit = dp.discover_panel(*read_cohort(FIRST_RELEASE), **load_settings(export))
    assert fit.final_panel == read_final_panel(export)
    if strategy == "original":
        assert_same_predictions(fit.nested, export)
    if strategy == "lasso":  # Its probabilities have since been calibrated, which keeps their order.
        expected = pd.read_csv(export / "outer_predictions.csv").groupby("split_id")["probability"].rank()
        assert fit.nested.predictions.groupby("split_id")["probability"].rank().equals(expected)


@pytest.mark.parametrize(("name", "scale"), [("original", "counts"), ("classes", "log"), ("survival", "log")])
def test_load_settings_repeats_a_discovery_of_the_second_release(name, scale):
    export = SECOND_RELEASE / f"export_{name}"
    counts, metadata = read_cohort(SECOND_RELEASE)
    fit = dp.discover_panel(convert_counts(counts, scale), metadata, **load_settings(export))
    assert fit.final_panel == read_final_panel(export)
    assert_same_predictions(fit.nested, export)


@pytest.mark.parametrize(
    ("name", "function_name", "arguments"),
    [
        ("temporal", "validate_temporal", {"date": "date"}),
        ("studies", "leave_one_study_out", {"study": "site"}),
    ],
)
def test_load_settings_repeats_a_validation_of_the_second_release(name, function_name, arguments):
    export = SECOND_RELEASE / f"export_{name}"
    result = getattr(dp, function_name)(*read_cohort(SECOND_RELEASE), **arguments, **load_settings(export))
    assert result.fit.final_panel == read_final_panel(export)
    assert_same_predictions(result.fit.nested, export)


@pytest.mark.parametrize(
    "arguments",
    [
        {"outcome": "group", "positive": "control", "grey_zone": 0.8, "marker_names": {"G0": "ABL1"}},
        {"outcome": "subtype", "positive": ["basal", "her2"], "negative": "normal"},
        {"outcome": "alive", "positive": False, "time": "months", "groups": False},
    ],
    ids=["positive", "pooled", "event"],
)
@pytest.mark.parametrize("removed_file", ["result.json", "panel.json"])
def test_load_settings_repeats_the_outcome_coding(cohort, arguments, removed_file, tmp_path):
    fit = dp.discover_panel(*cohort, **QUICK, **arguments)
    export = dp.export_results(fit, tmp_path)
    (export / removed_file).unlink()
    repeated = dp.discover_panel(*cohort, **load_settings(export))
    assert repeated.nested.settings == fit.nested.settings
    assert repeated.nested.predictions.equals(fit.nested.predictions)


def test_load_settings_omits_unused_and_execution_settings(cohort, tmp_path):
    nested = dp.nested_validate_panels(*cohort, "group", n_jobs=1, **QUICK)
    settings = load_settings(dp.export_results(nested, tmp_path) / "run.json")
    assert settings["outcome"] == "group"
    assert settings["positive"] == "case"
    assert settings["min_median"] == -np.inf
    assert settings.keys().isdisjoint({"n_jobs", "l1_ratio", "preset"})


def test_load_settings_warns_of_custom_splits(cohort, tmp_path):
    nested = dp.nested_validate_panels(*cohort, "group", splits=[(range(40), range(40, 60))], **QUICK)
    with pytest.warns(dp.PanelWarning, match="do not reproduce the outer splits"):
        load_settings(dp.export_results(nested, tmp_path))


def test_load_settings_warns_of_an_unknown_event(tmp_path):
    (tmp_path / "run.json").write_bytes((SECOND_RELEASE / "export_survival/run.json").read_bytes())
    with pytest.warns(dp.PanelWarning, match="event label is unknown"):
        assert "positive" not in load_settings(tmp_path)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        (STORED / "absent", "does not exist"),
        (STORED / "absent/run.json", "does not exist"),
        (SECOND_RELEASE, "is not an export"),
        (SECOND_RELEASE / "export_original/panel.json", "is not an export"),
        (SECOND_RELEASE / "export_permutation", "permutation export .* records no settings"),
        ({"seed": 1}, "A path is needed"),
    ],
)
def test_load_settings_rejects_a_path_without_settings(path, message):
    with pytest.raises(dp.InputError, match=message):
        load_settings(path)


def test_discover_panel_rejects_the_raw_settings_of_the_first_release():
    manifest = json.loads((FIRST_RELEASE / "export_original/run.json").read_text())
    with pytest.raises(dp.InputError, match="has no effect"):
        dp.discover_panel(*read_cohort(FIRST_RELEASE), "group", **manifest["settings"])


@pytest.mark.parametrize("arguments", [{}, {"study": None}])
def test_settings_repeat_a_discovery_on_combined_studies(tmp_path, arguments):
    rng = np.random.default_rng(0)
    combined = dp.combine_studies({name: simulate_study(rng, name, [2, 1]) for name in "AB"}, presets="log")
    nested = dp.nested_validate_panels(combined, outcome="group", panel_size=2, **QUICK, **arguments)
    settings = load_settings(dp.export_results(nested, tmp_path / "export"))
    repeated = dp.nested_validate_panels(combined, **settings)
    assert repeated.settings["study"] == arguments.get("study", "study")
    pd.testing.assert_frame_equal(repeated.predictions, nested.predictions)
