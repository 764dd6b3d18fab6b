"""Field-by-field comparison of a discovery with that of R's detectPanel. This module needs no R."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .conventions import format_r_label

TOLERANCE = 1e-6  # absolute, plus the same proportion of R's value
_MAX_ERROR_LENGTH = 200
_MISSING_COLUMN = object()

# Each table of `nested`, and the column to sort by if the order of its rows is arbitrary.
_NESTED_TABLES = {
    "outer_summary": None,
    "split_selections": None,
    "split_metrics": None,
    "predictions": None,
    "aggregated_predictions": "sample",
    "panel_frequency": None,
    "feature_frequency": None,
    "excluded": None,
}
_MODEL_VECTORS = ("features", "fit_method", "threshold", "center", "scale", "training_probability")
_MODEL_TABLES = ("coefficient_table", "training_metrics")


class Difference(NamedTuple):
    """The comparison of one field."""

    max_difference: float  # NaN for text, and if the lengths differ
    detail: str  # the first value that differs; empty if none does


class _ValuePair(NamedTuple):
    field: str
    python_values: Any
    r_values: Any
    split_id: str = ""  # for the fields that each outer split has


def compute_differences(python_result: Any, r_result: dict[str, Any]) -> dict[str, Difference]:
    """Return the comparison of each field that `r_result` has. A failed run is {"error": message}."""
    if "error" in python_result or "error" in r_result:
        return {"completed": Difference(np.nan, _describe_failure(python_result, r_result))}
    differences_by_field = defaultdict(list)
    for pair in _iterate_value_pairs(python_result, r_result):
        difference = _compare_values(pair.python_values, pair.r_values)
        if pair.split_id and difference.detail:
            difference = difference._replace(detail=f"{pair.split_id}: {difference.detail}")
        differences_by_field[pair.field].append(difference)
    return {field: _merge_differences(differences) for field, differences in differences_by_field.items()}


def find_unequal_fields(differences: dict[str, Difference]) -> set[str]:
    """Return the fields that differ by more than `TOLERANCE`."""
    return {field for field, difference in differences.items() if difference.detail}


def _describe_failure(python_result: Any, r_result: dict[str, Any]) -> str:
    """Return which run failed and why, or an empty string if both did."""
    if "error" not in r_result:
        return f"only Python fails: {python_result['error'][:_MAX_ERROR_LENGTH]}"
    if "error" not in python_result:
        return f"only R fails: {r_result['error'][:_MAX_ERROR_LENGTH]}"
    return ""


def _merge_differences(differences: list[Difference]) -> Difference:
    sizes = [item.max_difference for item in differences if not np.isnan(item.max_difference)]
    first_detail = next((item.detail for item in differences if item.detail), "")
    return Difference(max(sizes, default=np.nan), first_detail)


def _iterate_value_pairs(python_result: Any, r_result: dict[str, Any]) -> Iterator[_ValuePair]:
    yield _ValuePair("final_panel", python_result["final_panel"], r_result["final_panel"])
    yield from _iterate_nested_pairs(python_result["nested"], r_result["nested"])
    for parent in ("nested", "final_model"):
        for name in ("positive", "negative"):
            python_label = format_r_label(python_result[parent][name])
            yield _ValuePair(f"{parent}.{name}", python_label, r_result[parent][name])
    python_model = python_result["final_model"]
    r_model = r_result["final_model"]
    for name in _MODEL_VECTORS:
        yield _ValuePair(f"final_model.{name}", python_model[name], r_model[name])
    for name in _MODEL_TABLES:
        yield from _iterate_column_pairs(f"final_model.{name}", python_model[name], r_model[name])


def _iterate_nested_pairs(python_nested: Any, r_nested: dict[str, Any]) -> Iterator[_ValuePair]:
    for name, sort_column in _NESTED_TABLES.items():
        yield from _iterate_column_pairs(f"nested.{name}", python_nested[name], r_nested[name], sort_column)
    yield _ValuePair(
        "nested.errors.split_id", python_nested["errors"]["split_id"], r_nested["errors"].get("split_id", [])
    )
    yield _ValuePair("nested.searches", list(python_nested["searches"]), list(r_nested["searches"]))
    for split_id in r_nested["searches"]:
        if split_id in python_nested["searches"]:
            for pair in _iterate_search_pairs(python_nested, r_nested, split_id):
                yield pair._replace(split_id=split_id)


def _iterate_search_pairs(
    python_nested: Any, r_nested: dict[str, Any], split_id: str
) -> Iterator[_ValuePair]:
    yield from _iterate_column_pairs(
        "nested.candidate_tables",
        python_nested["candidate_tables"][split_id],
        r_nested["candidate_tables"][split_id],
    )
    python_search = python_nested["searches"][split_id]
    r_search = r_nested["searches"][split_id]
    yield from _iterate_column_pairs(
        "nested.searches.results", python_search["results"], r_search["results"], "combination_id"
    )
    yield _ValuePair(
        "nested.searches.near_best",
        np.sort(python_search["near_best"]["combination_id"]),
        np.sort(r_search["near_best"]["combination_id"]),
    )
    yield _ValuePair("nested.searches.best_panel", python_search["best_panel"], r_search["best_panel"])


def _iterate_column_pairs(
    field: str, python_table: pd.DataFrame, r_table: pd.DataFrame, sort_column: str | None = None
) -> Iterator[_ValuePair]:
    if sort_column:
        python_table = python_table.sort_values(sort_column)
        r_table = r_table.sort_values(sort_column)
    for column, r_values in r_table.items():
        yield _ValuePair(f"{field}.{column}", python_table.get(column, _MISSING_COLUMN), r_values)


def _compare_values(python_values: Any, r_values: Any) -> Difference:
    if python_values is _MISSING_COLUMN:
        return Difference(np.nan, "Python has no such column")
    actual = np.atleast_1d(np.asarray(python_values))
    expected = np.atleast_1d(np.asarray(r_values))
    if len(actual) != len(expected):
        return Difference(np.nan, f"Python has {len(actual)} values, R has {len(expected)}")
    if actual.dtype.kind in "biuf" and expected.dtype.kind in "biuf":
        actual_numbers = actual.astype(float)
        expected_numbers = expected.astype(float)
        is_equal = np.isclose(
            actual_numbers, expected_numbers, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True
        )
        is_finite = np.isfinite(actual_numbers) & np.isfinite(expected_numbers)
        max_difference = np.abs(actual_numbers[is_finite] - expected_numbers[is_finite]).max(initial=0)
    else:
        is_equal = (actual.astype(object) == expected.astype(object)) | (pd.isna(actual) & pd.isna(expected))
        max_difference = np.nan
    if is_equal.all():
        return Difference(max_difference, "")
    index = int(np.argmin(is_equal))
    detail = f"value {index + 1} is {actual.tolist()[index]!r}, R has {expected.tolist()[index]!r}"
    return Difference(max_difference, detail)
