"""The training range that a model stores for each input. That of a covariate must identify no subject."""

import numpy as np
import pandas as pd

from .._kernels.compensated_sum import MAXIMUM, MINIMUM, summarise_rows
from ..data.age_capping import cap_age
from ..data.disclosure import MIN_SUBJECT_COUNT
from ..preprocessing.step import Inputs


def _compute_shareable_range(values: np.ndarray, subjects: np.ndarray) -> tuple[float, float]:
    """Return the lowest and the highest value that `MIN_SUBJECT_COUNT` subjects reach."""
    by_subject = pd.Series(values).groupby(subjects).agg(["min", "max"]).dropna()
    if len(by_subject) < 2 * MIN_SUBJECT_COUNT:
        mean = float(np.nan_to_num(pd.Series(values).mean()))
        return mean, mean
    return (
        np.sort(by_subject["min"])[MIN_SUBJECT_COUNT - 1],
        np.sort(by_subject["max"])[-MIN_SUBJECT_COUNT],
    )


def compute_input_ranges(inputs: Inputs, subjects: np.ndarray) -> tuple[pd.Series, pd.Series]:
    """Return the `minimum` and `maximum` of a model with these unimputed inputs and subject codes."""
    limits = np.nan_to_num(summarise_rows(inputs.values)[[MINIMUM, MAXIMUM]])
    for row in np.flatnonzero(~inputs.is_marker):
        shareable_range = _compute_shareable_range(inputs.values[row], subjects)
        limits[:, row] = [cap_age(inputs.names[row], limit) for limit in shareable_range]
    return pd.Series(limits[0], inputs.names, float), pd.Series(limits[1], inputs.names, float)
