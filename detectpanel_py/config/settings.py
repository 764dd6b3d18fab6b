"""`Settings`: the validated settings of one run. `discovery.settings.resolve_settings` builds it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from .fields import SettingsGroup, list_settings
from .groups import (
    AssaySettings,
    CrossValidationSettings,
    DataSettings,
    ExecutionSettings,
    ModelSettings,
    OutcomeSettings,
    ScreeningSettings,
    ThresholdSettings,
)
from .per_assay import ASSAY_SEPARATOR, get_assay_value, list_assay_names
from .presets import PRESETS

Group = TypeVar("Group", bound=SettingsGroup)


class NamedStrategy(Protocol):
    """The part of `Strategy` that is visible here. `selection.strategy.get_strategy` returns the whole."""

    @property
    def name(self) -> str: ...


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The validated settings of a run, as a `Strategy` receives them.

    A setting is an attribute of its group, as in `settings.model.panel_size`, which type checkers verify.
    It can also be read directly, as `settings.panel_size`. One that does not apply to the run is None.

    Attributes:
        data: The layout of the input tables.
        assay: The assay's preset, transform, normalisation and abundance filters. With several assays, it
            describes their transformed values, which need none of those.
        assays: With several assays, each one's settings by its name; otherwise empty.
        outcome: The coding of the outcome.
        cross_validation: The outer and inner folds.
        screening: The univariate screen.
        model: The panel size, and the model's other terms.
        threshold: The decision thresholds.
        execution: Parallelism and progress display.
        strategy: The selection strategy.
        extra_groups: The groups that the strategy and the preprocessing steps declare; see `get_group`.
        names: The names of all settings in signature order, including those of other strategies.
    """

    data: DataSettings
    assay: AssaySettings
    outcome: OutcomeSettings
    cross_validation: CrossValidationSettings
    screening: ScreeningSettings
    model: ModelSettings
    threshold: ThresholdSettings
    execution: ExecutionSettings
    strategy: NamedStrategy
    extra_groups: tuple[SettingsGroup, ...]
    names: tuple[str, ...]
    assays: dict[str, AssaySettings] = field(default_factory=dict)

    def get_group(self, group_class: type[Group]) -> Group:
        """Look up the settings that a strategy declares.

        Args:
            group_class: The strategy's `settings_class`.

        Returns:
            The run's instance of that class; one with the defaults if another strategy is running.
        """
        for group in self.extra_groups:
            if isinstance(group, group_class):
                return group
        return group_class()

    def get_value(self, name: str) -> Any:
        """Look up a setting by name.

        Args:
            name: The name of its public argument.

        Returns:
            Its value, or each assay's by name; None if it does not apply to the run.
        """
        if name not in self.names:
            raise KeyError(name)
        return self._collect_values()[name]

    def replace(self, **changes: Any) -> "Settings":
        """Copy the settings with some values replaced.

        Args:
            **changes: The new values by setting name. They are not validated.

        Returns:
            The copy.
        """
        unknown_names = changes.keys() - set(self.names)
        if unknown_names:
            raise TypeError(f"No such settings: {sorted(unknown_names)}.")
        extra_classes = [type(group) for group in self.extra_groups]
        return build_settings(self._collect_values() | changes, extra_classes)

    def select_assay(self, assay_name: str) -> "Settings":
        """Copy the settings for one of several assays alone.

        Args:
            assay_name: A key of `assays`.

        Returns:
            The copy, whose `assay` is that assay's, and which forces and admits only its features.
        """
        changes = {name: getattr(self.assays[assay_name], name) for name in list_settings(AssaySettings)}
        prefix = f"{assay_name}{ASSAY_SEPARATOR}"
        for name in ("force", "features"):
            if self.get_value(name):
                changes[name] = tuple(
                    feature for feature in self.get_value(name) if feature.startswith(prefix)
                )
        return self.replace(**changes)

    def to_dict(self) -> dict[str, Any]:
        """Flatten the settings, as a result stores them.

        Returns:
            Every setting by name, with lists for tuples and the strategy's name for the strategy.
        """
        return _convert_tuples(self._collect_values()) | {"strategy": self.strategy.name}

    def _collect_values(self) -> dict[str, Any]:
        values: dict[str, Any] = dict.fromkeys(self.names)
        shared_groups = [getattr(self, attribute) for attribute in SHARED_GROUPS]
        for group in (*shared_groups, *self.extra_groups):
            values |= {name: getattr(group, name) for name in list_settings(type(group))}
        if self.assays:
            for name in list_settings(AssaySettings):
                values[name] = {assay_name: getattr(group, name) for assay_name, group in self.assays.items()}
        return values | {"strategy": self.strategy}

    # For users' strategies. It is hidden from type checkers, to which it would make every name valid.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name not in vars(self).get("names", ()):  # There are no fields yet during unpickling.
                raise AttributeError(f"There is no setting {name!r}.")
            return self.get_value(name)


#: The class of each group that all strategies share, by its attribute of `Settings`.
SHARED_GROUPS: dict[str, type[SettingsGroup]] = {
    entry.name: entry.type
    for entry in fields(Settings)
    if isinstance(entry.type, type) and issubclass(entry.type, SettingsGroup)
}


_TRANSFORMED_ASSAYS = AssaySettings.from_dict(PRESETS["log"])


def _convert_tuples(values: dict[str, Any]) -> dict[str, Any]:
    """Return `values` with a list for each tuple, also among the values for each assay."""
    converted: dict[str, Any] = {
        name: list(value) for name, value in values.items() if isinstance(value, tuple)
    }
    for name in values.keys() & list_settings(AssaySettings).keys():
        if isinstance(values[name], dict):
            converted[name] = _convert_tuples(values[name])
    return values | converted


def build_settings(values: Mapping[str, Any], extra_classes: Sequence[type[SettingsGroup]]) -> Settings:
    """Distribute the validated value of every setting over the shared groups and `extra_classes`."""
    shared_groups: dict[str, Any] = {
        attribute: group_class.from_dict(values) for attribute, group_class in SHARED_GROUPS.items()
    }
    assays = {
        assay_name: AssaySettings.from_dict(
            {name: get_assay_value(values[name], assay_name) for name in list_settings(AssaySettings)}
        )
        for assay_name in list_assay_names(values)
    }
    if assays:
        shared_groups["assay"] = _TRANSFORMED_ASSAYS
    return Settings(
        **shared_groups,
        assays=assays,
        strategy=values["strategy"],
        extra_groups=tuple(group_class.from_dict(values) for group_class in extra_classes),
        names=tuple(values),
    )
