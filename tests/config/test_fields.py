from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import pytest

from detectpanel_py.config.fields import SettingsGroup, declare_setting, list_settings
from detectpanel_py.config.groups import AssaySettings
from detectpanel_py.discovery.setting_catalog import collect_settings
from detectpanel_py.errors import InputError


@dataclass(frozen=True)
class ExampleSettings(SettingsGroup):
    depth: int = declare_setting(2, "A count.")
    mode: Literal["fast", "exact"] | None = declare_setting(None, "A choice.")


def test_list_settings_infers_validators_from_postponed_annotations():
    settings = list_settings(ExampleSettings)
    assert settings["mode"].validator("mode", "fast") == "fast"
    with pytest.raises(InputError, match="Use an integer"):
        settings["depth"].validator("depth", 2.5)


def test_list_settings_requires_a_validator_for_other_types():
    @dataclass(frozen=True)
    class Unvalidated(SettingsGroup):
        limits: tuple[float, float] = declare_setting((0, 1), "A range.")

    with pytest.raises(TypeError, match="needs a validator"):
        list_settings(Unvalidated)


def test_list_settings_requires_declare_setting():
    @dataclass(frozen=True)
    class Undeclared(SettingsGroup):
        depth: int = 2

    with pytest.raises(TypeError, match=r"Undeclared\.depth must be declared"):
        list_settings(Undeclared)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("prior_count", "float | Mapping[str, float]"),
        ("exclude", "Names | Mapping[str, Names]"),
        ("groups", "Groups | None"),
        ("grey_zone", "Targets | None"),
        ("horizons", "Times | None"),
        ("marker_names", "MarkerNames | None"),
        ("class_weight", "Literal['balanced'] | None"),
        ("strategy", "Literal['original', 'accurate', 'lasso'] | OwnStrategy"),
    ],
)
def test_format_type_names_the_public_type(name, expected):
    assert collect_settings()[name].format_type() == expected


def test_from_dict_takes_its_own_fields_and_converts_lists():
    assay = AssaySettings.from_dict({"exclude": ["G1"], "seed": 1})
    assert assay == AssaySettings(exclude=("G1",))
