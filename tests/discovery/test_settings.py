from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.config.fields import SettingsGroup, declare_setting
from detectpanel_py.discovery.settings import resolve_settings

INVALID_VALUES = {
    "outcome": ["grup", None, ["group"], "site"],
    "positive": ["tumour", 1],
    "sample_id": ["id", 3],
    "exclude_regex": ["(", "[[:digit:]]", ".", ["a"]],
    "panel_size": [0, 2.5, "3", 6, [], None, np.nan, True],
    "candidate_n": [2, np.inf],
    "transform_method": ["log", None],
    "prior_count": [0, -1, np.inf],
    "detection_threshold": [np.nan, "10"],
    "detectability_weights": [(0.5, 0.5), (1, 1, 1), {"a": 1}, 1],
    "min_detection": [80],
    "min_auc": [80, None],
    "allow_fallback": ["no"],
    "outer_v": [1],
    "outer_repeats": [0, 10**9],
    "near_best_tolerance": [-1],
    "seed": [None, 1.5, 2**40],
    "preset": ["rna", ["log"]],
    "groups": [True, "family", ["site"]],
    "strategy": ["best"],
    "force": ["absent", ["G0", "G1", "G2", "G3"]],
    "covariates": ["group", "weight"],
    "reference_features": ["absent", 0, 31],
    "threshold_method": ["sensitivity", "roc"],
    "threshold_target": [0.9, 90],
    "n_jobs": [0],
    "panelsize": [3],
}
INVALID_ARGUMENTS = [(name, value) for name, values in INVALID_VALUES.items() for value in values]


@dataclass(frozen=True)
class RankSettings(SettingsGroup):
    order: Literal["first", "last"] = declare_setting("first", "Which candidates to take.")


class RankStrategy(dp.Strategy):
    settings_class = RankSettings

    def choose(self, training, size):
        return training.features[:size]


@pytest.mark.parametrize(("name", "value"), INVALID_ARGUMENTS)
def test_discover_panel_rejects_an_invalid_setting(make_counts, quick_discovery, name, value):
    with pytest.raises(dp.InputError):
        quick_discovery(*make_counts(6), **{name: value})


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, 20),
        ({"strategy": "accurate"}, -np.inf),
        ({"preset": "log"}, -np.inf),
        ({"preset": "log", "min_median": 20}, 20),
    ],
)
def test_resolve_settings_prefers_arguments_to_presets_and_defaults(arguments, expected):
    assert resolve_settings(**arguments).assay.min_median == expected


def test_resolve_settings_uses_base_values_only_without_a_preset():
    assert resolve_settings({"min_mean": 7}).assay.min_mean == 7
    assert resolve_settings({"min_mean": 7}, preset="counts").assay.min_mean == 100


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ({}, "l1_ratio"),
        ({}, "risk_groups"),
        ({"time": "months"}, "threshold_method"),
        ({"reference_features": "panel"}, "prior_count"),
        ({"strategy": "lasso", "panel_size": 2}, "selection_frequency"),
    ],
)
def test_resolve_settings_records_an_unused_setting_as_none(arguments, name):
    values = resolve_settings(**arguments).to_dict()
    assert values[name] is None
    assert resolve_settings(**values).to_dict() == values


def test_resolve_settings_validates_the_settings_of_a_custom_strategy():
    settings = resolve_settings(strategy=RankStrategy(), order="last")
    assert settings.get_group(RankSettings) == RankSettings(order="last")
    assert settings.to_dict()["order"] == "last"
    with pytest.raises(dp.InputError, match="Use one of 'first', 'last'"):
        resolve_settings(strategy=RankStrategy(), order="random")
    with pytest.raises(dp.InputError, match="no such setting: 'order'"):
        resolve_settings(order="last")
