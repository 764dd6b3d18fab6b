import anndata
import numpy as np
import pandas as pd
import pytest

from detectpanel_py import InputError, collapse_probes


def build_expression(scale_by_probe):
    """Return probes x 3 samples. A probe's value in sample "a" is its scale, which orders the variances."""
    values = np.outer(list(scale_by_probe.values()), [1.0, 2, 3])
    return pd.DataFrame(values, index=list(scale_by_probe), columns=["a", "b", "c"])


def get_selected_scales(expression, feature_map):
    return collapse_probes(expression, feature_map)["a"].to_dict()


def test_collapse_probes_selects_highest_variance():
    expression = build_expression({"p1": 1, "p2": 5, "p3": 2, "p4": 3})
    expression.loc["p1"] += 100
    expression.loc["p2", "c"] = np.nan
    feature_map = {"p1": "ESR1", "p2": " esr1", "p3": "Esr1", "p4": "PGR"}
    assert get_selected_scales(expression, feature_map) == {"ESR1": 5, "PGR": 3}


@pytest.mark.parametrize("missing_symbol", ["", " ", "---", "NA", None, np.nan, pd.NA])
def test_collapse_probes_drops_probes_without_symbol(missing_symbol):
    expression = build_expression({"p1": 1, "p2": 2, "unmapped": 3})
    feature_map = pd.Series({"p1": "A", "p2": missing_symbol, "other": "B"})
    assert get_selected_scales(expression, feature_map) == {"A": 1}


def test_collapse_probes_prefers_unambiguous_probes():
    expression = build_expression({"p1": 9, "p2": 2, "p3": 4, "p4": 3})
    feature_map = {"p1": "A /// B", "p2": "A", "p3": "C /// C", "p4": "C"}
    assert get_selected_scales(expression, feature_map) == {"A": 2, "B": 9, "C": 4}


def test_collapse_probes_ignores_versions_only_on_ensembl_ids():
    expression = build_expression({"ENSG00000091831.24": 1, "ENSG00000082175": 2, "AC004.1": 3, "AC004.2": 4})
    feature_map = {"ENSG00000091831": "ESR1", "ensg00000082175.15": "PGR", "AC004.1": "X.1", "AC004.2": "X.2"}
    assert get_selected_scales(expression, feature_map) == {"ESR1": 1, "PGR": 2, "X.1": 3, "X.2": 4}


def test_collapse_probes_accepts_table_with_numeric_ids():
    expression = build_expression({"2099": 1, "5241": 2})
    table = pd.DataFrame({"entrez": [2099.0, 5241.0], "name": ["x", "y"], "Gene Symbol": ["ESR1", "PGR"]})
    assert get_selected_scales(expression, table) == {"ESR1": 1, "PGR": 2}
    assert get_selected_scales(anndata.AnnData(expression.T), table) == {"ESR1": 1, "PGR": 2}


@pytest.mark.parametrize(
    ("feature_map", "message"),
    [
        ({"ESR1": "p1"}, "none of the feature ids"),
        ({}, "none of the feature ids"),
        ({"p1": ""}, "empty symbol"),
        (["ESR1"], "Series or dict"),
        (pd.DataFrame({"id": ["p1"], "x": ["A"], "y": ["B"]}), "heading with the word 'symbol'"),
    ],
)
def test_collapse_probes_rejects_invalid_map(feature_map, message):
    with pytest.raises(InputError, match=message):
        collapse_probes(build_expression({"p1": 1}), feature_map)
