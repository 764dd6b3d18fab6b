"""The locked model of several studies."""

import warnings

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.model.expression import build_scoring_expression
from detectpanel_py.model.views import select_assay, select_study
from detectpanel_py.scoring.nodes import SampleData
from tests.model.round_trips import assert_round_trips, decode_edited
from tests.model.simulated import FEATURES, PANEL, simulate_log_values

# Each study's factor and common offset. Each also has its own offset for each feature.
SCALES = {"first": (1, 0), "second": (1, 0), "third": (2, -15), "controls": (0.5, 3)}


def simulate_study(study, seed, sample_count=40):
    values, labels = simulate_log_values(seed, sample_count)
    factor, offset = SCALES[study]
    feature_offsets = np.random.default_rng(list(SCALES).index(study) + 100).normal(0, 0.7, (len(values), 1))
    return factor * (values + feature_offsets) + offset, labels


def simulate_cohort(seed):
    """Return the values and the sample sheet of four studies, of which one has only controls."""
    parts = [simulate_study(study, seed + index, 60 - 2 * index) for index, study in enumerate(SCALES)]
    sheets = [labels.to_frame().assign(study=study) for study, (_, labels) in zip(SCALES, parts, strict=True)]
    metadata = pd.concat(sheets).query("study != 'controls' or group == 'control'")
    return pd.concat([values for values, _ in parts], axis=1)[metadata.index], metadata


def fit_model(values, metadata, panel=PANEL, **options):
    return dp.fit_panel(values, metadata["group"], panel, study=metadata["study"], preset="log", **options)


@pytest.fixture(scope="module")
def model():
    return fit_model(*simulate_cohort(10))


@pytest.mark.parametrize("study", SCALES)
def test_predict_classifies_new_samples_of_each_study_without_alarm(model, study):
    values, labels = simulate_study(study, 30)
    with warnings.catch_warnings(action="error"):
        table = model.predict(values, "table", study=study.upper())
        from_markers = model.predict(values.loc[PANEL], study=study)
        single = model.predict(values.iloc[:, 1], study=study)
    assert (table["class"] == labels).mean() >= 0.9
    np.testing.assert_array_equal(from_markers, table["probability"])
    assert single.item() == table["probability"].iloc[1]
    pd.testing.assert_frame_equal(select_study(model, study).predict(values, "table"), table)


def test_predict_reads_each_samples_study_from_the_sample_sheet(model):
    values, metadata = simulate_cohort(20)
    predicted = model.predict(values, metadata=metadata.iloc[::-1])
    for study, sheet in metadata.groupby("study"):
        np.testing.assert_array_equal(predicted[sheet.index], model.predict(values[sheet.index], study=study))
    with pytest.raises(dp.InputError, match="contradicts the column"):
        model.predict(values, metadata=metadata, study="first")


@pytest.mark.parametrize("study", [None, "new site"])
def test_predict_refuses_samples_without_a_training_study(model, study):
    with pytest.raises(dp.InputError, match=r"'first', 'second', 'third'.* 'controls'.*transfer_model"):
        model.predict(simulate_study("first", 30)[0], study=study)


@pytest.mark.parametrize(
    ("study", "message"), [("third", "different scale"), ("second", "fit that of 'first'")]
)
def test_predict_refuses_a_misnamed_study(model, study, message):
    with pytest.raises(dp.InputError, match=message):
        model.predict(simulate_study("first", 30)[0], study=study)


def test_predict_refuses_study_for_a_model_without_studies(log_model):
    with pytest.raises(dp.InputError, match="does not map several studies"):
        log_model.predict(simulate_log_values(2)[0], study="first")


@pytest.mark.parametrize("references", [["G10", "G11", "G12"], "panel"])
def test_missing_normalising_feature_does_not_shift_a_study(references):
    model = fit_model(*simulate_cohort(10), reference_features=references)
    missing_feature = "G0" if references == "panel" else "G10"
    for study in SCALES:
        values, _ = simulate_study(study, 30, 200)
        incomplete = values.copy()
        incomplete.loc[missing_feature] = np.nan
        shifts = model.input_values(incomplete, study=study) - model.input_values(values, study=study)
        assert abs(shifts.loc["G1"].mean()) < 0.12
    values, _ = simulate_study("first", 30)
    values.loc[missing_feature, "S30_0"] = np.nan
    [score] = build_scoring_expression(model).scores
    np.testing.assert_allclose(
        score.evaluate(SampleData(values)), model.predict(values, "link", study="first")
    )
    assert "Values are on the scale of study 'first'" in model.formula()


@pytest.mark.parametrize("outcome", ["multiclass", "survival"])
def test_discovery_maps_studies_in_each_assay_for_other_outcomes(outcome):
    values, metadata = simulate_cohort(10)
    is_case = metadata["group"] == "case"
    metadata["subtype"] = np.where(is_case, np.resize(["a", "a", "b", "b"], len(metadata)), "none")
    metadata["event"] = is_case.astype(int)
    metadata["months"] = np.where(is_case, 5, 20) + np.linspace(0, 10, len(metadata))
    options = (
        {"outcome": "subtype", "classes": "all"}
        if outcome == "multiclass"
        else {"outcome": "event", "time": "months"}
    )
    assays = {"left": values.iloc[:24:2], "right": values.iloc[1:24:2]}
    fit = dp.discover_panel(
        assays, metadata, preset="log", study="study", force=["left:G0", "right:G1"], panel_size=2, **options
    )
    model = fit.final_model
    assert model.studies == list(SCALES)
    inputs = model.input_values(assays, metadata=metadata)
    np.testing.assert_allclose(fit.marker_values, inputs[fit.marker_values.columns])
    control_means = inputs.T[~is_case].groupby(metadata["study"]).mean()
    assert (control_means.max() - control_means.min()).max() < 0.4
    third = {name: matrix.loc[:, metadata["study"] == "third"] for name, matrix in assays.items()}
    expected = model.predict(third, "table", study="third")
    pd.testing.assert_frame_equal(select_study(model, "third").predict(third, "table"), expected)
    assert (
        select_study(select_assay(model, "left")).identity
        == select_assay(select_study(model), "left").identity
    )
    assert_round_trips(model, assays, metadata=metadata)


def test_fit_panel_refuses_dates_and_markers_that_a_study_lacks():
    values, metadata = simulate_cohort(10)
    with pytest.raises(dp.InputError, match="named by dates"):
        fit_model(values, metadata.replace({"first": "2021-03-04"}))
    values.loc["G0", metadata["study"] == "controls"] = np.nan
    assert fit_model(values, metadata).studies == ["first", "second", "third"]
    values.loc["G0", metadata["study"] == "third"] = np.nan
    with pytest.raises(dp.InputError, match="Study 'third' has no value of 'G0'"):
        fit_model(values, metadata)


def test_identity_covers_the_mapping(model):
    def move_offset(content):
        content["steps"][1]["offsets"][0][1] += 1

    assert decode_edited(model, move_offset).identity != model.identity


@pytest.mark.parametrize(
    "edit",
    [
        lambda content: content["steps"][1]["factors"].pop(),
        lambda content: content["steps"][1].update(factors=[1, 1, 0, 1]),
        lambda content: content["steps"][1]["offsets"].pop(),
        lambda content: content["steps"].pop(1),
        lambda content: content["training_scales"].pop(),
    ],
)
def test_from_json_refuses_an_inconsistent_mapping(model, edit):
    with pytest.raises(dp.InputError, match="damaged"):
        decode_edited(model, edit)


@pytest.fixture(scope="module")
def original_studies():
    """Studies in their own units, of which only the array has its own ids."""
    values = {name: simulate_log_values(seed) for seed, name in enumerate(["array", "rna", "qpcr", "ms"], 1)}
    intensities = np.exp2(values["ms"][0])
    intensities.iloc[0, :6:2] = 0
    matrices = {
        "array": values["array"][0].add_prefix("probe_", axis=0),
        "rna": np.exp2(values["rna"][0]).round(),
        "qpcr": 36 - values["qpcr"][0],
        "ms": intensities,
    }
    return {name: (matrices[name], labels.to_frame()) for name, (_, labels) in values.items()}


@pytest.fixture(scope="module")
def combined(original_studies):
    return dp.combine_studies(
        original_studies,
        feature_maps={"array": {f"probe_{name}": name for name in FEATURES}},
        presets={"array": "log", "rna": "counts", "qpcr": "raw_ct", "ms": "intensity"},
    )


@pytest.fixture(scope="module")
def combined_model(combined):
    return dp.fit_panel(combined, "group", PANEL, study="study")


@pytest.mark.parametrize("study", ["array", "rna", "qpcr", "ms"])
def test_predict_reads_original_and_combined_values_alike(combined_model, combined, original_studies, study):
    original, _ = original_studies[study]
    expected = combined_model.predict(combined)[original.columns]
    unmarked = combined.to_df().T[original.columns]
    layouts = [
        original,
        original.T,
        unmarked,
        unmarked.loc[PANEL],
        original.iloc[:, :1],
        unmarked.iloc[:, :1],
    ]
    if study != "rna":
        layouts.append(original.iloc[:3, :1])
    for layout in layouts:
        predicted = combined_model.predict(layout, study=study)
        np.testing.assert_allclose(predicted, expected[predicted.index])
    assert_round_trips(combined_model, original, study=study)


def test_predict_gives_no_call_to_a_failed_run_in_original_values(combined_model, original_studies):
    intensities = original_studies["ms"][0].copy()
    intensities.iloc[:, 0] = 0
    statuses = combined_model.predict(intensities, "table", study="ms")["status"]
    assert statuses.iloc[:2].tolist() == ["no marker measured", "ok"]


def test_predict_refuses_original_counts_without_their_library(combined_model, original_studies):
    with pytest.raises(dp.InputError, match="library sizes"):
        combined_model.predict(original_studies["rna"][0].loc[PANEL], study="rna")
