import inspect
import pickle
from dataclasses import FrozenInstanceError

import pytest

import detectpanel_py as dp
from detectpanel_py.discovery.settings import resolve_settings


@pytest.fixture(scope="module")
def settings():
    return resolve_settings(strategy="lasso", preset="log", panel_size=[2, 4], l1_ratio=0.5)


def test_settings_are_readable_without_their_group(settings):
    assert settings.panel_size == (2, 4)
    assert settings.l1_ratio == 0.5
    assert settings.near_best_tolerance is None
    assert not hasattr(settings, "no_such_setting")


def test_settings_are_frozen(settings):
    with pytest.raises(FrozenInstanceError):
        settings.seed = 1
    with pytest.raises(FrozenInstanceError):
        settings.assay.min_mean = 1


def test_settings_survive_pickling(settings):
    assert pickle.loads(pickle.dumps(settings)).to_dict() == settings.to_dict()


def test_replace_changes_only_the_named_settings(settings):
    changes = {"seed": 1, "l1_ratio": 0.2}
    assert settings.replace(**changes).to_dict() == settings.to_dict() | changes


def test_replace_rejects_an_unknown_name(settings):
    with pytest.raises(TypeError, match="sead"):
        settings.replace(sead=1)


def test_to_dict_follows_the_signature(settings):
    data_arguments = ("counts", "metadata", "outcome", "positive", "splits")
    expected = [
        name for name in inspect.signature(dp.discover_panel).parameters if name not in data_arguments
    ]
    assert list(settings.to_dict()) == expected
