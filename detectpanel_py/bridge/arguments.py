"""Binding of R's arguments to a Python signature. R has no scalars, and its 3 is a float."""

import ast
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..config.fields import list_settings
from ..config.groups import AssaySettings
from ..data.assay_names import get_named_assays
from ..errors import InputError
from ..types import Names, References
from .conventions import MATRIX_NAMES

_SEQUENCE_TYPES = {"list", "tuple", "Sequence", "Iterable", "Collection"}
_LABELLED_TYPES = {"Series", "dict", "Mapping", "FeatureMap", "MarkerNames"}
_SPLIT_SETS = ("analysis", "assessment")


def bind_arguments(
    function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]
) -> inspect.BoundArguments:
    """Return the arguments of a call, each converted to the form that its annotation accepts."""
    signature = inspect.signature(function)
    try:
        bound = signature.bind(*args, **kwargs)
    except TypeError as error:
        raise InputError(
            f"The arguments do not match the function: {error}.", "Its help page lists them."
        ) from None
    assay_names = _list_assay_names(bound.arguments)
    for name, value in bound.arguments.items():
        parameter = signature.parameters[name]
        accepted_types = _list_accepted_types(parameter.annotation)
        if parameter.kind is parameter.VAR_KEYWORD:
            bound.arguments[name] = _coerce_elements(value, assay_names)
        else:
            bound.arguments[name] = _coerce_value(value, name, accepted_types, assay_names)
    return bound


def _list_assay_names(arguments: dict[str, Any]) -> list[str]:
    """Return the names of the assays in a call's matrices; none if each is a single matrix."""
    names: list[str] = []
    for name, value in arguments.items():
        if name in MATRIX_NAMES:
            names += get_named_assays(value) or ()
    return names


def _is_feature_vector(vector: pd.Series, setting_name: str, assay_names: Sequence[str]) -> bool:
    """Return whether a named vector lists features, with incidental names such as `sapply` gives."""
    takes_features = list_settings(AssaySettings)[setting_name].accepted_type in (Names, References)
    has_only_ids = all(isinstance(item, str) and item != "auto" for item in vector)
    return takes_features and has_only_ids and not vector.index.isin(assay_names).any()


def _coerce_named_assay_setting(
    vector: pd.Series, setting_name: str, accepted_types: set[str], assay_names: Sequence[str]
) -> Any:
    """Return a named vector as a dict by assay. With one matrix, or for features, drop the names."""
    if not assay_names or _is_feature_vector(vector, setting_name, assay_names):
        return _coerce_vector(vector, accepted_types - _LABELLED_TYPES)
    return {
        name: _coerce_vector(vector[vector.index == name].to_numpy(), set()) for name in vector.index.unique()
    }


def _list_accepted_types(annotation: Any) -> set[str]:
    """Return the outer type names of a union: {"Sequence", "None"} for `Sequence[str] | None`."""
    # The annotation is parsed and not evaluated, because it may name types of libraries that are not loaded.
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return _collect_type_names(ast.parse(text, mode="eval").body)


def _collect_type_names(node: ast.expr) -> set[str]:
    match node:
        case ast.BinOp(left=left, right=right):
            return _collect_type_names(left) | _collect_type_names(right)
        case ast.Subscript(value=generic_type):
            return _collect_type_names(generic_type)
        case ast.Attribute(attr=name):
            return {name}
        case _:
            return {ast.unparse(node)}


def _coerce_elements(elements: dict[str, Any], assay_names: Sequence[str]) -> dict[str, Any]:
    """Return a named list whose elements may be arguments, as those of an entry of `cohorts` are."""
    return {name: _coerce_value(value, name, set(), assay_names) for name, value in elements.items()}


def _coerce_value(value: Any, name: str, accepted_types: set[str], assay_names: Sequence[str] = ()) -> Any:
    """Return the Python form of the argument `name` of a call with these assays, or of an item of a list."""
    if isinstance(value, pd.Series) and name in list_settings(AssaySettings):
        return _coerce_named_assay_setting(value, name, accepted_types, assay_names)
    if name == "splits":
        return _convert_splits_to_zero_based(value)
    if name == "studies" and isinstance(value, dict):
        return {key: _coerce_study(study) for key, study in value.items()}
    if name == "studies" and isinstance(value, list):
        return [_coerce_study(study) for study in value]
    if isinstance(value, pd.DataFrame):
        return move_ids_to_index(value) if name in MATRIX_NAMES else value
    if isinstance(value, dict) and name in MATRIX_NAMES:
        return {key: _coerce_value(item, name, set()) for key, item in value.items()}
    if isinstance(value, dict):
        return _coerce_elements(value, _list_assay_names(value))
    if isinstance(value, list):
        return [_coerce_value(item, "", set()) for item in value]
    if isinstance(value, np.ndarray | pd.Series | pd.Categorical):
        return _coerce_vector(value, accepted_types)
    return value


def _coerce_study(study: Any) -> Any:
    """Return a study of `combine_studies`. The first item of an unnamed pair is its matrix."""
    if isinstance(study, list) and study:
        return [_coerce_value(study[0], "counts", set()), *study[1:]]
    return _coerce_value(study, "", set())


def _coerce_vector(vector: Any, accepted_types: set[str]) -> Any:
    """Return an R vector as a scalar or a list, unless its names or levels are needed."""
    needs_sequence = bool(accepted_types & _SEQUENCE_TYPES) and accepted_types <= _SEQUENCE_TYPES | {"None"}
    if isinstance(vector, pd.Series):
        accepts_labels = bool(accepted_types & _LABELLED_TYPES)
        if accepts_labels or (len(vector) > 1 and not needs_sequence):
            return vector
    if isinstance(vector, pd.Categorical) and len(vector) > 1:
        return vector
    items = list(pd.DatetimeIndex(vector)) if vector.dtype.kind == "M" else vector.tolist()
    are_whole_numbers = all(isinstance(item, float) and item.is_integer() for item in items)
    if are_whole_numbers and "float" not in accepted_types:
        items = [int(item) for item in items]
    return items[0] if len(items) == 1 and not needs_sequence else items


def _convert_splits_to_zero_based(splits: Any) -> Any:
    """Subtract 1 from R's indices, whether a split is a pair or has `analysis` and `assessment`."""
    if isinstance(splits, dict):
        is_one_split = all(set_name in splits for set_name in _SPLIT_SETS)
        splits = [splits[set_name] for set_name in _SPLIT_SETS] if is_one_split else list(splits.values())
    if isinstance(splits, list):
        return [_convert_splits_to_zero_based(item) for item in splits]
    if isinstance(splits, np.ndarray | pd.Series) and splits.dtype.kind in "if":
        return np.asarray(splits) - 1
    return splits


def move_ids_to_index(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table with a leading text column as its index, if it has no row names, like a tibble."""
    has_row_names = not isinstance(table.index, pd.RangeIndex)
    if has_row_names or not table.shape[1] or table.dtypes.iloc[0].kind != "O":
        return table
    ids = pd.Index(table.iloc[:, 0].tolist(), name=table.columns[0])
    return table.iloc[:, 1:].set_axis(ids)
