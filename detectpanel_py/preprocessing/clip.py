"""Winsorisation of the markers, so that no extreme value decides a weight or a call."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..config.settings import Settings
from ..scoring.expression import InputExpression
from ..scoring.nodes import Clamp
from .samples import Samples
from .step import ExpressionContext, Inputs, Step

_SMALLEST_CLASS_DIVISOR = 3  # A tail holds at most a third as many samples as the smallest class.


@dataclass(frozen=True, eq=False)
class Clip(Step):
    """Clips each marker to a pair of order statistics of its training values.

    Attributes:
        share: The largest fraction of the training values that is clipped at each end.
        inputs: The names of the inputs that come from markers.
        low: Each one's lower limit.
        high: Each one's upper limit.
    """

    name = "clip"

    share: float
    inputs: list[str]
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def is_enabled(cls, settings: Settings) -> bool:
        return bool(settings.model.clip)

    @classmethod
    def fit(cls, inputs: Inputs, training: Samples, settings: Settings) -> Self:
        fraction = settings.model.clip or 0.0
        # A rare class must not vanish in a tail.
        class_counts = np.bincount(training.y)
        max_tail_count = class_counts[class_counts > 0].min() / _SMALLEST_CLASS_DIVISOR
        tail_count = int(min(fraction * len(training), max_tail_count))

        is_marker = inputs.is_marker
        sorted_values = inputs.values[is_marker]
        sorted_values.sort()
        limits = sorted_values[:, [tail_count, -1 - tail_count]].T
        # Clipping must not make a marker constant, as it would one that is seldom detected.
        low, high = np.where(limits[0] == limits[1], sorted_values[:, [0, -1]].T, limits)
        return cls(fraction, np.array(inputs.names, object)[is_marker].tolist(), low, high)

    def apply(self, inputs: Inputs, samples: Samples) -> Inputs:
        limits = np.repeat([[-np.inf], [np.inf]], len(inputs.names), axis=1)
        limits[:, inputs.is_marker] = self.low, self.high
        values = np.maximum(inputs.values, limits[0, :, None])
        return inputs.with_values(np.minimum(values, limits[1, :, None], out=values))

    def describe(self) -> str:
        percent = 100 * self.share
        return f"Each marker was clipped at up to {percent:g}% from either end of its training values."

    def build_expressions(
        self, inputs: list[InputExpression], context: ExpressionContext
    ) -> list[InputExpression]:
        clipped = list(inputs)
        marker_rows = [row for row, entry in enumerate(inputs) if entry.marker is not None]
        for row, low, high in zip(marker_rows, self.low.tolist(), self.high.tolist(), strict=True):
            clipped[row] = inputs[row]._replace(expression=Clamp(inputs[row].expression, low, high))
        return clipped
