"""The scoring expression gives the values of `predict`, and so does the formula that is rendered from it."""

import re

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.model.expression import build_scoring_expression
from detectpanel_py.scoring.nodes import SampleData
from detectpanel_py.scoring.rules import CALL, ZONE

SAMPLE_COUNT = 60
REFERENCES = ["G10", "G11"]
COVARIATES = ["age", "site"]
OUTCOMES = {
    "binary": {"outcome": "group"},
    "multiclass": {"outcome": "subtype", "classes": "all"},
    "survival": {"outcome": "event", "time": "months", "horizons": [5, 12]},
}
NORMALISATIONS = {"default": (), "named references": REFERENCES, "selected references": 2, "panel": "panel"}
# How each preset's values derive from counts, and its code for a value that was not detected.
PRESETS = {
    "counts": (lambda counts: counts, 0),
    "sparse_counts": (lambda counts: counts, 0),
    "intensity": (lambda counts: counts * 12.3, 0),
    "proportion": (lambda counts: counts / counts.sum(), 0),
    "log": (np.log2, np.nan),
    "ct": (lambda counts: 38 - np.log2(counts), 40),
}


@pytest.fixture(scope="module")
def cohort(make_counts):
    """Counts with a binary, a multiclass and a survival outcome, which all follow the first features."""
    counts, metadata = make_counts(7, n=SAMPLE_COUNT, effect=1.3)
    counts.loc["rare"] = counts.loc["G5"] // 20 + 1
    rng = np.random.default_rng(0)
    is_case = metadata["group"] == "case"
    metadata["subtype"] = np.where(is_case, np.resize(["a", "a", "b", "b"], SAMPLE_COUNT), "none")
    metadata["months"] = (rng.exponential(20, SAMPLE_COUNT) / (1 + 2 * is_case)).round(1) + 0.1
    metadata["event"] = (rng.random(SAMPLE_COUNT) < 0.8).astype(int)
    return counts, metadata


def add_irregular_values(model, values, metadata, undetected_code):
    """Return copies in which each of the first samples needs another of the rules for irregular values."""
    values = values.copy()
    metadata = metadata.copy()
    values.loc[model.features[0], "S0"] = undetected_code
    values.loc[model.features[-1], "S1"] = np.nan
    for reference in list(model.references)[:1]:
        values.loc[reference, "S2"] = undetected_code
    values.loc["rare", "S3"] = np.nan
    metadata.loc["S4", "age"] = 999
    metadata.loc["S5", "site"] = None
    metadata.loc["S6", "site"] = " WEST"
    return values, metadata


def assert_expression_matches_predict(model, values, metadata):
    table = model.predict(values, "table", metadata=metadata, check_scale=False)
    is_called = table["status"] == "ok"
    assert is_called.mean() > 0.9
    table = table[is_called]
    values = values.loc[:, is_called]
    data = SampleData(values, metadata.loc[values.columns])
    expression = build_scoring_expression(model)

    scores = np.column_stack([score.evaluate(data) for score in expression.scores])
    expected_scores = model.predict(values, "link", metadata=metadata, check_scale=False)
    np.testing.assert_allclose(scores, pd.DataFrame(expected_scores), rtol=0, atol=1e-9)

    estimates = np.column_stack([estimate.evaluate(data) for estimate in expression.estimates.values()])
    np.testing.assert_allclose(estimates, table.filter(regex="^(probability|survival)"), rtol=0, atol=1e-9)

    expected_calls = table["class"] if "class" in table else table["risk_group"]
    assert expression.decisions[CALL].evaluate(data).tolist() == expected_calls.tolist()
    if "zone" in table:
        assert expression.decisions[ZONE].evaluate(data).tolist() == table["zone"].tolist()


def discover_model(values, metadata, outcome="binary", **settings):
    defaults = {"strategy": "accurate", "panel_size": 4, "outer_v": 2, "outer_repeats": 1}
    return dp.discover_panel(values, metadata, **OUTCOMES[outcome] | defaults | settings).final_model


@pytest.mark.parametrize("normalisation", NORMALISATIONS)
@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("outcome", OUTCOMES)
def test_build_scoring_expression_matches_predict(cohort, outcome, preset, normalisation):
    counts, metadata = cohort
    convert_counts, undetected_code = PRESETS[preset]
    values = convert_counts(counts)
    model = discover_model(
        values,
        metadata,
        outcome,
        preset=preset,
        reference_features=NORMALISATIONS[normalisation],
        covariates=COVARIATES,
    )
    assert_expression_matches_predict(model, *add_irregular_values(model, values, metadata, undetected_code))


@pytest.mark.parametrize(
    "settings",
    [
        {"strategy": "original", "panel_size": 2, "candidate_n": 5},
        {"grey_zone": 0.95},
        {"missing_is_low": True},
    ],
    ids=["threshold on a training sample", "grey zone", "missing counts are zero"],
)
def test_build_scoring_expression_matches_predict_with_other_settings(cohort, settings):
    counts, metadata = cohort
    model = discover_model(counts, metadata, preset="counts", **settings)
    assert_expression_matches_predict(model, counts, metadata)
    assert_expression_matches_predict(model, *add_irregular_values(model, counts, metadata, 0))


def test_build_scoring_expression_leaves_incomplete_features_out_of_the_library(cohort):
    counts, metadata = cohort
    counts = counts.copy()
    counts.loc["rare", "S9"] = np.nan
    model = discover_model(counts, metadata, preset="counts")
    assert model.incomplete_features == ["rare"]
    assert_expression_matches_predict(model, counts, metadata)


@pytest.mark.parametrize("references", [REFERENCES, "panel"])
def test_build_scoring_expression_matches_predict_after_a_transfer(cohort, references):
    counts, metadata = cohort
    model = discover_model(counts, metadata, preset="counts", reference_features=references)
    ct_values = 38 - 0.9 * np.log2(counts)
    transferred = dp.transfer_model(model, ct_values, paired_with=counts, preset="ct")
    assert_expression_matches_predict(transferred, ct_values, metadata)


@pytest.mark.parametrize("references", [(), REFERENCES])
@pytest.mark.parametrize("preset", ["counts", "intensity", "log", "ct"])
def test_formula_evaluated_as_text_matches_predict(make_counts, quick_discovery, preset, references):
    counts, metadata = make_counts(7, n=SAMPLE_COUNT, effect=1)
    values = np.log2(counts) if preset in ("log", "ct") else counts
    fit = quick_discovery(
        values, metadata, preset=preset, reference_features=references, covariates=COVARIATES
    )
    formula = re.sub(r"\[(\w+)=(\w+)]", r"(\1 == '\2')", fit.final_model.formula()).replace("[age]", "age")
    score_line, *definitions, call_line = formula.splitlines()
    namespace = {
        **dict(values.T.items()),
        **dict(metadata.items()),
        "log2": np.log2,
        "Ct": lambda ct_values: ct_values,
        "mean": lambda *terms: sum(terms) / len(terms),
        "CPM": lambda feature_counts: 1e6 * feature_counts / values.sum(),
    }
    if references:
        exec(definitions[0].replace("^", "**"), namespace)
    scores = eval(score_line.split(" = ", 1)[1], namespace)

    table = fit.final_model.predict(values, "table", metadata=metadata)
    np.testing.assert_allclose(scores, table["link"], atol=1e-6)
    threshold = float(call_line.removeprefix("Call case if P >= "))
    is_positive = 1 / (1 + np.exp(-scores)) >= threshold
    assert is_positive.tolist() == (table["class"] == "case").tolist()
