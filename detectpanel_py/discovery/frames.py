"""Constructors of small tables whose columns keep their dtypes even without rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd


def build_typed_table(rows: Sequence[Sequence[Any]], dtypes: Mapping[str, type]) -> pd.DataFrame:
    """Return a table of `rows`, with the column names and dtypes of `dtypes` in order."""
    columns: dict[str, np.ndarray] = {}
    for index, (name, dtype) in enumerate(dtypes.items()):
        columns[name] = np.array([row[index] for row in rows], dtype)
    return pd.DataFrame(columns)


def build_single_row_table(row: Mapping[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: np.array([value]) for name, value in row.items()})
