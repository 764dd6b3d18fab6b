"""Missing-value codes in outcomes, times and covariates, and rare categories."""

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.data.missing_codes import find_missing_codes, is_missing_code
from detectpanel_py.data.sentinels import mask_sentinels
from tests.outcomes.cohorts import (
    assert_same_predictions,
    run_binary_discovery,
    run_discovery,
    save_and_load,
    simulate_cohort,
)

VALUES, METADATA = simulate_cohort(features=10)
METADATA["age"] = np.random.default_rng(0).integers(40, 85, 120)
METADATA["sex"] = np.tile(["Female", "Male"], 60)
FIRST_ROWS = np.arange(120) < 6


def replace_cells(column, value, rows=FIRST_ROWS):
    return METADATA.assign(**{column: METADATA[column].astype(object).mask(rows, value)})


def discover_colon(metadata, **overrides):
    settings = {"positive": "colon", "negative": "rest"} | overrides
    return run_binary_discovery(VALUES, metadata, "kind", **settings)


@pytest.mark.parametrize(
    "code",
    [
        "[Not Available]",
        "[Discrepancy]",
        "'--",
        "not_reported",
        "Unknown",
        "UNK",
        "#NULL!",
        ".",
        "missing: lab stock",
    ],
)
def test_is_missing_code_accepts_text_code(code):
    assert is_missing_code(code)


@pytest.mark.parametrize("label", ["None", "NR", "ND", "NAT", "Not detected", "Unknown primary", "Completed"])
def test_is_missing_code_rejects_category(label):
    assert not is_missing_code(label)


def test_find_missing_codes_keeps_code_beside_its_opposite():
    metadata = pd.DataFrame(
        {"er": ["+", "-", "'--"], "surgery": ["Done", "Not done", "[Unknown]"], "grade": [1, 2, "NI"]}
    )
    assert find_missing_codes(metadata, metadata.columns) == ["'--", "NI", "[Unknown]"]


@pytest.mark.parametrize("settings", [{}, {"positive": None, "negative": None, "classes": "all"}])
def test_discover_panel_drops_sample_with_code_as_outcome(settings):
    fit = discover_colon(replace_cells("kind", "[Not Available]"), **settings)
    assert fit.nested.dropped_samples["reason"].tolist() == ["outcome is missing"] * 6
    assert_same_predictions(fit, discover_colon(replace_cells("kind", np.nan), **settings))


def test_discover_panel_takes_named_code_as_class():
    metadata = METADATA.replace({"kind": {"colon": "Unknown"}})
    fit = discover_colon(metadata, positive="Unknown")
    assert fit.nested.sizes.tolist() == [80, 40]
    values, new_metadata = simulate_cohort(1, features=10)
    validation = dp.validate_external(fit, values, new_metadata.replace({"kind": {"colon": "Unknown"}}))
    assert validation.performance["n_positive"][0] == 40


@pytest.mark.parametrize(
    ("column", "code"),
    [("months", "[Not Available]"), ("months", 999), ("months", -9), ("event", "Not Reported"), ("event", 9)],
)
def test_discover_panel_drops_sample_with_code_in_follow_up(column, code):
    fit = run_discovery("survival", VALUES, replace_cells(column, code))
    assert fit.final_model.data_spec.missing_codes == [str(code)]
    assert_same_predictions(fit, run_discovery("survival", VALUES, replace_cells(column, np.nan)))


@pytest.mark.parametrize(
    ("column", "code"),
    [("age", 999), ("age", -9), ("age", -(2**31)), ("age", "'--"), ("sex", "Not Reported")],
)
def test_discover_panel_and_predict_impute_code_in_covariate(column, code):
    with_code = replace_cells(column, code)
    with_blank = replace_cells(column, np.nan)
    expected_fit = discover_colon(with_blank, covariates=column)
    assert_same_predictions(discover_colon(with_code, covariates=column), expected_fit)
    model = save_and_load(expected_fit.final_model)
    pd.testing.assert_series_equal(
        model.predict(VALUES, metadata=with_code), model.predict(VALUES, metadata=with_blank)
    )


@pytest.mark.parametrize(
    "values",
    [
        [0.4, 2, 7, 31, 99, 180],
        [12, 80, 310, 640, 999],
        [-9, -4, 0, 3],
        [-1, 0, 1],
        [6, 7, 9],
        [96, 97, 99],
        [61, 84, 99],
    ],
)
def test_mask_sentinels_keeps_plausible_numbers(values):
    assert mask_sentinels(np.array(values, float)).tolist() == values


def test_discover_panel_treats_rare_category_as_missing():
    metadata = replace_cells("sex", "Male.", np.arange(120) == 1)
    fit = discover_colon(metadata, covariates="sex")
    assert fit.final_model.covariates == {"sex": ["Female", "Male"]}
    assert_same_predictions(
        fit, discover_colon(replace_cells("sex", np.nan, np.arange(120) == 1), covariates="sex")
    )
    assert "rare_covariate_category" in [diagnostic.code for diagnostic in fit.warnings]
    assert "Male." not in fit.final_model.to_json()
    assert fit.predict(VALUES, metadata=metadata).notna().all()
    with pytest.raises(dp.InputError, match="the model knows only"):
        fit.predict(VALUES, metadata=metadata.replace({"sex": {"Male": "M"}}))


def test_discover_panel_counts_rare_category_in_subjects():
    metadata = replace_cells("stage", "relapsed").assign(patient=np.arange(120) // 3)
    fit = discover_colon(metadata, covariates="stage", groups="patient")
    assert fit.final_model.covariates == {"stage": ["early", "late"]}


def test_to_json_and_repr_omit_rare_label_of_rest():
    fit = discover_colon(replace_cells("kind", "thymoma", np.arange(120) == 0))
    assert fit.nested.sizes.tolist() == [80, 40]
    assert "thymoma" not in fit.final_model.to_json() + repr(fit)
