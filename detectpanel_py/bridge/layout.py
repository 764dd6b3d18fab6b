"""The layout of a result: the Python types that its R list does not preserve.

R does not distinguish a name from a list of one name, a tuple from an array, or the class label 1 from "1".
A layout records that as JSON, with the type under "is". It holds no code and none of the numbers, which are
read from the R list. Classes are stored and rebuilt by key, through `serialization.codec`.
"""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..data.source import is_anndata
from ..data.splits import Split
from ..errors import Diagnostic
from ..records import Record
from ..serialization.codec import from_builtins, get_storage_key, to_builtins
from ..serialization.migrations.results import restore_instance
from .conventions import LABEL_NAMES, format_r_label, format_r_message

Layout: TypeAlias = dict[str, Any]


def has_only_scalars(items: Sequence[Any]) -> bool:
    """Return whether the items fit in an atomic R vector, as opposed to a list."""
    if pd.api.types.infer_dtype(items, skipna=False) == "string":
        return True
    return all(pd.api.types.is_scalar(item) or isinstance(item, os.PathLike) for item in items)


def is_split_list(value: Any) -> bool:
    """Return whether `value` is a non-empty list of `Split`."""
    return isinstance(value, list) and bool(value) and isinstance(value[0], Split)


def get_named_parts(value: Any) -> Mapping[Any, Any] | None:
    """Return the named parts of a dataclass, named tuple, dict or AnnData, or None for anything else."""
    if is_anndata(value):  # such as PyDESeq2's data set, of which R gets the tables
        annotations = {name: getattr(value, name, None) for name in ("obs", "var", "n_obs", "design")}
        return {"assay": value.to_df().T, **annotations}
    if isinstance(value, SimpleNamespace):
        return vars(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    return value if isinstance(value, Mapping) else None


def _to_json_label(label: Any) -> str | int | float | None:
    if isinstance(label, np.generic):
        label = label.item()
    return label if isinstance(label, str | int | float | None) else str(label)


def _build_index_layout(index: pd.Index) -> Layout:
    """Return an index's name, and its labels unless R keeps them. R's names are unique strings."""
    is_default = isinstance(index, pd.RangeIndex) and index.start == 0 and index.step == 1
    is_kept_by_r = is_default or (index.inferred_type == "string" and index.is_unique)
    labels = None if is_kept_by_r else [_to_json_label(label) for label in index]
    return {"name": _to_json_label(index.name), "labels": labels}


def _restore_index(index: pd.Index, layout: Layout) -> pd.Index:
    if layout["labels"] is not None and len(layout["labels"]) == len(index):
        return pd.Index(layout["labels"], name=layout["name"])
    if index.dtype.kind == "i":  # R's row numbers start at 1.
        index = pd.RangeIndex(len(index))
    return index.rename(layout["name"])


def _build_parts_layout(value: Any, parts: Mapping[Any, Any]) -> Layout:
    return {
        "is": "parts",
        "class": get_storage_key(type(value)),
        "by_attribute": not isinstance(value, Mapping),
        "parts": [[_to_json_label(name), _build_layout(part, str(name))] for name, part in parts.items()],
    }


def _restore_parts(elements: dict[str, Any], layout: Layout) -> Any:
    parts = {name: restore_types(elements[str(name)], part_layout) for name, part_layout in layout["parts"]}
    if layout["class"] is not None:
        return restore_instance(layout["class"], parts)
    return SimpleNamespace(**parts) if layout["by_attribute"] else parts


def build_record_layout(record: Record) -> Layout:
    """Return the layout of a result. Each result inside it has an empty one, and carries its own in R."""
    return _build_parts_layout(record, {name: record[name] for name in record})


def _build_layout(value: Any, name: str = "") -> Layout:
    if value is None or isinstance(value, Record):
        return {}
    if is_split_list(value):
        return {"is": "splits"}
    if isinstance(value, list) and any(isinstance(item, Diagnostic) for item in value):
        diagnostics = [item for item in value if isinstance(item, Diagnostic)]
        return {"is": "diagnostics", "items": to_builtins(diagnostics)}
    if isinstance(value, pd.DataFrame):
        index_layout = _build_index_layout(value.index)
        return {"is": "frame", "index": index_layout, "columns": _build_index_layout(value.columns)}
    if isinstance(value, pd.Series):
        return {"is": "series", "index": _build_index_layout(value.index), "name": _to_json_label(value.name)}
    if isinstance(value, pd.Index):
        return {"is": "index", "name": _to_json_label(value.name)}
    if isinstance(value, np.ndarray):
        return {"is": "array", "dtype": value.dtype.str, "shape": value.shape}
    parts = get_named_parts(value)
    if parts is not None:
        return _build_parts_layout(value, parts)
    if isinstance(value, list | tuple | range):
        item_layouts = None if has_only_scalars(value) else [_build_layout(item) for item in value]
        return {"is": "list" if isinstance(value, list) else "tuple", "items": item_layouts}
    if name in LABEL_NAMES:
        return {"is": "label", "label": _to_json_label(value)}
    return {"is": "scalar"}


def _restore_split(split: dict[str, np.ndarray]) -> Split:
    return Split(
        split["analysis"] - 1, split["assessment"] - 1, int(split["repeat_id"][0]), int(split["fold"][0])
    )


def _restore_from_items(items: list[Any], layout: Layout) -> Any:
    """Return the scalar, label, diagnostics, list or tuple that the items of an R vector or list hold."""
    match layout["is"]:
        case "scalar":
            return items[0]
        case "label":  # The user may have changed it in R.
            return layout["label"] if items[0] == format_r_label(layout["label"]) else items[0]
        case "diagnostics":
            diagnostics = from_builtins(layout["items"], list[Diagnostic])
            # A result that an earlier release saved has its warnings in Python's spelling.
            diagnostics_by_text = {str(diagnostic): diagnostic for diagnostic in diagnostics}
            diagnostics_by_text |= {format_r_message(diagnostic): diagnostic for diagnostic in diagnostics}
            return [diagnostics_by_text.get(text, text) for text in items]
        case "list" | "tuple":
            if layout["items"] is not None:
                items = [restore_types(*pair) for pair in zip(items, layout["items"], strict=True)]
            return items if layout["is"] == "list" else tuple(items)
        case unknown_type:
            raise ValueError(f"unknown type {unknown_type!r}")


def restore_types(value: Any, layout: Layout) -> Any:
    """Return a value that was read from R with the Python types that its layout describes."""
    if value is None or "is" not in layout:
        return value
    match layout["is"]:
        case "parts":
            return _restore_parts(value or {}, layout)
        case "frame":
            value.index = _restore_index(value.index, layout["index"])
            value.columns = _restore_index(value.columns, layout["columns"])
            return value
        case "series":
            series = pd.Series(value, name=layout["name"])
            return series.set_axis(_restore_index(series.index, layout["index"]))
        case "index":
            return pd.Index(value, name=layout["name"])
        case "array":
            array = np.array(value, dtype=layout["dtype"], order="C")
            return array if array.ndim == len(layout["shape"]) else array.reshape(layout["shape"])
        case "splits":
            return [_restore_split(split) for split in value]
        case _:
            return _restore_from_items(value if isinstance(value, list) else value.tolist(), layout)
