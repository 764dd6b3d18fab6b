"""Conversion of atomic vectors between R's memory and NumPy."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .conventions import format_r_label
from .embedded import NA_INTEGER, Sexp, call_r, ffi, rinterface

_MAX_R_INTEGER = 2**31 - 1
_NA_REAL_BITS = 0x7FF80000000007A2  # the NaN that R prints as NA
_SECONDS_PER_DAY = 86400


def set_attributes(target: Sexp, **attributes: Sexp | None) -> Sexp:
    """Set the attributes that are neither None nor NULL, in place, and return `target`."""
    for name, value in attributes.items():
        if value is not None and value is not rinterface.NULL:
            target.do_slot_assign(name, value)
    return target


def set_classes(target: Sexp, *classes: str) -> Sexp:
    """Return `target` with these S3 classes."""
    # Assigning the attribute directly would leave is.object() false.
    return call_r("class<-", target, to_character_vector(classes))


def to_character_vector(values: Sequence[str], missing_indices: Sequence[int] | np.ndarray = ()) -> Sexp:
    """Return an R character vector, with NA at the zero-based `missing_indices`."""
    packed_text = ("\0".join(values) + "\0").encode()
    raw_vector = rinterface.ByteSexpVector.from_memoryview(memoryview(packed_text))
    r_indices = to_integer_vector(np.asarray(missing_indices) + 1) if len(missing_indices) else None
    return call_r("unpack_text", raw_vector, len(values), r_indices)


def to_integer_vector(array: np.ndarray) -> Sexp:
    """Return an R integer vector. `NA_INTEGER` becomes NA."""
    return rinterface.IntSexpVector.from_memoryview(np.ascontiguousarray(array, dtype=np.intc).data)


def _to_logical_vector(array: np.ndarray) -> Sexp:
    return rinterface.BoolSexpVector.from_memoryview(np.ascontiguousarray(array, dtype=np.intc).data)


def _to_double_vector(array: np.ndarray) -> Sexp:
    doubles = array.astype(np.float64, order="C")
    doubles.view(np.uint64)[np.isnan(doubles)] = _NA_REAL_BITS
    return rinterface.FloatSexpVector.from_memoryview(doubles.data)


def to_numeric_vector(array: np.ndarray) -> Sexp:
    """Return a boolean or numeric array as a logical, integer or double vector. NaN becomes NA."""
    if array.dtype.kind == "b":
        return _to_logical_vector(array)
    if array.dtype.kind in "iu" and np.abs(array).max(initial=0) <= _MAX_R_INTEGER:
        return to_integer_vector(array)
    return _to_double_vector(array)


def to_factor(categorical: pd.Categorical) -> Sexp:
    """Return an R factor with the same levels, ordered if `categorical` is."""
    codes = categorical.codes.astype(np.int32)
    levels = to_character_vector([format_r_label(level) for level in categorical.categories])
    factor = set_attributes(to_integer_vector(np.where(codes < 0, NA_INTEGER, codes + 1)), levels=levels)
    classes = ["ordered", "factor"] if categorical.ordered else ["factor"]
    return set_classes(factor, *classes)


def to_time_vector(times: pd.DatetimeIndex) -> Sexp:
    """Return a Date vector if all times are midnight, or else a POSIXct of the wall-clock times in UTC."""
    times = times.tz_localize(None)
    seconds = np.asarray((times - pd.Timestamp(0)).total_seconds())
    if times.equals(times.normalize()):
        return set_classes(_to_double_vector(seconds / _SECONDS_PER_DAY), "Date")
    vector = set_attributes(_to_double_vector(seconds), tzone=to_character_vector(["UTC"]))
    return set_classes(vector, "POSIXct", "POSIXt")


def to_narrowest_vector(scalars: Sequence[Any]) -> Sexp:
    """Return Python scalars as the narrowest type of R vector that holds them. None and NaN become NA."""
    objects = np.array(scalars, dtype=object)
    is_missing = pd.isna(objects)
    known_objects = objects[~is_missing]
    inferred_type = pd.api.types.infer_dtype(known_objects if len(known_objects) else objects, skipna=False)
    if inferred_type == "boolean":
        return _to_logical_vector(np.where(is_missing, NA_INTEGER, objects))
    if inferred_type == "integer" and np.abs(known_objects).max() <= _MAX_R_INTEGER:
        return to_integer_vector(np.where(is_missing, NA_INTEGER, objects))
    if inferred_type in ("integer", "floating", "mixed-integer-float"):
        return _to_double_vector(np.where(is_missing, np.nan, objects).astype(float))
    if len(known_objects) and isinstance(known_objects[0], datetime.date | np.datetime64):
        return to_time_vector(pd.DatetimeIndex(objects))
    return to_character_vector([str(scalar) for scalar in scalars], np.flatnonzero(is_missing))


class _VectorBuffer:
    """A read-only array interface to the memory of an R vector, which keeps R from freeing it."""

    def __init__(self, vector: Sexp, dtype: type) -> None:
        self.vector = vector
        address = int(ffi.cast("uintptr_t", vector._R_GET_PTR(vector.__sexp__._cdata)))
        self.__array_interface__ = {
            "data": (address, True),
            "shape": (len(vector),),
            "typestr": np.dtype(dtype).str,
            "version": 3,
        }


def read_numbers(vector: Sexp) -> np.ndarray:
    """Return a double, integer or logical vector as an array. Numbers without NA are not copied.

    NA becomes NaN, or None in a logical vector.
    """
    # The minimum shows whether any value is NA, without a mask of the size of a whole matrix.
    if vector.typeof == rinterface.RTYPES.REALSXP:
        values = np.asarray(_VectorBuffer(vector, np.float64))
        if not np.isnan(values.min(initial=0)):
            return values
        return np.where(np.isnan(values), np.nan, values)  # R's NA may be a signalling NaN; NumPy warns.
    values = np.asarray(_VectorBuffer(vector, np.int32))
    has_missing = values.min(initial=0) == NA_INTEGER
    if vector.typeof == rinterface.RTYPES.LGLSXP:
        booleans = values.astype(bool)
        return np.where(values == NA_INTEGER, np.array(None), booleans) if has_missing else booleans
    return np.where(values == NA_INTEGER, np.nan, values) if has_missing else values


def read_strings(vector: Sexp) -> np.ndarray:
    """Return a vector as an object array of strings. NA becomes None."""
    raw_vector, missing_indices = call_r("pack_text", vector)
    packed_text = np.asarray(_VectorBuffer(raw_vector, np.uint8)).tobytes().decode()
    strings = np.array(packed_text.split("\0")[:-1], dtype=object)
    strings[[index - 1 for index in missing_indices]] = None
    return strings


def read_vector(vector: Sexp, attributes: dict[str, Sexp]) -> np.ndarray | pd.Categorical:
    """Return the values of an atomic vector, without its names or dimensions."""
    if vector.typeof == rinterface.RTYPES.STRSXP:
        return read_strings(vector)
    values = read_numbers(vector)
    classes = list(attributes.get("class", ()))
    if "factor" in classes:
        levels = pd.Categorical(read_strings(attributes["levels"]))  # A level may itself be NA.
        codes = np.nan_to_num(values).astype(int) - 1
        categorical = levels.take(codes, allow_fill=True)
        return categorical.set_categories(levels.dropna().tolist(), ordered="ordered" in classes)
    if "Date" in classes:
        return pd.to_datetime(values, unit="D").to_numpy()
    if "POSIXct" in classes:
        return pd.to_datetime(values, unit="s").to_numpy()
    return values
