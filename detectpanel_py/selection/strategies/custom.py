"""Adapters that turn a user's object into a `Strategy`, and the lookup of a strategy by name."""

from collections.abc import Iterable
from importlib.metadata import entry_points
from typing import Any, ClassVar

import numpy as np

from ..._utils.formatting import format_names
from ...config.settings import Settings
from ...errors import InputError
from ...messages import Argument, InterfaceText, Message, refer_to_type
from ...outcomes import Outcome
from ..choice_validation import get_candidate_indices
from ..strategy import Strategy, format_panel_sizes
from ..training import PanelChoice, Training
from . import STRATEGIES
from .accurate import AccurateStrategy

ENTRY_POINT_GROUP = "detectpanel_py.strategies"


class _ChooserAdapter(Strategy):
    """Wraps an object that has only `choose(training, size)`."""

    def __init__(self, chooser: Any) -> None:
        self.chooser = chooser

    @property
    def name(self) -> str:
        return type(self.chooser).__name__

    def choose(self, training: Training, size: int) -> Iterable[str] | PanelChoice:
        return self.chooser.choose(training, size)


class _SelectorAdapter(Strategy):
    """Wraps a scikit-learn selector, which sets the panel's size.

    With a smaller `panel_size` the selector is a prefilter, and "accurate" chooses among what it keeps.
    """

    defaults: ClassVar[dict[str, Any]] = Strategy.defaults | {"panel_size": None}

    def __init__(self, selector: Any) -> None:
        self.selector = selector

    @property
    def name(self) -> str:
        return " ".join(repr(self.selector).split())

    def suits(self, outcome_type: type[Outcome]) -> bool:
        return outcome_type.is_classification  # A selector would treat events as classes, and ignore times.

    def _seed_selector(self, seed: int) -> None:
        """Set every `random_state` parameter that the user left as None."""
        parameters = self.selector.get_params() if hasattr(self.selector, "get_params") else {}
        unseeded = [
            name for name, value in parameters.items() if name.endswith("random_state") and value is None
        ]
        if unseeded:
            self.selector.set_params(**dict.fromkeys(unseeded, seed % 2**32))

    def _fit_selector(self, training: Training) -> list[int]:
        """Fit the selector, and return the indices of the candidates that it keeps."""
        self._seed_selector(training.seed)
        self.selector.fit(training.frame(), training.y)
        if hasattr(self.selector, "get_support"):
            return np.flatnonzero(self.selector.get_support()).tolist()
        return get_candidate_indices(self.selector.get_feature_names_out(), training)

    def choose_each(self, training: Training, sizes: list[int | None]) -> dict[int | None, list[str]]:
        kept = training.among(sorted({*range(training.forced), *self._fit_selector(training)}))
        panels: dict[int | None, list[str]] = {}
        for size in sizes:
            if size is None or size >= len(kept.features):
                panels[size] = kept.features
            else:
                markers = AccurateStrategy().choose(kept, size).markers
                panels[size] = [kept.features[index] for index in markers]
        return panels

    def choose(self, training: Training, size: int | None) -> list[str]:
        return self.choose_each(training, [size])[size]

    def describe(self, settings: Settings) -> str:
        text = f"Markers were selected among the candidates by {self.name}."
        if settings.model.panel_size is None:
            return text
        return (
            f"{text} Where it kept more, {format_panel_sizes(settings)} of those were chosen by the strategy "
            "“accurate”."
        )


def _find_named_strategy(argument_name: str, strategy_name: str) -> Any:
    """Return the built-in strategy of this name, or else the object of an installed entry point."""
    if strategy_name in STRATEGIES:
        return STRATEGIES[strategy_name]
    installed = entry_points(group=ENTRY_POINT_GROUP)
    if strategy_name not in installed.names:
        raise InputError(
            Message(Argument(argument_name), f" is {strategy_name!r}."),
            f"Use one of {format_names([*STRATEGIES, *sorted(installed.names)])}.",
        )
    return installed[strategy_name].load()


def _is_selector(value: Any) -> bool:
    return hasattr(value, "fit") and (
        hasattr(value, "get_support") or hasattr(value, "get_feature_names_out")
    )


def resolve_strategy(argument_name: str, value: Any) -> Strategy:
    """Return the `Strategy` for an argument: a name, a selector, or a class or an object with `choose`."""
    if isinstance(value, str):
        value = _find_named_strategy(argument_name, value)
    if isinstance(value, type) and hasattr(value, "choose"):
        value = value()
    if isinstance(value, Strategy):
        return value
    if hasattr(value, "choose"):
        return _ChooserAdapter(value)
    if _is_selector(value):
        return _SelectorAdapter(value)
    raise InputError(
        Message(
            Argument(argument_name), " is of type ", refer_to_type(value), ", which cannot choose markers."
        ),
        Message(
            f"Use one of {format_names(STRATEGIES)}",
            InterfaceText(
                python=", a scikit-learn selector, or an object with choose(training, size)", r="", cli=""
            ),
            ".",
        ),
    )
