"""The levels of a sample-sheet column that groups the samples, such as studies or subgroups."""

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from .._utils.names import format_label
from ..errors import InputError
from .identifiers import get_column
from .labels import categorize_values


def get_level_names(values: pd.Series | np.ndarray, blank: str = "(missing)") -> np.ndarray:
    """Return each sample's level as text. Spellings that differ only in case or spacing are merged."""
    codes, labels = categorize_values(values)
    level_names = np.array([*map(format_label, labels), blank], dtype=object)
    return level_names[codes]  # The code of a missing value is -1, which selects `blank`.


def get_complete_levels(metadata: pd.DataFrame, column: str, argument: str) -> np.ndarray:
    """Return the level names of a `column` that may not be blank. Errors name it as the `argument` column."""
    names = get_level_names(get_column(metadata, column, argument), blank="")
    is_blank = names == ""
    if is_blank.any():
        raise InputError(
            f"The {argument} column {column!r} is blank for {format_names(metadata.index[is_blank])}.",
            "Fill it in, or leave those samples out.",
        )
    return names
