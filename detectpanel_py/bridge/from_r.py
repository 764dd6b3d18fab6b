"""Conversion of R values to NumPy, pandas and AnnData. A numeric matrix is not copied."""

import json
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..data import provenance
from ..errors import InputError
from .containers import build_experiment_anndata, build_multi_assay, build_sparse_anndata
from .conventions import LAYOUT_ATTRIBUTE
from .embedded import Sexp, call_r, rinterface
from .layout import restore_types
from .survival import build_surv_vector
from .vectors import read_numbers, read_strings, read_vector, to_character_vector

_Attributes: TypeAlias = dict[str, Sexp]

_SURV_CLASS = "bridge_survival"
# The S3 class of a list that conversion.R or containers.R builds -> the function that takes its elements.
_BUILDERS: dict[str, Any] = {
    "bridge_sparse": build_sparse_anndata,
    "bridge_experiment": build_experiment_anndata,
    "bridge_multi_assay": build_multi_assay,
    _SURV_CLASS: build_surv_vector,
}


def from_r(value: Sexp, layer: Sexp | str | None = None, model_layers: Sequence[str] = ()) -> Any:
    """Return an R value in Python. A vector of any length becomes an array, or a Series if it has names.

    Args:
        value: The R object.
        layer: The assay to take from a Bioconductor container. With names, each applies to one container.
        model_layers: Further assays to take from each container that has them.

    Raises:
        InputError: If the value is not data, or is a damaged result.
    """
    reply = call_r(
        "try_simplify", rinterface.ListSexpVector([value]), layer, to_character_vector(model_layers)
    )
    is_error_message = reply.typeof == rinterface.RTYPES.STRSXP
    if is_error_message:
        raise InputError(reply[0])
    return _convert_value(reply[0])


def _get_attributes(value: Sexp) -> _Attributes:
    attributes = call_r("attributes", value)
    if not attributes:
        return {}
    return dict(zip(attributes.do_slot("names"), attributes, strict=True))


def _convert_value(value: Sexp) -> Any:
    """Convert a value that conversion.R has simplified."""
    if value.typeof == rinterface.RTYPES.NILSXP:
        return None
    attributes = _get_attributes(value)
    if value.typeof == rinterface.RTYPES.VECSXP:
        return _convert_list(value, attributes)
    values = read_vector(value, attributes)
    shape = tuple(attributes.get("dim", ()))
    if len(shape) > 1:
        return _convert_array(np.asarray(values).reshape(shape, order="F"), attributes)
    names = attributes["dimnames"][0] if "dimnames" in attributes else attributes.get("names")
    return pd.Series(values, _build_index(names, len(values))) if names else values


def _convert_array(array: np.ndarray, attributes: _Attributes) -> np.ndarray | pd.DataFrame:
    """Return a matrix as a DataFrame, and an array of more dimensions unchanged."""
    if array.ndim > 2:
        return array
    row_names, column_names = attributes.get("dimnames", (None, None))
    index = _build_index(row_names, array.shape[0])
    columns = _build_index(column_names, array.shape[1])
    return _attach_provenance(pd.DataFrame(array, index, columns, copy=False), attributes)


def _attach_provenance(table: pd.DataFrame, attributes: _Attributes) -> pd.DataFrame:
    """Copy the attributes that say how a table was read to its `attrs`, and return the table."""
    for name in provenance.ATTRIBUTES:
        if name in attributes:
            values = _convert_value(attributes[name]).tolist()
            table.attrs[name] = values[0] if name == provenance.PRESET_ATTRIBUTE else values
    return table


def _convert_list(r_list: Sexp, attributes: _Attributes) -> Any:
    classes = list(attributes.get("class", ()))
    names = read_strings(attributes["names"]).tolist() if "names" in attributes else []
    if "data.frame" in classes:
        return _attach_provenance(_convert_data_frame(r_list, names, attributes["row.names"]), attributes)
    elements: Any = [_convert_value(element) for element in r_list]
    if names and all(names):
        if len(set(names)) < len(names):
            raise InputError(
                f"A list has duplicate names: {', '.join(names)}.", "Give each element a unique name."
            )
        elements = dict(zip(names, elements, strict=True))
    for class_name, build in _BUILDERS.items():
        if class_name in classes:
            return build(**elements)
    if LAYOUT_ATTRIBUTE in attributes:
        return _restore_result(elements, attributes[LAYOUT_ATTRIBUTE][0], classes)
    return elements


def _restore_result(elements: Any, layout_json: str, classes: list[str]) -> Any:
    try:
        return restore_types(elements, json.loads(layout_json))
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ImportError) as error:
        class_name = classes[0] if classes else "result"
        raise InputError(
            f"This {class_name} has lost or changed an element that it needs ({error}).",
            "Use it as it was returned, or compute it again.",
        ) from error


def _build_index(names: Sexp | None, length: int) -> pd.Index:
    """Return the names, or else numbers from 1, so that the id "1" matches the first row, as in R."""
    return pd.Index(read_strings(names)) if names else pd.RangeIndex(1, length + 1)


def _convert_data_frame(data_frame: Sexp, column_names: list[str], row_names: Sexp) -> pd.DataFrame:
    row_count = len(row_names)
    has_default_row_names = row_names.typeof == rinterface.RTYPES.INTSXP and np.array_equal(
        read_numbers(row_names), np.arange(row_count) + 1
    )
    index = _build_index(None if has_default_row_names else row_names, row_count)
    # Keyed by position, because R allows duplicate column names.
    columns = {position: _convert_column(column) for position, column in enumerate(data_frame)}
    table = pd.DataFrame(columns, index=index)
    table.columns = pd.Index(column_names)
    return table


def _convert_column(column: Sexp) -> Any:
    attributes = _get_attributes(column)
    if column.typeof != rinterface.RTYPES.VECSXP:
        values = read_vector(column, attributes)
        return values.astype(np.int64) if values.dtype == np.int32 else values
    if _SURV_CLASS in attributes.get("class", ()):
        return np.asarray(_convert_value(column))
    cells = np.empty(len(column), dtype=object)
    for row_index, r_cell in enumerate(column):
        cell = _convert_value(r_cell)
        cells[row_index] = tuple(cell.tolist()) if isinstance(cell, np.ndarray) else cell
    return cells
