"""Resolution of a call's keyword arguments into validated `Settings`."""

import math
import re
from collections.abc import Collection, Mapping
from typing import Any

from .._utils.formatting import format_unknown_names
from ..config.fields import Setting, list_settings
from ..config.groups import AssaySettings, OutcomeSettings, ThresholdSettings
from ..config.per_assay import list_assay_names, select_assay_arguments
from ..config.presets import get_preset_values
from ..config.settings import Settings, build_settings
from ..config.validators import PANEL_REFERENCE
from ..data.assay_names import get_assay_name, label_assay_messages, qualify_feature, select_assay_features
from ..errors import InputError
from ..messages import Argument, Message
from ..metrics.thresholds import TARGET_METHODS
from ..outcomes import select_outcome_type
from ..outcomes.outcome import Outcome
from ..selection.strategies import STRATEGIES
from ..selection.strategies.custom import resolve_strategy
from ..selection.strategy import Strategy
from .setting_catalog import (
    collect_settings,
    collect_shared_settings,
    list_step_groups,
)

# A self-normalising panel is a ratio of its markers, to which nothing is added and which is not clipped.
_UNUSED_IF_SELF_NORMALISING = ("clip", "prior_count")
_ABUNDANCE_LIMITS = ("detection_threshold", "min_mean", "min_median")
_SIZE_FACTOR_PATTERN = "(size|norm).*factor|tmm"


def _choose_default_strategy(arguments: Mapping[str, Any]) -> str:
    """Return the name of the first registered strategy that supports the outcome and the normalisation."""
    references = arguments.get("reference_features")
    is_self_normalising = isinstance(references, str) and references == PANEL_REFERENCE
    outcome_type = select_outcome_type(dict(arguments))
    # R's detectPanel has no method for several assays or studies, so there is no result to agree with.
    is_beyond_r = bool(list_assay_names(arguments) or arguments.get("study"))
    return next(
        name
        for name, strategy in STRATEGIES.items()
        if strategy.suits(outcome_type)
        and (strategy.normalises_panel or not is_self_normalising)
        and not (is_beyond_r and name == "original")
    )


def select_strategy(arguments: Mapping[str, Any]) -> Strategy:
    """Return the strategy that `arguments` name, or else the default for them."""
    if "strategy" in arguments:
        return resolve_strategy("strategy", arguments["strategy"])
    return STRATEGIES[_choose_default_strategy(arguments)]


def _list_unsupported_names(outcome_type: type[Outcome]) -> list[str]:
    """Return the settings that have no meaning for this type of outcome."""
    other_outcome_names = sorted(list_settings(OutcomeSettings).keys() - set(outcome_type.setting_names))
    return [*other_outcome_names, *outcome_type.unsupported_settings]


def collect_applicable_settings(strategy: Strategy, outcome_type: type[Outcome]) -> dict[str, Setting]:
    """Return the settings that exist for this strategy and type of outcome, by name."""
    settings = collect_shared_settings() | dict(list_settings(strategy.settings_class))
    unsupported_names = _list_unsupported_names(outcome_type)
    return {name: setting for name, setting in settings.items() if name not in unsupported_names}


def list_unused_names(settings: Settings, strategy: Strategy) -> list[str]:
    """Return the applicable settings that have no effect, given the values of the others."""
    unused_names = list(strategy.unused(settings))
    if settings.assay.self_normalising:
        unused_names += _UNUSED_IF_SELF_NORMALISING
    return unused_names


def _reject_unknown_names(arguments: Mapping[str, Any], known_names: Collection[str]) -> None:
    unknown_names = [name for name in arguments if name not in known_names]
    if not unknown_names:
        return
    if any(re.search(_SIZE_FACTOR_PATTERN, name, re.IGNORECASE) for name in unknown_names):
        raise InputError(
            "Size factors and TMM factors are computed from a whole cohort, held-out samples included, "
            "so one new patient has none, and a locked model cannot use them.",
            Message(
                "Give the raw counts, with ",
                Argument("reference_features", "auto"),
                " or ",
                Argument("reference_features", PANEL_REFERENCE),
                ": both correct for composition within each sample.",
            ),
        )
    raise InputError(f"There is no such setting: {format_unknown_names(unknown_names, known_names)}.")


def _check_outcome_support(
    outcome_type: type[Outcome], strategy: Strategy, arguments: Mapping[str, Any]
) -> None:
    if not strategy.suits(outcome_type):
        default_strategy = Argument("strategy", _choose_default_strategy(arguments))
        raise InputError(
            f"The strategy {strategy.name!r} has no method for {outcome_type.title}.",
            Message("Leave ", Argument("strategy"), " out, or use ", default_strategy, "."),
        )
    unsupported_names = _list_unsupported_names(outcome_type)
    outcome_type.reject_arguments(**{name: arguments.get(name) for name in unsupported_names})


def _list_always_used_names() -> set[str]:
    """Return the shared settings that have an effect whenever they are applicable."""
    names = collect_shared_settings().keys() - list_settings(OutcomeSettings).keys()
    return names - set(_UNUSED_IF_SELF_NORMALISING)


def merge_settings(
    strategy: Strategy, arguments: Mapping[str, Any], base_values: Mapping[str, Any] | None = None
) -> Settings:
    """Merge `arguments` with the defaults, and validate each value on its own.

    The precedence is: `arguments`, the preset (or without one `base_values`), the strategy's defaults, the
    declared defaults. Arguments that are not applicable are ignored.
    """
    if list_assay_names(arguments):
        return _merge_assay_settings(strategy, arguments, base_values)
    applicable = collect_applicable_settings(strategy, select_outcome_type(dict(arguments)))
    defaults = {name: setting.default for name, setting in applicable.items()} | strategy.defaults
    preset_values = get_preset_values(arguments.get("preset")) or base_values or {}
    # A result's `settings` hold None for what its run did not use, and they are valid arguments. Only for a
    # setting that every run uses does None reach the validator.
    always_used = _list_always_used_names()
    explicit = {name: value for name, value in arguments.items() if value is not None or name in always_used}
    merged = {**defaults, **preset_values, **explicit, "strategy": strategy}

    values: dict[str, Any] = dict.fromkeys([*collect_settings(), *list_settings(strategy.settings_class)])
    for name, setting in applicable.items():
        if merged[name] is not None or defaults[name] is not None:
            values[name] = setting.validator(name, merged[name])
    if values["transform_method"] == "ct":
        values["missing_is_low"] = True
    strategy_groups = [] if strategy.settings_class is None else [strategy.settings_class]
    return build_settings(values, [*list_step_groups(), *strategy_groups])


def _qualify_features(value: Any, assay_name: str, assay_names: Collection[str]) -> Any:
    """Return the ids among a setting's names that concern one assay, as `assay:feature`."""
    if not isinstance(value, tuple):
        return value
    qualified = [
        name if get_assay_name(name) in assay_names else qualify_feature(assay_name, name) for name in value
    ]
    return tuple(select_assay_features(qualified, assay_name))


def _merge_assay_settings(
    strategy: Strategy, arguments: Mapping[str, Any], base_values: Mapping[str, Any] | None
) -> Settings:
    """Run `merge_settings` for each of several assays, and join the results."""
    assay_names = list_assay_names(arguments)
    values: dict[str, dict[str, Any]] = {name: {} for name in list_settings(AssaySettings)}
    for assay_name in assay_names:
        with label_assay_messages(assay_name):
            settings = merge_settings(strategy, select_assay_arguments(arguments, assay_name), base_values)
            _check_assay_settings(settings.assay)
        for name, value_by_assay in values.items():
            value_by_assay[assay_name] = _qualify_features(settings.get_value(name), assay_name, assay_names)
    # A preset also changes settings that the assays share. One without abundance filters suits every assay.
    shared_arguments = {name: value for name, value in arguments.items() if name not in values}
    return merge_settings(strategy, shared_arguments | {"preset": "log"}).replace(**values)


def _clear_unused_settings(settings: Settings, strategy: Strategy, arguments: Mapping[str, Any]) -> Settings:
    """Return the settings with None for each that has no effect. Raise if the caller passed such a one."""
    applicable = collect_applicable_settings(strategy, select_outcome_type(dict(arguments)))
    unused_names = list_unused_names(settings, strategy)
    for name, value in arguments.items():
        if value is not None and (name not in applicable or name in unused_names):
            raise InputError(
                Message(
                    Argument(name), f" has no effect on the strategy {strategy.name!r} with these settings."
                ),
                "Leave it out.",
            )
    return settings.replace(**dict.fromkeys(unused_names)) if unused_names else settings


def _check_threshold_settings(threshold: ThresholdSettings) -> None:
    method = threshold.threshold_method
    needs_target = method in TARGET_METHODS
    if needs_target and threshold.threshold_target is None:
        raise InputError(
            Message(
                Argument("threshold_method", method),
                " needs a ",
                Argument("threshold_target"),
                ", such as 0.9.",
            )
        )
    if threshold.threshold_target is not None and not needs_target and method != "fixed":
        raise InputError(
            Message(
                Argument("threshold_target"),
                " needs ",
                Argument("threshold_method"),
                " 'sensitivity', 'specificity' or 'fixed'.",
            )
        )
    if threshold.threshold_confidence is not None and not needs_target and threshold.grey_zone is None:
        raise InputError(
            Message(Argument("threshold_confidence"), " needs a target."),
            Message(
                "Give ",
                Argument("threshold_method", "sensitivity"),
                ", ",
                Argument("threshold_method", "specificity"),
                " or ",
                Argument("grey_zone"),
                ".",
            ),
        )


def _check_assay_settings(assay: AssaySettings) -> None:
    has_abundance_limit = max(assay.detection_threshold, assay.min_mean, assay.min_median) > 0
    if assay.transform_method == "ct" and has_abundance_limit:
        raise InputError(
            "A high Ct is a low abundance, so a minimum Ct is not a valid filter.",
            Message(
                "Use ",
                Argument("preset", "ct"),
                ", and leave out ",
                Argument("detection_threshold"),
                ", ",
                Argument("min_mean"),
                " and ",
                Argument("min_median"),
                ".",
            ),
        )


def _check_self_normalisation(settings: Settings, strategy: Strategy) -> None:
    if not strategy.normalises_panel:
        supporting_strategy = _choose_default_strategy({"reference_features": PANEL_REFERENCE})
        raise InputError(
            f"The strategy {strategy.name!r} cannot choose a panel that normalises itself.",
            Message("Use ", Argument("strategy", supporting_strategy), "."),
        )
    if settings.model.panel_size is not None and settings.model.min_size < 2:
        raise InputError(
            "One marker cannot normalise itself.",
            Message("Give a ", Argument("panel_size"), " of 2 or more."),
        )


def _check_consistency(settings: Settings, strategy: Strategy) -> None:
    """Raise an `InputError` if settings that are valid on their own contradict each other."""
    model = settings.model
    if model.panel_size is not None and len(model.force) > model.min_size:
        raise InputError(
            Message(
                Argument("force"),
                f" names {len(model.force)} markers, which is more than the panel can hold.",
            ),
            Message("Raise ", Argument("panel_size"), f" to at least {len(model.force)}."),
        )
    _check_threshold_settings(settings.threshold)
    _check_assay_settings(settings.assay)
    if settings.assay.self_normalising:
        _check_self_normalisation(settings, strategy)
    strategy.check(settings)


def resolve_settings(base_values: Mapping[str, Any] | None = None, /, **arguments: Any) -> Settings:
    """Return the validated settings for a call's keyword arguments.

    Args:
        base_values: Values that take the role of a preset if the call names none.
        **arguments: The settings that the caller passed, by name. See `merge_settings` for the precedence.

    Raises:
        InputError: If an argument is unknown, is invalid, has no effect, or contradicts another.
    """
    strategy = select_strategy(arguments)
    _reject_unknown_names(arguments, [*collect_settings(), *list_settings(strategy.settings_class)])
    _check_outcome_support(select_outcome_type(arguments), strategy, arguments)
    settings = merge_settings(strategy, arguments, base_values)
    settings = _clear_unused_settings(settings, strategy, arguments)
    _check_consistency(settings, strategy)
    return settings


def resolve_unfiltered_settings(**arguments: Any) -> Settings:
    """Return settings without abundance filters, for work without a screen, such as a fixed panel."""
    return resolve_settings(**dict.fromkeys(_ABUNDANCE_LIMITS, -math.inf) | arguments)
