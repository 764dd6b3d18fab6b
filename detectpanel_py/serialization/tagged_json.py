"""Results as JSON types, in which each value that JSON lacks is an object with its type under "is"."""

import math
from enum import Enum
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from ..errors import Diagnostic
from .codec import Fields, from_builtins, get_exportable_fields, get_storage_key, to_builtins
from .migrations.results import restore_instance

# NumPy's dtype kind -> the stored dtype. Any other array is stored as "object".
_NUMERIC_DTYPES = {"b": "bool", "i": "int64", "u": "int64", "f": "float64"}


def _encode_array(values: Any) -> Fields:
    array = np.asarray(values)
    flat_array = array.ravel()
    dtype = _NUMERIC_DTYPES.get(array.dtype.kind, "object")
    if dtype == "object":
        items = flat_array.astype(object).tolist()
        if pd.api.types.infer_dtype(items, skipna=False) != "string":
            items = [encode_value(item) for item in items]
    else:
        items = flat_array.tolist()
    if dtype == "float64":
        for index in np.flatnonzero(~np.isfinite(flat_array)):
            items[index] = repr(items[index])
    return {"is": "array", "dtype": dtype, "shape": array.shape, "values": items}


def _decode_array(stored: Fields) -> np.ndarray:
    items = stored["values"]
    if stored["dtype"] == "object":
        items = decode_value(items)
    return np.fromiter(items, object).astype(stored["dtype"]).reshape(stored["shape"])


def _encode_frame(table: pd.DataFrame) -> Fields:
    """Store the values by column: as one matrix if all are floats, which is faster, or else as a list."""
    values: Fields | list[Fields]
    if all(dtype == np.float64 for dtype in table.dtypes):
        values = _encode_array(table.to_numpy().T)
    else:
        values = [_encode_array(column) for _, column in table.items()]
    return {
        "is": "frame",
        "index": encode_value(table.index),
        "columns": encode_value(table.columns),
        "values": values,
    }


def _decode_frame(stored: Fields) -> pd.DataFrame:
    columns = dict(enumerate(decode_value(stored["values"])))
    table = pd.DataFrame(columns, decode_value(stored["index"]))
    return table.set_axis(decode_value(stored["columns"]), axis=1)


def _encode_parts(parts: Fields) -> Fields:
    return {name: encode_value(part) for name, part in parts.items()}


def _decode_parts(stored: Fields) -> Fields:
    return {name: decode_value(part) for name, part in stored["parts"].items()}


def _encode_container(value: Any) -> Any:
    """Encode a pandas object, an array, a dict or a sequence. Return None for anything else."""
    if isinstance(value, pd.DataFrame):
        return _encode_frame(value)
    if isinstance(value, pd.Series):
        labels = _encode_parts({"index": value.index, "name": value.name})
        return {"is": "series", "parts": {"data": _encode_array(value), **labels}}
    if isinstance(value, pd.Index):
        return {"is": "index", "parts": {"data": _encode_array(value), "name": encode_value(value.name)}}
    if isinstance(value, np.ndarray):
        return _encode_array(value)
    if isinstance(value, dict):
        return {"is": "dict", "items": [encode_value(pair) for pair in value.items()]}
    if isinstance(value, list | tuple):
        return [encode_value(item) for item in value]
    return None


def encode_value(value: Any) -> Any:
    """Return a result, or any part of one, as JSON types.

    Raises:
        TypeError: If it holds an object of a class that has no storage key.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Diagnostic):
        return {"is": "diagnostic", "fields": to_builtins(value)}
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {"is": "number", "text": repr(value)}
    if storage_key := get_storage_key(type(value)):
        return {"is": "record", "class": storage_key, "parts": _encode_parts(get_exportable_fields(value))}
    container = _encode_container(value)
    if container is not None:
        return container
    if value is pd.NA or value is pd.NaT:
        return None
    # Cells of a sample sheet, such as dates and decimals, are compared by their text.
    if pd.api.types.is_scalar(value) or isinstance(value, Enum | UUID):
        return str(value)
    raise TypeError(f"{type(value).__qualname__} has no storage key. Declare one with records.stored_as.")


def decode_value(stored: Any) -> Any:
    """Return the value that `encode_value` stored, in this or an earlier release. Tuples become lists."""
    if isinstance(stored, list):
        return [decode_value(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    match stored["is"]:
        case "array":
            return _decode_array(stored)
        case "frame":
            return _decode_frame(stored)
        case "series":
            return pd.Series(**_decode_parts(stored))
        case "index":
            return pd.Index(**_decode_parts(stored))
        case "record":
            return restore_instance(stored["class"], _decode_parts(stored))
        case "diagnostic":
            return from_builtins(stored["fields"], Diagnostic)
        case "dict":
            return dict(decode_value(stored["items"]))
        case "number":
            return float(stored["text"])
        case unknown_tag:
            raise ValueError(f"unknown type {unknown_tag!r}")
