"""`bind_arguments` converts R's vectors to the forms that a Python signature accepts."""

import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.bridge.arguments import bind_arguments


@pytest.mark.parametrize(
    ("function", "required_arguments", "name"),
    [
        (dp.discover_panel, [None], "marker_names"),
        (dp.validate_external, [None, None], "feature_map"),
        (dp.validate_external, [None, None], "model_feature_map"),
    ],
)
def test_bind_arguments_keeps_the_name_of_a_map_with_one_entry(function, required_arguments, name):
    bound = bind_arguments(function, required_arguments, {name: pd.Series({"1636_g_at": "ABL1"})})
    assert bound.arguments[name].to_dict() == {"1636_g_at": "ABL1"}


def test_bind_arguments_drops_the_name_of_a_scalar():
    bound = bind_arguments(dp.discover_panel, [None], {"outcome": pd.Series({"first": "group"})})
    assert bound.arguments["outcome"] == "group"
