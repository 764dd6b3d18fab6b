"""A scoring expression as the text of `PanelModel.formula`.

Exports identify a model by a hash of this text, so the text of an existing model must never change.
"""

import numpy as np

from . import nodes
from .expression import ScoringExpression
from .infix import Fragment, InfixFormatter, Precedence, format_cpm_name


class _FormulaFormatter(InfixFormatter):
    def format_node(self, node: nodes.Expression) -> Fragment:
        match node:
            case nodes.Arithmetic("-", left, nodes.Variable(cancels_in_score=True)):
                return self.format_node(left)
            case nodes.WeightedSum():
                return super().format_node(_fold_standardisation(node))
        return super().format_node(node)


def _fold_standardisation(score: nodes.WeightedSum) -> nodes.WeightedSum:
    """Return the same sum, with its operands' centres and scales folded into its numbers."""
    z_scores = [
        operand if isinstance(operand, nodes.ZScore) else nodes.ZScore(operand, 0.0, 1.0)
        for operand in score.operands
    ]
    slopes = np.array(score.coefficients) / np.array([z_score.scale for z_score in z_scores])
    intercept = score.intercept - slopes @ np.array([z_score.center for z_score in z_scores])
    return nodes.WeightedSum(intercept, tuple(slopes), tuple(z_score.operand for z_score in z_scores))


def _format_definitions(formatter: InfixFormatter, roots: list[nodes.Expression]) -> list[str]:
    """Return a line for each function and variable that the trees use."""
    lines = [
        f"{format_cpm_name(node)}(x) = 1e6 * x / {formatter.format(node.total, Precedence.POWER)}"
        for node in nodes.find_nodes(nodes.PerMillion, *roots)
    ]
    for variable in nodes.find_nodes(nodes.Variable, *roots):
        definition = formatter.format(variable.definition)
        if variable.cancels_in_score:
            lines.append(
                f"If a marker is not detected, its term is its fill + {definition}, over those that are"
            )
        else:
            lines.append(f"{variable.name} = {definition}")
    return list(dict.fromkeys(lines))


def format_formula(expression: ScoringExpression) -> str:
    """Return the scores, the definitions that they use and the decision rule, one to a line."""
    formatter = _FormulaFormatter()
    scores = [formatter.format(score) for score in expression.sums]
    roots = [expression.marker_transform, *(entry.expression for entry in expression.inputs)]
    definitions = _format_definitions(formatter, roots)
    if expression.reference_study is not None:
        definitions.append(f"Values are on the scale of study {expression.reference_study!r}")
    return "\n".join(expression.rule.format_formula(scores, definitions))
