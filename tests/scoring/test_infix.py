"""Infix text has the parentheses that its meaning needs, and no others."""

import pytest

from detectpanel_py.scoring.infix import InfixFormatter
from detectpanel_py.scoring.nodes import Constant, Exp, FillMissing, Log2, Measurement, MissingIf, ZScore

A, B, C = (Measurement(name, "count") for name in "ABC")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (A - B - C, "A - B - C"),
        (A - (B - C), "A - (B - C)"),
        ((A + B) * C, "(A + B) * C"),
        (A / (B * C), "A / (B * C)"),
        ((A**B) ** C, "(A ^ B) ^ C"),
        (Constant(-2) ** A, "(-2) ^ A"),
        (Exp(-(A + B)), "exp(-(A + B))"),
        (Log2(A / B, 0.5), "log2(A / B + 0.5)"),
        (ZScore(A, -1.5, 2), "(A - (-1.5)) / 2"),
        (FillMissing(MissingIf(A + B, at_most=0), 1) * C, "(A + B) * C"),
    ],
)
def test_format_places_parentheses_by_precedence(expression, expected):
    assert InfixFormatter().format(expression) == expected
