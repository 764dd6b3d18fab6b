"""Logarithms from the C library, as in R. NumPy's can differ in the last bit, which breaks exact ties."""

import math
from functools import lru_cache

import numpy as np

from .compiler import kernel

_TABLE_SIZE = 16_384  # The logarithms of the integers below this come from a lookup table.


@kernel
def _apply_signed_log(
    values: np.ndarray, offset: float, decimal: bool, table: np.ndarray, out: np.ndarray
) -> None:
    for index in range(len(values)):
        value = values[index]
        if value == np.floor(value) and 0 <= value < len(table):
            out[index] = table[np.uintp(value)]
        else:
            shifted = abs(value) + offset
            logarithm = math.log10(shifted) if decimal else math.log2(shifted)
            out[index] = -logarithm if value < 0 else logarithm


@lru_cache(maxsize=8)
def _build_lookup_table(offset: float, decimal: bool) -> np.ndarray:
    table = np.empty(_TABLE_SIZE)
    _apply_signed_log(np.arange(float(_TABLE_SIZE)), offset, decimal, np.empty(0), table)
    return table


def compute_signed_log(values: np.ndarray, offset: float = 1.0, *, decimal: bool = False) -> np.ndarray:
    """Return `log2(abs(values) + offset)`, or log10 with `decimal`, negated where `values` is negative.

    The result has the shape of `values`. With an `offset` of 1 the function is monotonic.
    """
    flat_values = np.require(values, float, ["C", "W"]).reshape(-1)
    table = _build_lookup_table(float(offset), decimal)
    out = np.empty(np.shape(values))
    _apply_signed_log(flat_values, float(offset), decimal, table, out.reshape(-1))
    return out
