"""The nodes of a scoring expression whose value is a label: a class, a risk group or a zone."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ..types import Label
from .nodes import Expression, SampleData


@dataclass(frozen=True)
class IntervalLabel:
    """The label of the interval that holds the operand. Each threshold belongs to the interval above it.

    Attributes:
        thresholds: The limits between the intervals, in ascending order.
        labels: One more than there are thresholds.
    """

    operand: Expression
    thresholds: tuple[float, ...]
    labels: tuple[Label, ...]

    def evaluate(self, data: SampleData) -> np.ndarray:
        """Return each sample's label."""
        indices = np.searchsorted(self.thresholds, self.operand.evaluate(data), side="right")
        return np.array(self.labels, object)[indices]


@dataclass(frozen=True)
class ArgMaxLabel:
    """The label of the largest operand; of the first one in a tie."""

    operands: tuple[Expression, ...]
    labels: tuple[Label, ...]

    def evaluate(self, data: SampleData) -> np.ndarray:
        """Return each sample's label."""
        indices = np.argmax([operand.evaluate(data) for operand in self.operands], axis=0)
        return np.array(self.labels, object)[indices]


Decision: TypeAlias = IntervalLabel | ArgMaxLabel
