"""Standardisation of each input by its training mean and SD."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from .._kernels.compensated_sum import compute_mean_and_sd
from ..config.settings import Settings
from ..scoring.expression import InputExpression
from ..scoring.nodes import ZScore
from .samples import Samples
from .step import DerivedFields, ExpressionContext, Inputs, Step


@dataclass(frozen=True, eq=False)
class Standardise(Step):
    """Subtracts each input's `center` and divides by its `scale`, which is 1 for a constant input."""

    name = "standardise"

    center: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, inputs: Inputs, training: Samples, settings: Settings) -> Self:
        mean, sd = compute_mean_and_sd(inputs.values)
        return cls(mean, np.where(sd > 0, sd, 1.0))

    def apply(self, inputs: Inputs, samples: Samples) -> Inputs:
        values = inputs.values - self.center[:, None]
        values /= self.scale[:, None]
        return inputs.with_values(values)

    def get_model_fields(self, input_names: list[str]) -> DerivedFields:
        return {
            "center": pd.Series(self.center, input_names, float),
            "scale": pd.Series(self.scale, input_names, float),
        }

    def build_expressions(
        self, inputs: list[InputExpression], context: ExpressionContext
    ) -> list[InputExpression]:
        return [
            entry._replace(expression=ZScore(entry.expression, center, scale))
            for entry, center, scale in zip(inputs, self.center.tolist(), self.scale.tolist(), strict=True)
        ]
