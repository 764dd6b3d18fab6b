"""`to_r` and `from_r`."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.errors import InputError


@pytest.fixture
def converters(evaluate_r):
    """The two functions, which can be imported only if R is installed."""
    from detectpanel_py.bridge.from_r import from_r
    from detectpanel_py.bridge.to_r import to_r

    return SimpleNamespace(to_r=to_r, from_r=from_r)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (None, "NULL"),
        (3, "3L"),
        (2**40, "2^40"),
        (np.float64("nan"), "NA_real_"),
        (True, "TRUE"),
        ("miR-β", "'miR-\\u03b2'"),
        ([], "character()"),
        (["NA", None, ""], "c('NA', NA, '')"),
        ([True, None], "c(TRUE, NA)"),
        ((1, None), "c(1L, NA)"),
        ([1, 2.5, -np.inf], "c(1, 2.5, -Inf)"),
        (np.array([], dtype=float), "numeric()"),
        (np.arange(6).reshape(2, 3), "matrix(0:5, 2, byrow = TRUE)"),
        (pd.Series([0.5, 1.0], ["a", "b"]), "c(a = 0.5, b = 1)"),
        (pd.Categorical(["x", None], ["y", "x"]), "factor(c('x', NA), c('y', 'x'))"),
        (pd.Categorical([True], [False, True]), "factor(TRUE, c(FALSE, TRUE))"),
        (pd.array([1, None], dtype="Int64"), "c(1L, NA)"),
        (pd.to_datetime(["2020-03-01", None]), "as.Date(c('2020-03-01', NA))"),
        (pd.Timestamp("2020-03-01 12:30"), "as.POSIXct('2020-03-01 12:30', tz = 'UTC')"),
        ({"a": None, "b": [("x", "y")]}, "list(a = NULL, b = list(c('x', 'y')))"),
        ({"positive": 1, "negative": False}, "list(positive = '1', negative = 'FALSE')"),
        (pd.DataFrame({"n": [1], "s": ["a"], "f": [False]}), "data.frame(n = 1L, s = 'a', f = FALSE)"),
        (pd.DataFrame({"x": [0.5]}, ["r"]), "data.frame(x = 0.5, row.names = 'r')"),
        (pd.DataFrame({"s": pd.Series([], dtype=object)}), "data.frame(s = character())"),
        ({"assay": pd.DataFrame({"s": [1]}, ["f"])}, "list(assay = matrix(1, dimnames = list('f', 's')))"),
    ],
)
def test_to_r_gives_native_r_value(evaluate_r, converters, value, expected):
    assert evaluate_r(f"identical(x, {expected})", x=converters.to_r(value))[0]


def test_from_r_keeps_column_types(evaluate_r, converters):
    table = converters.from_r(
        evaluate_r("""data.frame(
            group = factor(c('b', NA, 'a'), c('b', 'a')), flag = c(TRUE, NA, FALSE), n = c(1L, NA, 3L),
            text = c('NA', NA, iconv('\\u00e9', 'UTF-8', 'latin1')), day = as.Date('2020-02-28') + 0:2,
            age = scale(1:3), row.names = c('\\u03b1', 'b', '007'))""")
    )
    expected = {
        "group": pd.Categorical(["b", None, "a"], ["b", "a"]),
        "flag": [True, None, False],
        "n": [1, np.nan, 3],
        "text": ["NA", None, "é"],
        "day": pd.date_range("2020-02-28", periods=3).astype(table["day"].dtype),
        "age": [-1.0, 0, 1],
    }
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected, ["α", "b", "007"]))


def test_from_r_reads_na_level_as_missing(evaluate_r, converters):
    assert converters.from_r(evaluate_r("addNA(factor(c('a', NA)))")).isna().tolist() == [False, True]


def test_from_r_numbers_unnamed_rows_from_one(evaluate_r, converters):
    assert converters.from_r(evaluate_r("data.frame(x = 1:3)")).index.tolist() == [1, 2, 3]
    assert converters.from_r(evaluate_r("data.frame(x = 1:3)[c(3, 1), , drop = FALSE]")).index.tolist() == [
        "3",
        "1",
    ]


@pytest.mark.parametrize("values", ["c(1, 2, 3, 4, 5, 6)", "1:6 + 0L"])
def test_from_r_shares_matrix_read_only_and_keeps_it_alive(evaluate_r, converters, values):
    matrix = evaluate_r(f"matrix({values}, 2, dimnames = list(c('f', 'g'), c('a', 'b', 'c')))")
    table = converters.from_r(matrix)
    assert np.shares_memory(table.to_numpy(), np.asarray(matrix.memoryview()))
    assert not table.to_numpy().flags.writeable
    del matrix
    evaluate_r("gc(); invisible(lapply(1:1000, function(index) rep(9, 6)))")
    assert table.loc["g"].tolist() == [2, 4, 6]


def test_from_r_reads_missing_integer_as_nan(evaluate_r, converters):
    assert np.isnan(converters.from_r(evaluate_r("matrix(c(1L, NA), 1)")).iloc[0, 1])


@pytest.mark.parametrize("code", ["sum", "globalenv()", "list(1i)"])
def test_from_r_rejects_non_data_value(evaluate_r, converters, code):
    with pytest.raises(InputError, match="cannot be used"):
        converters.from_r(evaluate_r(code))


@pytest.fixture
def aligned_data():
    counts = pd.DataFrame(np.arange(8.0).reshape(2, 4), ["f", "g"], list("abcd"))
    return dp.validate_assay_data(counts, pd.DataFrame({"y": [True, False] * 2}, counts.columns), "y")


def test_from_r_restores_serialized_result(evaluate_r, converters, aligned_data):
    restored = converters.from_r(
        evaluate_r("unserialize(serialize(x, NULL))", x=converters.to_r(aligned_data))
    )
    assert restored.positive is True
    assert restored.outcome_name == "y"
    np.testing.assert_array_equal(restored.outcome, aligned_data.outcome, strict=True)
    for name in ("assay", "metadata", "dropped_samples"):
        pd.testing.assert_frame_equal(
            restored[name], aligned_data[name], check_index_type=False, check_dtype=False
        )


def test_from_r_rejects_result_with_missing_element(evaluate_r, converters, aligned_data):
    with pytest.raises(InputError, match="lost or changed"):
        converters.from_r(evaluate_r("x$outcome <- NULL; x", x=converters.to_r(aligned_data)))


@pytest.mark.parametrize("class_path", [["pathlib", "Path"], ["detectpanel_py.errors", "warn"]])
def test_from_r_rejects_layout_that_names_other_class(evaluate_r, converters, class_path):
    layout = converters.to_r(json.dumps({"is": "parts", "class": class_path, "parts": []}))
    with pytest.raises(InputError, match="not a result class"):
        converters.from_r(evaluate_r("structure(list(a = 1), python_layout = layout)", layout=layout))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("r_type", ["double", "integer", "logical"])
def test_from_r_finds_single_missing_value_at_any_index(run_in_r, r_type):
    code = f"vectors <- lapply(1:70, function(index) replace(as.{r_type}(rep(1, 70)), index, NA))"
    vectors = run_in_r(code, "vectors")["vectors"]
    if r_type == "double":  # Arithmetic on a signalling NaN would warn.
        vectors = [vector + 0 for vector in vectors]
    assert np.array_equal([pd.isna(vector) for vector in vectors], np.eye(70, dtype=bool))
