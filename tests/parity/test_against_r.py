"""Agreement with R's detectPanel as recorded by record.R: every field, column and row, in order."""

import gzip
import inspect
import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py._kernels.folds import draw_r_permutations

RECORDING = json.loads(gzip.decompress(Path(__file__).with_name("recording.json.gz").read_bytes()))


# R's messages are worded differently, and its sample indices start at 1.
UNCOMPARED_COLUMN = "message"
INDEX_FIELDS = ("analysis", "assessment")


def load_cohort(name):
    recorded = RECORDING["data"][name]
    matrix = recorded["counts"]
    counts = pd.DataFrame(matrix["matrix"], matrix["rows"], matrix["columns"])
    return counts, pd.DataFrame({"group": recorded["group"]}, counts.columns)


def flatten(values):
    return pd.Series(np.asarray(values, dtype=object).ravel())


def assert_values_match(actual, expected, path):
    actual = flatten(actual)
    expected = flatten(expected)
    assert actual.isna().tolist() == expected.isna().tolist(), path
    actual = actual.dropna().tolist()
    expected = expected.dropna().tolist()
    if any(isinstance(value, str) for value in expected):
        assert actual == expected, path
    else:
        np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-9, err_msg=path)


def assert_table_matches(actual, expected_columns, path):
    """Assert that the table starts with R's columns. Without any, it must be empty."""
    if not expected_columns:
        assert actual.empty, path
        return
    assert list(actual.columns[: len(expected_columns)]) == list(expected_columns), path
    for name, values in expected_columns.items():
        if name != UNCOMPARED_COLUMN:
            assert_values_match(actual[name], values, f"{path}.{name}")


def assert_matches(actual, expected, path="result"):
    """Assert that `actual` equals a value in the form of `to_plain_list` in record.R."""
    if isinstance(expected, dict) and "table" in expected:
        assert_table_matches(actual, expected["table"], path)
    elif isinstance(expected, dict) and "matrix" in expected:
        assert list(actual.index) == expected["rows"], path
        assert list(actual.columns) == expected["columns"], path
        assert_values_match(actual, expected["matrix"], path)
    elif isinstance(expected, dict):
        for name, expected_field in expected.items():
            actual_field = actual[name] + 1 if name in INDEX_FIELDS else actual[name]
            assert_matches(actual_field, expected_field, f"{path}.{name}")
        if path.endswith(("searches", "candidate_tables")):
            assert list(actual) == list(expected), path
    elif isinstance(expected, list) and expected and isinstance(expected[0], dict):
        for index, (actual_item, expected_item) in enumerate(zip(actual, expected, strict=True)):
            assert_matches(actual_item, expected_item, f"{path}[{index}]")
    else:
        assert_values_match(actual, expected, path)


@cache
def run_recorded_discovery(name):
    case = RECORDING["discoveries"][name]
    return dp.discover_panel(*load_cohort(case["data"]), **case["arguments"])


@pytest.mark.parametrize("name", RECORDING["discoveries"])
def test_discover_panel_matches_r(name):
    assert_matches(run_recorded_discovery(name), RECORDING["discoveries"][name]["result"])


def test_nested_validate_panels_matches_r():
    case = RECORDING["discoveries"]["plain"]
    nested = dp.nested_validate_panels(*load_cohort(case["data"]), **case["arguments"])
    assert_matches(nested, case["result"]["nested"])


def test_recorded_discoveries_reach_their_branches():
    assert run_recorded_discovery("fallback").nested.split_selections["used_fallback"].any()
    assert run_recorded_discovery("ridge").final_model.fit_method == "ridge_fallback"
    assert run_recorded_discovery("failed_splits").final_model.fit_method == "glm"
    assert set(run_recorded_discovery("failed_splits").nested.errors["stage"]) == {"candidate selection"}


def test_assert_matches_rejects_a_different_result(stage_results):
    with pytest.raises(AssertionError):
        assert_matches(
            run_recorded_discovery("fallback"), RECORDING["discoveries"]["failed_splits"]["result"]
        )
    with pytest.raises(AssertionError):
        assert_matches(stage_results["evaluate_markers"][::-1], RECORDING["stages"]["evaluate_markers"])


@pytest.fixture(scope="module")
def stage_results():
    """The results of the calls in `stages` of record.R, by the same names."""
    counts, metadata = load_cohort("clear")
    separable, separable_metadata = load_cohort("separable")
    group = metadata["group"]
    features = counts.index
    y = (group == "Tumour").to_numpy(int)
    reversed_levels = pd.Categorical(group, ["Tumour", "Adjacent"])
    sites = np.resize(["2nd site", "North", "south-west"], len(y))
    log_cpm = dp.transform_assay(counts)
    detectability = dp.score_detectability(counts, group)
    markers = dp.evaluate_markers(log_cpm, group, "Tumour")
    candidates = dp.preselect_markers(detectability, markers, fallback_n=6)
    model = dp.fit_panel(counts.iloc[:, :26], group[:26], features[[3, 1]], "Tumour")
    ridge = dp.fit_panel(
        separable, separable_metadata["group"], separable.index[:3], "Adjacent", "log2", 2, "fixed", 0.3
    )
    scores = log_cpm.iloc[0].rank().to_numpy() // 4 / 10
    make_splits = dp.make_repeated_stratified_splits
    return {
        "validate_assay_data": dp.validate_assay_data(counts, metadata.iloc[29:1:-1], "group", "Adjacent"),
        "exclude_features": dp.exclude_features(counts, features[[4, 0]], "^MIR"),
        "exclude_features_by_case": dp.exclude_features(counts, regex="^MIR|^g", ignore_case=False),
        "transform_cpm": log_cpm,
        "transform_log2": dp.transform_assay(counts, "log2", 0.25),
        "transform_none": dp.transform_assay(counts, "none"),
        "score_detectability": detectability,
        "score_detectability_ungrouped": dp.score_detectability(counts),
        "score_detectability_three_groups": dp.score_detectability(counts, sites, 1, (0.1, 0.1, 0.8), "none"),
        "score_detectability_factor": dp.score_detectability(counts, reversed_levels),
        "score_detectability_logical": dp.score_detectability(counts, y == 1),
        "evaluate_markers": markers,
        "evaluate_markers_ties": dp.evaluate_markers(counts // 300, y),
        "preselect_markers": dp.preselect_markers(detectability, markers, 1, 0, 0.1, 0, 0.55, (0.3, 0.7)),
        "preselect_markers_fallback": candidates,
        "preselect_markers_audit": pd.DataFrame(candidates.attrs["audit"]),
        "splits": make_splits(y, 4, 3, 99),
        "splits_text": make_splits(group, repeats=1),
        "splits_factor": make_splits(reversed_levels, 3, 2),
        "splits_capped": make_splits([1, 0, 0, 1, 0, 0, 1, 0], 5, 2, 2**31 - 1),
        "search_panels": dp.search_panels(
            log_cpm, y, candidates["feature"], 3, candidate_table=candidates, repeats=3
        ),
        "search_panels_given_splits": dp.search_panels(
            log_cpm, y, features[[8, 0, 1, 2, 3, 10, 13]], 2, make_splits(y, 3, 1, 5), near_best_tolerance=0.1
        ),
        "fit_panel": model,
        "fit_panel_ridge": ridge,
        "predict_response": model.predict(counts.iloc[:, 26:]),
        "predict_class": model.predict(counts, "class"),
        "predict_link": model.predict(counts.iloc[:, 26:], "link"),
        "predict_ridge": ridge.predict(separable * 2),
        "confusion_metrics": dp.confusion_metrics(y, scores, 0.4),
        "confusion_metrics_one_class": dp.confusion_metrics(y[y == 1], scores[y == 1]),
    }


@pytest.mark.parametrize("name", RECORDING["stages"])
def test_stage_function_matches_r(stage_results, name):
    assert_matches(stage_results[name], RECORDING["stages"][name])


def test_flag_pca_outliers_matches_r_up_to_component_signs():
    counts, metadata = load_cohort("clear")
    table = dp.flag_pca_outliers(dp.transform_assay(counts), metadata["group"], 3, 2.5)
    expected = RECORDING["outliers"]
    assert_matches(table.attrs["percent_variance"], expected["percent_variance"])
    for component in "PC1", "PC2", "PC3":
        table[component] *= np.sign(table[component] @ expected["samples"]["table"][component])
    assert_matches(table, expected["samples"])
    assert 0 < table["flagged"].sum() < len(table)


def test_draw_r_permutations_matches_r_when_an_index_needs_two_draws():
    order = draw_r_permutations(1, [70_000], 1)[0] + 1
    assert [*order[:5], *order[-5:]] == RECORDING["long_shuffle"]


@pytest.mark.parametrize("function_name", RECORDING["formals"])
def test_signature_has_the_names_order_and_defaults_of_r(function_name):
    formals = RECORDING["formals"][function_name]
    parameters = inspect.signature(getattr(dp, function_name)).parameters
    positional_names = [
        name for name, parameter in parameters.items() if parameter.kind != parameter.KEYWORD_ONLY
    ]
    assert positional_names == list(formals)
    for name, formal in formals.items():
        if "default" in formal:
            assert_values_match(parameters[name].default, formal["default"], name)
