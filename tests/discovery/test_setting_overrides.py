import pytest

from detectpanel_py.discovery.setting_overrides import override_settings
from detectpanel_py.discovery.settings import resolve_settings


def record_run(**arguments):
    """Return the settings of a run with these arguments, in the form of `load_settings`."""
    values = resolve_settings(**arguments).to_dict()
    return {name: value for name, value in values.items() if value is not None}


@pytest.mark.parametrize(
    ("original", "overrides"),
    [
        ({"preset": "ct", "seed": 7, "panel_size": [2, 3]}, {}),
        ({"strategy": "lasso", "min_auc": 0.8, "threshold_method": "youden"}, {}),
        ({"reference_features": "panel", "min_mean": 5}, {}),
        ({"time": "months", "risk_groups": 3}, {"seed": 1}),
        ({"seed": 7, "preset": "log"}, {"strategy": "accurate"}),
        ({"strategy": "accurate", "outer_v": 3}, {"strategy": "lasso"}),
        ({"preset": "ct", "seed": 7}, {"preset": "counts"}),
        ({"seed": 7}, {"reference_features": "panel"}),
        ({"threshold_method": "sensitivity", "threshold_target": 0.9}, {"threshold_method": "specificity"}),
        ({"groups": "patient"}, {"groups": False}),
    ],
)
def test_override_settings_equals_the_original_call_with_the_overrides(original, overrides):
    arguments = override_settings(record_run(**original), overrides)
    assert resolve_settings(**arguments) == resolve_settings(**original | overrides)


@pytest.mark.parametrize(
    ("dropped", "kept", "overrides"),
    [
        ({"near_best_tolerance": 0.1}, {}, {"strategy": "accurate"}),
        ({"selection_frequency": 0.5}, {"strategy": "lasso"}, {"panel_size": 2}),
        ({"transform_method": "log2"}, {}, {"preset": "log"}),
        ({"grey_zone": 0.9}, {}, {"classes": ["all"]}),
        (
            {"threshold_method": "sensitivity", "threshold_target": 0.9, "threshold_confidence": 0.8},
            {},
            {"threshold_method": "youden"},
        ),
    ],
)
def test_override_settings_drops_what_an_override_replaces(dropped, kept, overrides):
    arguments = override_settings(record_run(seed=7, **dropped, **kept), overrides)
    assert resolve_settings(**arguments) == resolve_settings(seed=7, **kept, **overrides)


def test_override_settings_drops_the_coding_of_another_outcome():
    stored = record_run(time="months") | {"outcome": "status", "positive": ["dead"]}
    assert override_settings(stored, {"outcome": "status"})["positive"] == ["dead"]
    assert override_settings(stored, {"outcome": "group"}) == {"outcome": "group", "strategy": "accurate"}


def test_override_settings_keeps_an_ineffective_override_for_the_error():
    assert override_settings(record_run(), {"l1_ratio": 0.5}) == {"l1_ratio": 0.5}
