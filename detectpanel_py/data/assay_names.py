"""The names of several assays, and the feature ids `assay:feature` that join them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..config.fields import list_settings
from ..config.groups import AssaySettings
from ..config.per_assay import ASSAY_SEPARATOR
from ..errors import Diagnostic, InputError, collect_warnings
from .assay_labels import format_assay_prefix


def get_named_assays(data: Any) -> dict[str, Any] | None:
    """Return the matrices of a mapping or a MuData by assay name, or None if `data` is one matrix."""
    matrices = data.mod if is_mudata(data) else data
    if not isinstance(matrices, Mapping):
        return None
    if not matrices:
        raise InputError("No assay was given.", "Give at least one matrix.")
    for name in matrices:
        if not isinstance(name, str) or not name.strip() or ASSAY_SEPARATOR in name:
            raise InputError(
                f"{name!r} cannot name an assay.",
                f"Use text without {ASSAY_SEPARATOR!r}, such as 'proteins'.",
            )
    return dict(matrices)


def is_mudata(data: object) -> bool:
    """Return whether `data` has a MuData's interface, without importing mudata."""
    return isinstance(getattr(data, "mod", None), Mapping)


def qualify_feature(assay_name: str, feature: str) -> str:
    """Return the id of an assay's feature among several assays."""
    return f"{assay_name}{ASSAY_SEPARATOR}{feature}"


def get_assay_name(qualified_feature: str) -> str:
    return qualified_feature.partition(ASSAY_SEPARATOR)[0]


def strip_assay_name(qualified_feature: str) -> str:
    return qualified_feature.partition(ASSAY_SEPARATOR)[2]


def select_assay_features(qualified_features: Iterable[str], assay_name: str) -> list[str]:
    """Return those of `qualified_features` that belong to one assay."""
    return [feature for feature in qualified_features if get_assay_name(feature) == assay_name]


@contextmanager
def label_assay_messages(assay_name: str) -> Iterator[list[Diagnostic]]:
    """Start each diagnostic and `InputError` of the block with the assay's name.

    An error that suggests a value of a setting then gives it for this assay only.
    """
    prefix = format_assay_prefix(assay_name)
    try:
        with collect_warnings(prefix) as diagnostics:
            yield diagnostics
    except InputError as error:
        # A model of one assay also takes an unnamed matrix, for which `layer` has one value.
        setting_names = list_settings(AssaySettings).keys() - {"layer"}
        raise error.restrict_arguments(setting_names, assay_name).within(prefix) from None
