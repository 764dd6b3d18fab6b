"""Imputation by the training median, or by the training minimum where missing means "not detected"."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from .._kernels.compensated_sum import MEDIAN, summarise_rows
from ..config.settings import Settings
from ..data.assay_names import get_assay_name
from ..scoring.expression import InputExpression
from ..scoring.nodes import FillMissing
from .samples import Samples
from .step import DerivedFields, ExpressionContext, Inputs, Step

# Failed wells and spots are rarer than this, so a marker that is missing more often is near its limit of
# detection.
CENSORED_MISSING_RATE = 0.2


def find_low_filled_inputs(inputs: Inputs, settings: Settings) -> np.ndarray:
    """Return for each input of the training samples whether a missing value means "too low to detect"."""
    is_missing = np.isnan(inputs.values)
    max_missing_count = CENSORED_MISSING_RATE * inputs.values.shape[1]
    is_often_missing = is_missing.any() and is_missing.sum(axis=1) > max_missing_count
    return inputs.is_marker & (is_often_missing | flag_absent_is_low(inputs.names, settings))


def flag_absent_is_low(features: Iterable[str], settings: Settings) -> np.ndarray | bool:
    """Return whether the assay of each of `features` counts any missing value as too low to detect."""
    if not settings.assays:
        return settings.assay.absent_is_low
    low_assays = {name for name, assay in settings.assays.items() if assay.absent_is_low}
    return np.array([get_assay_name(feature) in low_assays for feature in features], bool)


def describe_fill(missing_is_low: bool) -> str:
    """Return a noun phrase for the value that replaces a missing one."""
    if missing_is_low:
        return "the training samples' lowest abundance"
    return (
        "the training samples' median, or their lowest value for a marker missing in over "
        f"{CENSORED_MISSING_RATE:.0%} of them"
    )


@dataclass(frozen=True, eq=False)
class Impute(Step):
    """Replaces each missing value with a constant for its input.

    Attributes:
        fill: Each input's constant.
        missing_rates: The fraction of each input's training values that were missing; None if not recorded.
    """

    name = "impute"

    fill: np.ndarray
    missing_rates: np.ndarray | None = None

    @classmethod
    def fit(cls, inputs: Inputs, training: Samples, settings: Settings) -> Self:
        uses_median = ~find_low_filled_inputs(inputs, settings)
        fill = np.fmin.reduce(inputs.values, axis=1)
        fill[uses_median] = summarise_rows(inputs.values[uses_median])[MEDIAN]  # Only a median needs a sort.
        return cls(np.where(np.isnan(fill), 0.0, fill), np.isnan(inputs.values).mean(axis=1))

    def apply(self, inputs: Inputs, samples: Samples) -> Inputs:
        is_missing = np.isnan(inputs.values)
        if not is_missing.any():
            return inputs
        return inputs.with_values(np.where(is_missing, self.fill[:, None], inputs.values))

    def get_model_fields(self, input_names: list[str]) -> DerivedFields:
        return {"fill": pd.Series(self.fill, input_names, float)}

    def build_expressions(
        self, inputs: list[InputExpression], context: ExpressionContext
    ) -> list[InputExpression]:
        return [
            entry._replace(expression=FillMissing(entry.expression, fill))
            for entry, fill in zip(inputs, self.fill.tolist(), strict=True)
        ]
