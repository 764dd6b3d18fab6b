"""Expressions as infix text. The formula and the assay sheet each subclass the formatter."""

from enum import IntEnum
from typing import ClassVar, NamedTuple

from . import nodes


class Precedence(IntEnum):
    SUM = 1
    PRODUCT = 2
    POWER = 3
    ATOM = 4


class Fragment(NamedTuple):
    """Text, with the precedence of its outermost operator."""

    text: str
    precedence: Precedence = Precedence.ATOM


_PRECEDENCES = {
    "+": Precedence.SUM,
    "-": Precedence.SUM,
    "*": Precedence.PRODUCT,
    "/": Precedence.PRODUCT,
    "^": Precedence.POWER,
}


def format_number(value: float) -> str:
    """Return a number with up to 10 significant digits."""
    return f"{value:.10g}"


def format_cpm_name(node: nodes.PerMillion) -> str:
    """Return the name of the function that gives counts per million. Each assay has its own."""
    assay_name = node.total.assay_name if isinstance(node.total, nodes.LibraryTotal) else ""
    return nodes.qualify_name("CPM", assay_name)


class InfixFormatter:
    """Formats expressions with as few parentheses as possible.

    The rules for missing values (`MissingIf`, `FillMissing`) have no infix form. They are left out, for the
    caller to state separately. A `Variable` appears as its name.
    """

    minus_sign: ClassVar[str] = "-"
    times_sign: ClassVar[str] = "*"
    power_operator: ClassVar[str] = " ^ "

    def format(self, node: nodes.Expression, min_precedence: int = Precedence.SUM) -> str:
        """Return the text of a node, in parentheses if it binds less tightly than `min_precedence`."""
        text, precedence = self.format_node(node)
        return f"({text})" if precedence < min_precedence else text

    def format_node(self, node: nodes.Expression) -> Fragment:
        """Return the text of a node without outer parentheses. A subclass overrides this for some nodes."""
        match node:
            case nodes.MissingIf(operand) | nodes.FillMissing(operand):
                return self.format_node(operand)
            case nodes.Constant(value):
                return Fragment(format_number(value), Precedence.SUM if value < 0 else Precedence.ATOM)
            case nodes.Negation(operand):
                return Fragment(self.minus_sign + self.format(operand, Precedence.PRODUCT), Precedence.SUM)
            case nodes.Arithmetic():
                return self._format_arithmetic(node)
            case nodes.ZScore(operand, center, scale):
                return self.format_node((operand - nodes.Constant(center)) / nodes.Constant(scale))
            case nodes.WeightedSum(intercept, coefficients, operands):
                terms = [self.format(operand, Precedence.PRODUCT) for operand in operands]
                return Fragment(self.format_sum(intercept, list(coefficients), terms), Precedence.SUM)
        return Fragment(self._format_atom(node))

    def format_sum(self, intercept: float, weights: list[float], terms: list[str]) -> str:
        """Return the text of intercept + weight * term + ..., with each weight's sign as the operator."""
        text = format_number(intercept)
        for weight, term in zip(weights, terms, strict=True):
            sign = self.minus_sign if weight < 0 else "+"
            text += f" {sign} {format_number(abs(weight))} {self.times_sign} {term}"
        return text

    def _format_arithmetic(self, node: nodes.Arithmetic) -> Fragment:
        precedence = _PRECEDENCES[node.operator]
        operators = {"-": f" {self.minus_sign} ", "*": f" {self.times_sign} ", "^": self.power_operator}
        operator = operators.get(node.operator, f" {node.operator} ")
        left = self.format(node.left, Precedence.ATOM if node.operator == "^" else precedence)
        right = self.format(node.right, precedence + 1)
        return Fragment(left + operator + right, precedence)

    def _format_atom(self, node: nodes.Expression) -> str:
        """Return the text of a name or a function call."""
        match node:
            case nodes.Measurement(feature, quantity):
                return f"Ct({feature})" if quantity == "Ct" else feature
            case nodes.NumericCovariate(column):
                return f"[{column}]"
            case nodes.CategoryIndicator(column, level):
                return f"[{column}={level}]"
            case nodes.Variable(name):
                return name
            case nodes.LibraryTotal(features):
                return f"(sum of the {len(features)} training features)"
            case nodes.PerMillion(operand):
                return f"{format_cpm_name(node)}({self.format(operand)})"
            case nodes.Log2(operand, offset):
                return f"log2({self.format(operand + nodes.Constant(offset) if offset else operand)})"
            case nodes.Exp(operand):
                return f"exp({self.format(operand)})"
            case nodes.Clamp(operand, lower, upper):
                text = self.format(operand, Precedence.PRODUCT)
                return f"min(max({text}, {format_number(lower)}), {format_number(upper)})"
            case nodes.Aggregate(function, operands):
                return f"{function}({', '.join(map(self.format, operands))})"
            case nodes.MeanDeviation(operands, centres):
                deviations = (
                    f"{self.format(operand)} {self.minus_sign} ({format_number(centre)})"
                    for operand, centre in zip(operands, centres, strict=True)
                )
                return f"mean({', '.join(deviations)})"
        raise TypeError(f"{type(node).__name__} is not a node type of the scoring expression.")
