"""Following the exported assay sheet by hand gives the scores and the calls of `predict`."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.deployment.calibration_line import apply_calibration_line
from detectpanel_py.preprocessing.impute import Impute
from detectpanel_py.preprocessing.pipeline import get_step
from detectpanel_py.preprocessing.step import Step
from tests.deployment import simulated

REFERENCES = simulated.FEATURES[-3:]
AMOUNT_PRESETS = ("counts", "intensity")
SCENARIOS = {
    "library": {"preset": "counts"},
    "counts with references": {"preset": "counts", "reference_features": REFERENCES},
    "self-normalising counts": {"preset": "counts", "reference_features": "panel"},
    "ct with references": {"preset": "ct", "reference_features": REFERENCES, "grey_zone": 0.95},
    "self-normalising ct": {"preset": "ct", "reference_features": "panel"},
    "ct": {"preset": "ct", "strategy": "original"},
    "log with covariates": {
        "preset": "log",
        "covariates": "age",
        "threshold_method": "specificity",
        "threshold_target": 0.9,
    },
    "intensity": {"preset": "intensity", "strategy": "original"},
}
TO_PYTHON = str.maketrans({"−": "-", "×": "*", "^": "**", ",": ""})


def simulate_readings(scenario, seed=1, sample_count=50):
    """Return a scenario's readings and metadata. Two markers and a reference are each undetected once."""
    preset = SCENARIOS[scenario]["preset"]
    simulate = simulated.simulate_counts if preset in AMOUNT_PRESETS else simulated.simulate_log_values
    values, metadata = simulate(seed, n=sample_count)
    values = (36 - values).round(2) if preset == "ct" else values.astype(float)
    undetected_code = 0 if preset in AMOUNT_PRESETS else np.nan
    values.iloc[[0, 3], 3] = undetected_code
    values.iloc[-1, 5] = undetected_code
    return values, metadata


@cache
def discover_model(scenario):
    fit = simulated.run_quick_discovery(*simulate_readings(scenario), outer_v=2, **SCENARIOS[scenario])
    return fit.final_model


def compute_level_by_hand(assays, text, readings):
    typical_readings = assays["typical"].dropna()
    levels = readings[typical_readings.index].replace(0, np.nan)
    if "mean log2(" in text:
        levels = np.log2(levels)
    if not levels.isna().any():
        return levels.mean()
    typical_level = float(re.search(r"level = (\S+) \+ the mean", text)[1])
    return typical_level + (levels - typical_readings).mean()


def compute_score_by_hand(assays, text, readings, age):
    """Return one sample's score, from nothing but the sheet's table and its text."""
    namespace = {"log2": np.log2, "total": readings.sum()}
    if "typical" in assays:
        namespace["level"] = compute_level_by_hand(assays, text, readings)
    if ". A value of zero" in text:
        readings = readings.mask(readings == 0)
    definition = re.search(r"For each marker, (?:\S+ =|use) (.*?)(?: as it is)?\.\n", text)[1]
    definition = re.sub(r"(its )?(Ct|count|amount|measurement)", "reading", definition).translate(TO_PYTHON)

    score = float(re.search(r"score = (\S+)", text)[1])
    for name, row in assays[assays["role"] != "reference"].iterrows():
        value = (
            age if row["role"] == "covariate" else eval(definition, namespace | {"reading": readings[name]})
        )
        if np.isnan(value):
            value = row["if_missing"]
        value = np.fmax(value, row.get("held_from", np.nan))
        value = np.fmin(value, row.get("held_to", np.nan))
        score += row["weight"] * value
    return score


def assert_exported_sheet_matches_predict(model, values, metadata, output_directory):
    dp.export_results(model, output_directory)
    assays = pd.read_csv(output_directory / "assay_sheet.csv", index_col=0)
    text = (output_directory / "assay_sheet.txt").read_text("utf-8")
    assert set(assays.index) == {*model.features, *model.references, *model.covariates}

    scores = pd.Series(
        {name: compute_score_by_hand(assays, text, values[name], metadata["age"][name]) for name in values}
    )
    expected = model.predict(values, "table", metadata=metadata)
    assert np.allclose(scores, expected["link"], atol=0.02)
    threshold = float(re.search(r"as case if the score is (\S+) or more", text)[1])
    assert (scores >= threshold).tolist() == (expected["class"] == "case").tolist()
    if model.grey_zone is not None:
        lower, upper = map(float, re.search(r"from (\S+) to under (\S+) is in the grey", text).groups())
        assert scores.between(lower, upper, "left").tolist() == (expected["zone"] == "grey").tolist()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_assay_sheet_reproduces_the_calls_of_the_training_samples(scenario, tmp_path):
    # A Youden threshold equals the score of one of these very samples.
    assert_exported_sheet_matches_predict(discover_model(scenario), *simulate_readings(scenario), tmp_path)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_assay_sheet_example_has_the_score_of_predict(scenario):
    model = discover_model(scenario)
    sheet = dp.assay_sheet(model)
    readings = sheet.example.set_index("assay")["reading"]
    if scenario == "library":
        readings = readings.reindex(simulated.FEATURES, fill_value=0.0)
        readings.iloc[-1] = 5_000_000 - readings.sum()
    metadata = pd.DataFrame({"age": readings.get("age")}, ["reading"])
    expected = model.predict(readings, "link", metadata=metadata).item()
    score = float(re.search(r"score = (\S+)\. ", sheet.example_result)[1])
    assert score == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("slope", [1, 1e-2, 1e-4])
@pytest.mark.parametrize("scenario", ["ct with references", "log with covariates"])
def test_assay_sheet_reproduces_the_calls_at_any_score_sd(scenario, slope, tmp_path):
    model = apply_calibration_line(discover_model(scenario), -0.3217, slope)
    assert_exported_sheet_matches_predict(model, *simulate_readings(scenario, 2, 150), tmp_path)


def test_assay_sheet_of_a_transferred_model_has_its_ranges_in_delta_ct(ct_transfer, tmp_path):
    model = ct_transfer.model
    counts, metadata = simulated.simulate_counts(3, n=100)
    ct_values = simulated.simulate_ct_values(counts, model, 1)
    assert_exported_sheet_matches_predict(model, ct_values, metadata, tmp_path)

    ranges = dp.assay_sheet(model).assays.set_index("assay").loc[model.features]
    delta_ct = (ct_values.loc[model.features] - ct_values.loc[list(model.references)].mean()).T
    is_outside = (delta_ct < ranges["valid_from"]) | (delta_ct > ranges["valid_to"])
    expected = model.predict(ct_values, "table")["outside_training_range"]
    assert expected.any()
    assert is_outside.any(axis=1).tolist() == expected.tolist()


def test_assay_sheet_reproduces_the_risk_groups_of_a_model_without_signal():
    values, metadata = simulated.simulate_log_values(3, n=150, effect=0)
    rng = np.random.default_rng(0)
    metadata = metadata.assign(time=rng.exponential(9, 150), event=rng.integers(0, 2, 150))
    settings = {"time": "time", "preset": "log", "risk_groups": 4, "outer_repeats": 1}
    model = dp.discover_panel(values, metadata, "event", **settings).final_model
    sheet = dp.assay_sheet(model)
    assays = sheet.assays.set_index("assay")
    clipped = values.loc[assays.index].T.clip(assays["held_from"], assays["held_to"], axis=1)
    scores = sheet.intercept + clipped @ assays["weight"]
    assert scores.std() < 0.05
    groups = np.array(model.outcome.risk_group_names)[np.searchsorted(sheet.cut, scores, "right")]
    assert groups.tolist() == model.predict(values, "group").tolist()


class NegateInputs(Step):
    name = "negate_inputs"

    @classmethod
    def fit(cls, inputs, training, settings):
        return cls()

    def apply(self, inputs, samples):
        return inputs.with_values(-inputs.values)

    def build_expressions(self, inputs, context):
        return [entry._replace(expression=-entry.expression) for entry in inputs]


@pytest.mark.parametrize("offset", [0, 1], ids=["transforms a covariate", "follows the imputation"])
def test_assay_sheet_refuses_a_step_that_it_would_omit(offset):
    model = discover_model("log with covariates")
    steps = list(model.steps)
    steps.insert(steps.index(get_step(steps, Impute)) + offset, NegateInputs())
    with pytest.raises(dp.InputError, match="an assay sheet cannot describe"):
        dp.assay_sheet(replace(model, steps=steps))


def test_assay_sheet_omits_extreme_covariate_values():
    values, metadata = simulated.simulate_log_values(1)
    metadata = metadata.assign(age=[103.0, *metadata["age"].iloc[1:]])
    fit = simulated.run_quick_discovery(values, metadata, preset="log", covariates="age")
    assert not re.search(r"(?<![\d.])103(?!\d)", repr(dp.assay_sheet(fit)))
