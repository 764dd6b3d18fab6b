"""Conversion of Python values to plain R values, with R's own column types."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..data import provenance
from ..data.splits import Split
from ..model.panel_model import PanelModel
from ..records import Record
from .conventions import (
    LABEL_NAMES,
    LAYOUT_ATTRIBUTE,
    MATRIX_NAMES,
    format_r_label,
    format_r_message,
    get_r_classes,
)
from .embedded import Sexp, call_r, rinterface
from .layout import build_record_layout, get_named_parts, has_only_scalars, is_split_list
from .vectors import (
    set_attributes,
    set_classes,
    to_character_vector,
    to_factor,
    to_integer_vector,
    to_narrowest_vector,
    to_numeric_vector,
    to_time_vector,
)

# r_compat/R/regression.R intercepts access to this element of a model.
_REGRESSION_PLACEHOLDER = {"model": "Built on demand by $model, once detectpanelpy is loaded."}


def to_r(value: Any, name: str = "") -> Sexp:
    """Return a value as an R object. The `name` of its field or function selects R's conventions.

    Raises:
        TypeError: If R has no equivalent of its type.
    """
    if value is None:
        return rinterface.NULL
    if isinstance(value, rinterface.Sexp):
        return value
    if is_split_list(value):
        return _convert_splits(value)
    if name in LABEL_NAMES and pd.api.types.is_scalar(value):
        return to_character_vector([format_r_label(value)])
    if isinstance(value, pd.DataFrame):
        return _convert_to_matrix(value) if name in MATRIX_NAMES else _convert_to_data_frame(value)
    if isinstance(value, pd.Series):
        return set_attributes(_convert_vector(value), names=_convert_index(value.index))
    if isinstance(value, np.ndarray) and value.ndim > 1:
        dimensions = to_integer_vector(np.array(value.shape))
        return set_attributes(_convert_vector(value.ravel("F")), dim=dimensions)
    if isinstance(value, np.ndarray | pd.Index | pd.api.extensions.ExtensionArray):
        return _convert_vector(value)
    parts = get_named_parts(value)
    if parts is not None:
        return _convert_to_named_list(value, parts)
    if isinstance(value, list | tuple | range):
        return _convert_objects(value)
    if pd.api.types.is_scalar(value) or isinstance(value, os.PathLike):
        return _convert_objects([value])
    raise TypeError(f"A Python {type(value).__name__} has no equivalent in R.")


def _build_list(items: list[Sexp], names: list[str] | None = None) -> Sexp:
    r_list = rinterface.ListSexpVector.from_iterable(items)
    return set_attributes(r_list, names=to_character_vector(names) if names else None)


def _convert_to_named_list(value: Any, parts: Mapping[Any, Any]) -> Sexp:
    """Return the parts as a list. That of a result also gets S3 classes and its layout."""
    if isinstance(value, PanelModel):
        parts = {**parts, **_REGRESSION_PLACEHOLDER}
    items = [to_r(part, str(name)) for name, part in parts.items()]
    r_list = _build_list(items, [str(name) for name in parts])
    if not isinstance(value, Record):
        return r_list
    layout = to_character_vector([json.dumps(build_record_layout(value))])
    set_attributes(r_list, **{LAYOUT_ATTRIBUTE: layout})
    return set_classes(r_list, *get_r_classes(value))


def _convert_splits(splits: list[Split]) -> Sexp:
    """Return splits with one-based indices. They share one R call, because a result holds hundreds."""
    index_sets = []
    for split in splits:
        index_sets += [split.analysis, split.assessment]
    return call_r(
        "as_splits",
        to_integer_vector(np.concatenate(index_sets) + 1),
        to_integer_vector(np.array([len(indices) for indices in index_sets])),
        to_integer_vector(np.array([split.repeat_id for split in splits])),
        to_integer_vector(np.array([split.fold for split in splits])),
    )


def _convert_to_data_frame(table: pd.DataFrame) -> Sexp:
    attrs = table.attrs
    if attrs:
        table = pd.DataFrame(table)  # This drops them; otherwise each column would get a deep copy.
    if isinstance(table.index, pd.MultiIndex):
        table = table.reset_index()
    names = [f"{name:.15g}" if isinstance(name, float) else str(name) for name in table.columns]
    columns = _build_list([_convert_vector(column) for _, column in table.items()], names)
    row_names = _convert_index(table.index) if table.index.is_unique else None
    data_frame = call_r("as_data_frame", columns, len(table), row_names)
    for name, value in attrs.items():
        # pandas cannot keep a table in `attrs`, so one is stored there as a dict of columns.
        attribute = pd.DataFrame(value) if isinstance(value, Mapping) else value
        set_attributes(data_frame, **{name: to_r(attribute, name)})
    return data_frame


def _convert_to_matrix(table: pd.DataFrame) -> Sexp:
    matrix = to_r(table.to_numpy(dtype=float, na_value=np.nan))
    dimnames = _build_list([_convert_index(axis) or rinterface.NULL for axis in table.axes])
    provenance_attributes = {name: to_r(table.attrs.get(name)) for name in provenance.ATTRIBUTES}
    return set_attributes(matrix, dimnames=dimnames, **provenance_attributes)


def _convert_index(index: pd.Index) -> Sexp | None:
    """Return an index as R names, or None if it only numbers the rows."""
    if index.name is None and index.dtype.kind in "iu":
        return None
    return to_character_vector([str(label) for label in index.tolist()])


def _convert_vector(values: Any) -> Sexp:
    """Convert a one-dimensional array, Index or Series, without its labels."""
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return to_factor(pd.Categorical(values))
    if dtype.kind == "M":
        return to_time_vector(pd.DatetimeIndex(values))
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return to_numeric_vector(values if isinstance(values, np.ndarray) else values.to_numpy())
    return _convert_objects(values.tolist())


def _convert_objects(items: Sequence[Any]) -> Sexp:
    """Convert Python objects to an atomic vector if all are scalars, or else to a list."""
    if pd.api.types.infer_dtype(items, skipna=False) in ("string", "empty"):
        return to_character_vector([format_r_message(item) for item in items])
    if has_only_scalars(items):
        return to_narrowest_vector(items)
    return _build_list([to_r(item) for item in items])
