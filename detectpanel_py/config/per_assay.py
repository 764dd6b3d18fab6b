"""The division of a call's arguments among several assays."""

from collections.abc import Mapping
from typing import Any

from .._utils.formatting import format_names
from ..errors import InputError
from ..messages import Argument, Message
from .fields import list_settings
from .groups import AssaySettings
from .validators import PANEL_REFERENCE

ASSAY_SEPARATOR = ":"  # in the feature ids of several assays, `assay:feature`


def list_assay_names(arguments: Mapping[str, Any]) -> list[str]:
    """Return the assays of a call, or an empty list for one matrix. `apply_source_preset` names each."""
    presets = arguments.get("preset")
    return list(presets) if isinstance(presets, Mapping) else []


def get_assay_value(value: Any, assay_name: str) -> Any:
    """Return an argument's value for one assay: None if it is a mapping that omits the assay."""
    return value.get(assay_name) if isinstance(value, Mapping) else value


def check_assay_arguments(arguments: Mapping[str, Any], assay_names: list[str]) -> None:
    """Raise an `InputError` if a setting is given for an assay that is not among `assay_names`."""
    for name in list_settings(AssaySettings):
        value = arguments.get(name)
        unknown_names = [key for key in value if key not in assay_names] if isinstance(value, Mapping) else []
        if unknown_names and assay_names:
            raise InputError(
                Message(Argument(name), f" is given for {format_names(unknown_names)}, which is no assay."),
                f"Use the names of the assays: {format_names(assay_names)}.",
            )
        if unknown_names:
            raise InputError(
                Message(Argument(name), " is given for each assay, but there is one unnamed matrix."),
                "Give one value, or give the matrices by assay name.",
            )


def select_assay_arguments(arguments: Mapping[str, Any], assay_name: str) -> dict[str, Any]:
    """Return the arguments as they apply to one assay. A mapping that omits it leaves the default."""
    selected = dict(arguments)
    for name in list_settings(AssaySettings):
        values = arguments.get(name)
        if isinstance(values, Mapping):
            selected[name] = values.get(assay_name)
            if selected[name] is None:
                del selected[name]
    references = selected.get("reference_features")
    if isinstance(references, str) and references == PANEL_REFERENCE:
        raise InputError(
            "A panel of several assays cannot normalise itself, because each assay has its own amount of "
            "material.",
            Message("Use ", Argument("reference_features", "auto"), ", or name the reference features."),
        )
    return selected
