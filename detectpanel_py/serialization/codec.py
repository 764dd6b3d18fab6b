"""The codec of stored classes, which panel.json, result.json and the results in R share.

A stored class is a dataclass or a named tuple, without serialization methods. Its key (from
`records.stored_as`, or the `name` of a step) and its field names never change. It has two representations:

- By key, for a value of any stored class: `get_storage_key` and `get_stored_fields`, then `build_instance`.
- By annotation, where the reader knows the class: `to_builtins`, then `from_builtins`.
"""

import math
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any, TypeAlias, TypeVar

import msgspec
import numpy as np

from ..errors import Diagnostic, InputError
from ..messages import Message
from ..preprocessing.by_assay import ByAssay
from ..preprocessing.pipeline import find_step_class
from ..preprocessing.step import Step
from ..records import STORED_CLASSES
from ..registry import RESULT_TYPES, get_result_type
from .errors import build_newer_format_error

Fields: TypeAlias = dict[str, Any]
"""The fields of a stored object, by name."""

_Instance = TypeVar("_Instance")

_STEP_KEY_PREFIX = "step:"
_DIAGNOSTIC_FIELDS = ("code", "finding", "remedy", "severity", "values", "sample_ids", "confidential_details")
_DIAGNOSTIC_MESSAGE_FIELDS = ("finding", "remedy")


def get_storage_key(cls: type) -> str | None:
    """Return the key that `cls` itself declares, or None. A subclass does not inherit a key."""
    if issubclass(cls, Step):
        return _STEP_KEY_PREFIX + cls.name
    return vars(cls).get("_storage_key")


def get_stored_fields(instance: Any) -> Fields:
    """Return the constructor arguments of a dataclass or named tuple. Derived fields are omitted."""
    if isinstance(instance, tuple):
        return instance._asdict()  # type: ignore[attr-defined]
    return {field.name: getattr(instance, field.name) for field in fields(instance) if field.init}


def get_exportable_fields(instance: Any) -> Fields:
    """Return the stored fields that may be written to a file: the type's `allowed_fields`, if it has any."""
    stored_fields = get_stored_fields(instance)
    allowed_names = get_result_type(instance).allowed_fields
    if allowed_names is None:
        return stored_fields
    return {name: value for name, value in stored_fields.items() if name in allowed_names}


def _find_class(key: str) -> type | None:
    # The key may come from an untrusted file, so only the modules that the registry names are imported.
    if key.startswith(_STEP_KEY_PREFIX):
        return find_step_class(key.removeprefix(_STEP_KEY_PREFIX))
    if key in RESULT_TYPES:
        import_module(f"..{RESULT_TYPES[key].module}", __package__)
    return STORED_CLASSES.get(key)


def build_instance(key: str, stored_fields: Fields) -> Any:
    """Return an instance of the class with this storage key. Derived fields are computed again.

    Raises:
        InputError: If no class has this key.
    """
    cls = _find_class(key)
    if cls is None:
        raise InputError(
            f"The result names {key}, which is not a result class.",
            "Compute the result again, or upgrade detectpanel-py.",
        )
    derived_names = set()
    if is_dataclass(cls):
        derived_names = {field.name for field in fields(cls) if not field.init}
    return cls(**{name: value for name, value in stored_fields.items() if name not in derived_names})


def to_builtins(value: Any) -> Any:
    """Return a value as JSON types: a dataclass or `Diagnostic` as a dict, and an array or tuple as a list.

    Raises:
        TypeError: If the value holds an unsupported type.
    """
    # `msgspec.to_builtins` would also write the class variables of a dataclass.
    if isinstance(value, Diagnostic):
        stored = {name: getattr(value, name) for name in _DIAGNOSTIC_FIELDS}
        return to_builtins(stored | {name: stored[name].to_list() for name in _DIAGNOSTIC_MESSAGE_FIELDS})
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list | tuple):
        return [to_builtins(item) for item in value]
    if isinstance(value, dict):
        return {key: to_builtins(item) for key, item in value.items()}
    if is_dataclass(value):
        return to_builtins(get_stored_fields(value))
    raise TypeError(f"The codec cannot store a {type(value).__qualname__}.")


def _decode_custom_type(cls: type, stored: Any) -> Any:
    if cls is Diagnostic:
        arguments = {name: stored[name] for name in _DIAGNOSTIC_FIELDS}
        arguments |= {name: Message.from_list(stored[name]) for name in _DIAGNOSTIC_MESSAGE_FIELDS}
        return Diagnostic(**arguments)
    if cls is np.ndarray:
        return np.array(stored, float)
    raise TypeError(f"The codec cannot read a {cls}.")


def from_builtins(stored: Any, cls: type[_Instance]) -> _Instance:
    """Return the `cls` that `to_builtins` stored. Arrays are float64, and absent fields get their default.

    Raises:
        ValueError: If a value contradicts its annotation, or the class rejects it.
    """
    try:
        return msgspec.convert(stored, cls, dec_hook=_decode_custom_type)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


def to_nullable_list(values: Any) -> list[Any]:
    """Return a vector as a list, with None for NaN and infinity, which JSON lacks."""
    items = np.asarray(values, object).tolist()
    return [None if isinstance(item, float) and not math.isfinite(item) else item for item in items]


def encode_step(step: Step) -> Fields:
    """Return the fields of a preprocessing step as JSON types, with its name under "step"."""
    if isinstance(step, ByAssay):
        assays = [
            {"name": name, "steps": list(map(encode_step, steps))} for name, steps in step.steps.items()
        ]
        return {"step": step.name, "assays": assays}
    return {"step": step.name} | to_builtins(step)


def decode_step(stored: Fields) -> Step:
    """Return the preprocessing step that `encode_step` stored."""
    step_class = find_step_class(stored["step"])
    if step_class is None:
        raise build_newer_format_error("The model file", f"the step {stored['step']!r}")
    if step_class is ByAssay:
        steps: Fields = {assay["name"]: list(map(decode_step, assay["steps"])) for assay in stored["assays"]}
        return ByAssay(steps)
    return from_builtins(stored, step_class)
