"""Merging of an earlier run's settings with new arguments, as `--settings-from` does.

A stored run lists every value, including those that only its preset or strategy supplied. A plain merge
would let these defeat a new preset, and a new strategy would reject the settings of the old one.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from .._utils.formatting import format_names
from ..config.fields import list_settings
from ..config.groups import AssaySettings, OutcomeSettings
from ..config.per_assay import list_assay_names, select_assay_arguments
from ..config.presets import get_preset_values
from ..errors import InputError
from ..messages import Argument, Message
from ..metrics.thresholds import TARGET_METHODS
from ..outcomes import select_outcome_type
from ..selection.strategies import STRATEGIES
from ..selection.strategy import Strategy
from .setting_catalog import collect_settings
from .settings import collect_applicable_settings, list_unused_names, merge_settings, select_strategy


def _remove_names(arguments: Mapping[str, Any], names: list[str]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name not in names}


def _list_default_names(stored: Mapping[str, Any]) -> list[str]:
    """Return the stored settings whose values follow from the stored preset and strategy."""
    strategy = STRATEGIES.get(stored.get("strategy", ""), Strategy)
    defaults = {name: setting.default for name, setting in collect_settings().items()}
    defaults |= strategy.defaults | get_preset_values(stored.get("preset"))
    if stored.get("transform_method") == "ct":
        defaults["missing_is_low"] = True
    defaults = {name: list(value) if isinstance(value, tuple) else value for name, value in defaults.items()}
    return [name for name, value in stored.items() if name in defaults and value == defaults[name]]


def _list_superseded_names(stored: Mapping[str, Any], overrides: Mapping[str, Any]) -> list[str]:
    """Return the stored arguments that depend on one that `overrides` changes."""
    changed_names = {name for name, value in overrides.items() if value != stored.get(name)}
    names = []
    if "outcome" in changed_names:
        names += ["positive", *list_settings(OutcomeSettings)]
    if "classes" in changed_names:
        names.append("positive")
    if "preset" in changed_names:
        names += get_preset_values(overrides["preset"])
    if "threshold_method" in changed_names and overrides["threshold_method"] not in TARGET_METHODS:
        names.append("threshold_target")
        if "grey_zone" not in {**stored, **overrides}:
            names.append("threshold_confidence")
    return names


def _list_ineffective_names(arguments: Mapping[str, Any]) -> list[str]:
    """Return the settings that a run with these arguments does not use."""
    strategy = select_strategy(arguments)
    applicable = collect_applicable_settings(strategy, select_outcome_type(dict(arguments)))
    inapplicable_names = [name for name in collect_settings() if name not in applicable]
    return inapplicable_names + list_unused_names(merge_settings(strategy, arguments), strategy)


def _merge_arguments(stored: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return `override_settings` for arguments that have one value each."""
    kept = _remove_names(stored, _list_default_names(stored) + _list_superseded_names(stored, overrides))
    kept = _remove_names(kept, _list_ineffective_names({**kept, **overrides}))
    return {**kept, **overrides}


def _merge_assay_arguments(
    stored: Mapping[str, Any], overrides: Mapping[str, Any], assay_names: Sequence[str]
) -> dict[str, Any]:
    """Return `override_settings` for several assays: the shared settings once, and then each assay's."""
    per_assay_names = list(list_settings(AssaySettings))
    # The shared settings of several assays follow the preset "log"; see `merge_settings`.
    shared_preset = "log" if list_assay_names(stored) else stored.get("preset")
    shared = _merge_arguments(
        _remove_names(stored, per_assay_names) | {"preset": shared_preset},
        _remove_names(overrides, per_assay_names),
    )
    arguments = _remove_names(shared, per_assay_names)
    for assay_name in assay_names:
        merged = _merge_arguments(
            select_assay_arguments(stored, assay_name), select_assay_arguments(overrides, assay_name)
        )
        for name in merged.keys() & per_assay_names:
            arguments.setdefault(name, {})[assay_name] = merged[name]
    return arguments


def override_settings(
    stored: Mapping[str, Any], overrides: Mapping[str, Any], assay_names: Sequence[str] = ()
) -> dict[str, Any]:
    """Return the arguments of the stored run, as if it had been called with `overrides` too.

    Args:
        stored: The result of `load_settings`.
        overrides: New arguments. All are kept, whether they are settings or not.
        assay_names: The assays of the new run, if it has several. The settings of any other are dropped.

    Raises:
        InputError: If the stored run had several assays, and the new one has one unnamed matrix.
    """
    default_strategy = select_strategy(_remove_names(stored, ["strategy"])).name
    if stored.get("strategy", default_strategy) != default_strategy:
        overrides = {"strategy": stored["strategy"], **overrides}
    if assay_names:
        return _merge_assay_arguments(stored, overrides, assay_names)
    if list_assay_names(stored):
        raise InputError(
            f"The exported run has settings for the assays {format_names(list_assay_names(stored))}, but "
            "there is one unnamed matrix.",
            Message("Give each matrix, even a single one, as ", Argument("assay", "NAME=FILE"), "."),
        )
    return _merge_arguments(stored, overrides)
