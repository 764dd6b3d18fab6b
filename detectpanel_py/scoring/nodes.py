"""The node types of a scoring expression.

The set of node types is closed: a renderer that handles these can render any model, whatever its steps. Each
node's `evaluate` is the reference for its meaning. It returns one value per sample. NaN is a missing value,
and it propagates unless the node says otherwise.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Literal, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from .._utils.names import normalize_label

Operator: TypeAlias = Literal["+", "-", "*", "/", "^"]
_UFUNCS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}


@dataclass(frozen=True, eq=False)
class SampleData:
    """The samples for which expressions are evaluated.

    Attributes:
        measurements: Untransformed values, features x samples.
        covariates: The covariates, samples x columns, in the same sample order.
        cache: The values of shared nodes. A value that is entered beforehand overrides the node.
    """

    measurements: pd.DataFrame
    covariates: pd.DataFrame = field(default_factory=pd.DataFrame)
    cache: dict[Expression, np.ndarray] = field(default_factory=dict)

    @property
    def sample_count(self) -> int:
        return self.measurements.shape[1]


@dataclass(frozen=True)
class Expression(ABC):
    """A node with a numeric value. The operators + - * / ** build further nodes."""

    @abstractmethod
    def evaluate(self, data: SampleData) -> np.ndarray:
        """Return the node's value for each sample."""

    @property
    def children(self) -> list[Expression]:
        """The direct operands, from left to right."""
        children: list[Expression] = []
        for node_field in fields(self):
            value = getattr(self, node_field.name)
            candidates = value if isinstance(value, tuple) else (value,)
            if candidates and isinstance(candidates[0], Expression):
                children.extend(candidates)
        return children

    def __neg__(self) -> Expression:
        return Negation(self)

    def __add__(self, other: Expression) -> Expression:
        return Arithmetic("+", self, other)

    def __sub__(self, other: Expression) -> Expression:
        return Arithmetic("-", self, other)

    def __mul__(self, other: Expression) -> Expression:
        return Arithmetic("*", self, other)

    def __truediv__(self, other: Expression) -> Expression:
        return Arithmetic("/", self, other)

    def __pow__(self, other: Expression) -> Expression:
        return Arithmetic("^", self, other)


NodeT = TypeVar("NodeT", bound=Expression)


def qualify_name(name: str, assay_name: str) -> str:
    """Return the name of a value that each of several assays has; `name` if `assay_name` is empty."""
    return f"{name}[{assay_name}]" if assay_name else name


def walk_tree(root: Expression) -> Iterator[Expression]:
    """Yield every node of a tree, each after its operands."""
    for child in root.children:
        yield from walk_tree(child)
    yield root


def find_nodes(node_type: type[NodeT], *roots: Expression) -> list[NodeT]:
    """Return the distinct nodes of a type in these trees, each after its operands."""
    matches = (node for root in roots for node in walk_tree(root) if isinstance(node, node_type))
    return list(dict.fromkeys(matches))


@dataclass(frozen=True)
class Constant(Expression):
    value: float

    def evaluate(self, data: SampleData) -> np.ndarray:
        return np.full(data.sample_count, self.value, float)


@dataclass(frozen=True)
class Measurement(Expression):
    """A feature's untransformed value. `quantity` names it: "Ct", "count", "amount" or "measurement"."""

    feature: str
    quantity: str

    def evaluate(self, data: SampleData) -> np.ndarray:
        return data.measurements.loc[self.feature].to_numpy(float)


@dataclass(frozen=True)
class NumericCovariate(Expression):
    column: str

    def evaluate(self, data: SampleData) -> np.ndarray:
        return data.covariates[self.column].to_numpy(float)


@dataclass(frozen=True)
class CategoryIndicator(Expression):
    """1 if the covariate is `level`, 0 if it is another of `levels`, and otherwise missing.

    Labels are compared without regard to letter case and extra spaces.
    """

    column: str
    level: str
    levels: tuple[str, ...]

    def evaluate(self, data: SampleData) -> np.ndarray:
        indicators = {normalize_label(level): float(level == self.level) for level in self.levels}
        labels = data.covariates[self.column].map(normalize_label, na_action="ignore")
        return np.array([indicators.get(label, np.nan) for label in labels], float)


@dataclass(frozen=True)
class LibraryTotal(Expression):
    """The sum of the counts of `features`; missing unless it is positive.

    The sum skips missing counts. It is then divided by 1 minus the sum of their `missing_fractions`, which
    are the fractions of the reads that those features are assumed to hold.
    """

    features: tuple[str, ...]
    missing_fractions: tuple[float, ...]
    assay_name: str = ""  # empty unless the panel uses several assays

    def evaluate(self, data: SampleData) -> np.ndarray:
        if self not in data.cache:
            counts = data.measurements.loc[list(self.features)].to_numpy(float)
            lost_fraction = np.array(self.missing_fractions) @ np.isnan(counts)
            total = np.nansum(counts, axis=0)
            data.cache[self] = np.where(total > 0, total, np.nan) / (1 - lost_fraction)
        return data.cache[self]


@dataclass(frozen=True)
class Variable(Expression):
    """A named intermediate value, which a renderer defines once.

    Attributes:
        cancels_in_score: Whether it is subtracted from every marker of a score whose weights sum to zero. It
            then matters only when a marker is imputed.
    """

    name: str
    definition: Expression
    cancels_in_score: bool = False

    def evaluate(self, data: SampleData) -> np.ndarray:
        if self not in data.cache:
            data.cache[self] = self.definition.evaluate(data)
        return data.cache[self]


@dataclass(frozen=True)
class Negation(Expression):
    operand: Expression

    def evaluate(self, data: SampleData) -> np.ndarray:
        return -self.operand.evaluate(data)


@dataclass(frozen=True)
class Arithmetic(Expression):
    operator: Operator
    left: Expression
    right: Expression

    def evaluate(self, data: SampleData) -> np.ndarray:
        return _UFUNCS[self.operator](self.left.evaluate(data), self.right.evaluate(data))


@dataclass(frozen=True)
class Log2(Expression):
    """log2(operand + offset). A negative operand gives -log2(-operand + offset)."""

    operand: Expression
    offset: float = 0.0

    def evaluate(self, data: SampleData) -> np.ndarray:
        values = self.operand.evaluate(data)
        logarithms = np.log2(np.abs(values) + self.offset)
        return np.where(values < 0, -logarithms, logarithms)


@dataclass(frozen=True)
class Exp(Expression):
    operand: Expression

    def evaluate(self, data: SampleData) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.exp(self.operand.evaluate(data))


@dataclass(frozen=True)
class PerMillion(Expression):
    """1,000,000 * operand / total."""

    operand: Expression
    total: Expression

    def evaluate(self, data: SampleData) -> np.ndarray:
        return self.operand.evaluate(data) / (self.total.evaluate(data) / 1e6)


@dataclass(frozen=True)
class Aggregate(Expression):
    """A statistic of the operands that are not missing. If all are, the sum is 0 and the others missing."""

    function: Literal["sum", "mean", "median"]
    operands: tuple[Expression, ...]

    def evaluate(self, data: SampleData) -> np.ndarray:
        values = pd.DataFrame([operand.evaluate(data) for operand in self.operands])
        return values.agg(self.function).to_numpy(float)


@dataclass(frozen=True)
class MeanDeviation(Expression):
    """The mean of (operand - centre) over the operands that are not missing; missing if all are."""

    operands: tuple[Expression, ...]
    centres: tuple[float, ...]

    def evaluate(self, data: SampleData) -> np.ndarray:
        values = np.array([operand.evaluate(data) for operand in self.operands])
        deviations = values - np.array(self.centres)[:, None]
        counts = (~np.isnan(deviations)).sum(axis=0)
        return sum(np.nan_to_num(deviations)) / np.where(counts, counts, np.nan)


@dataclass(frozen=True)
class MissingIf(Expression):
    """The operand, or missing if it is `at_most` or less, over `above`, or one of `codes`."""

    operand: Expression
    at_most: float | None = None
    above: float | None = None
    codes: tuple[float, ...] = ()

    def evaluate(self, data: SampleData) -> np.ndarray:
        values = self.operand.evaluate(data)
        is_missing = np.isin(values, self.codes)
        if self.at_most is not None:
            is_missing |= values <= self.at_most
        if self.above is not None:
            is_missing |= values > self.above
        return np.where(is_missing, np.nan, values)


@dataclass(frozen=True)
class FillMissing(Expression):
    """The operand, or `value` if it is missing."""

    operand: Expression
    value: float

    def evaluate(self, data: SampleData) -> np.ndarray:
        values = self.operand.evaluate(data)
        return np.where(np.isnan(values), self.value, values)


@dataclass(frozen=True)
class Clamp(Expression):
    """The operand, clipped to the range from `lower` to `upper`."""

    operand: Expression
    lower: float
    upper: float

    def evaluate(self, data: SampleData) -> np.ndarray:
        return np.clip(self.operand.evaluate(data), self.lower, self.upper)


@dataclass(frozen=True)
class ZScore(Expression):
    """(operand - center) / scale."""

    operand: Expression
    center: float
    scale: float

    def evaluate(self, data: SampleData) -> np.ndarray:
        return (self.operand.evaluate(data) - self.center) / self.scale


@dataclass(frozen=True)
class WeightedSum(Expression):
    """The intercept plus the sum of coefficient * operand."""

    intercept: float
    coefficients: tuple[float, ...]
    operands: tuple[Expression, ...]

    def evaluate(self, data: SampleData) -> np.ndarray:
        total = np.full(data.sample_count, self.intercept, float)
        for coefficient, operand in zip(self.coefficients, self.operands, strict=True):
            total += coefficient * operand.evaluate(data)
        return total
