"""The catalogue of all settings: the shared groups', and those that steps and strategies declare."""

import math
from dataclasses import replace
from typing import Any, Literal

from ..config.fields import Setting, SettingsGroup, list_settings
from ..config.settings import SHARED_GROUPS
from ..messages import InterfaceText, Message, join_messages
from ..preprocessing import pipeline
from ..selection.strategies import STRATEGIES
from ..selection.strategies.custom import resolve_strategy
from ..types import OwnStrategy

#: The settings of R's detectPanel, in R's order. They can be passed by position.
R_SETTING_NAMES = (
    "sample_id",
    "exclude",
    "exclude_regex",
    "panel_size",
    "candidate_n",
    "transform_method",
    "prior_count",
    "detection_threshold",
    "detectability_weights",
    "preselection_weights",
    "min_mean",
    "min_median",
    "min_detection",
    "min_group_detection",
    "min_auc",
    "allow_fallback",
    "outer_v",
    "outer_repeats",
    "inner_v",
    "inner_repeats",
    "near_best_tolerance",
    "seed",
    "max_combinations",
)
# These follow in the order in which they were released, because the R wrappers also take them by position.
# Every other setting comes after them, in declaration order.
_RELEASED_KEYWORD_NAMES = (
    "markers",
    "clinical",
    "marker_names",
    "layer",
    "preset",
    "groups",
    "strategy",
    "features",
    "batch",
    "force",
    "threshold_method",
    "threshold_target",
    "threshold_confidence",
    "grey_zone",
    "prevalence",
    "n_jobs",
    "progress",
    "reference_features",
    "covariates",
    "missing_is_low",
    "clip",
)


def _describe_strategy_setting() -> Setting:
    """Return the `strategy` setting, whose choices are known only once the strategies are registered."""
    strategy_names: Any = Literal[tuple(STRATEGIES)]
    return Setting(
        name="strategy",
        accepted_type=strategy_names | OwnStrategy,
        default="original",
        validator=resolve_strategy,
        description=Message(
            f"How panels are chosen: {', '.join(STRATEGIES)}",
            InterfaceText(python=", or a strategy of your own.", r=".", cli="."),
        ),
    )


def list_step_groups() -> list[type[SettingsGroup]]:
    """Return the settings groups that preprocessing steps declare."""
    return [step.settings_class for step in pipeline.STEP_CLASSES if step.settings_class is not None]


def collect_shared_settings() -> dict[str, Setting]:
    """Return the settings that do not belong to one strategy, by name."""
    settings = {"strategy": _describe_strategy_setting()}
    for group_class in (*SHARED_GROUPS.values(), *list_step_groups()):
        settings |= list_settings(group_class)
    return settings


def collect_settings() -> dict[str, Setting]:
    """Return the shared settings and those of every registered strategy, by name, in signature order."""
    settings = collect_shared_settings()
    for strategy in STRATEGIES.values():
        settings |= list_settings(strategy.settings_class)
    return {name: settings[name] for name in (*R_SETTING_NAMES, *_RELEASED_KEYWORD_NAMES)} | settings


def _describe_default(default: Any) -> str:
    return "no limit" if default is None or default == -math.inf else str(default)


def _add_strategy_notes(setting: Setting) -> Setting:
    """Return the setting with notes on the strategies that declare it or change its default."""
    sentences = [setting.description]
    declaring_names = [
        name
        for name, strategy in STRATEGIES.items()
        if setting.name in list_settings(strategy.settings_class)
    ]
    if declaring_names:
        sentences.append(f"It applies only to the strategy {' or '.join(declaring_names)}.")
    strategies_by_default: dict[str, list[str]] = {}
    for name, strategy in STRATEGIES.items():
        if setting.name in strategy.defaults:
            strategies_by_default.setdefault(_describe_default(strategy.defaults[setting.name]), []).append(
                name
            )
    for default, names in strategies_by_default.items():
        sentences.append(f"With the strategy {' or '.join(names)}, the default is {default}.")
    return replace(setting, description=join_messages(" ", sentences))


def collect_documented_settings() -> dict[str, Setting]:
    """Return `collect_settings()` with the complete help texts."""
    return {name: _add_strategy_notes(setting) for name, setting in collect_settings().items()}
