"""Parsing of a design formula without evaluating it.

formulaic evaluates the terms of a formula as Python. So the user's formula is rebuilt from operators and from
identifiers that stand for its metadata columns.
"""

import keyword
import re
from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from ...data.identifiers import coerce_ids, get_column
from ...errors import InputError
from ...messages import Argument, Message

_OPERATOR_PATTERN = r"[-+*:()]|(?<![\w.])[01](?![\w.])"
_TOKENS_BEFORE_A_TERM = ("+", "-", "*", ":", "(")
_RESERVED_IDENTIFIERS = ("Intercept", "size_factors")  # PyDESeq2 adds columns of these names.
_COMPUTED_TERM_REMEDY = "Put any computed variable in a column of its own."


class ParsedFormula(NamedTuple):
    """A formula that is safe to evaluate.

    Attributes:
        formula: The formula, with an identifier in place of each column name.
        identifiers: The identifier of each metadata column that it uses.
        factor_columns: The columns that were written as factor(column) or C(column).
    """

    formula: str
    identifiers: dict[str, str]
    factor_columns: set[str]


def _compile_token_pattern(metadata: pd.DataFrame) -> re.Pattern[str]:
    """Return a pattern for one token. A column name matches whole, even with spaces or operators in it."""
    column_names = sorted(filter(None, coerce_ids(metadata.columns)), key=len, reverse=True)
    known_name = "|".join(map(re.escape, column_names))
    name = rf"`[^`]+`|(?:{known_name})(?![\w.])|[\w.]+"
    factor = rf"(?:factor|C)\(\s*(?P<factor>{name})\s*\)"
    return re.compile(rf"\s*(?:{factor}|(?P<operator>{_OPERATOR_PATTERN})|(?P<name>{name}))")


def _make_identifier(column_name: str, used_identifiers: Collection[str]) -> str:
    identifier = re.sub(r"\W|^(?=\d)", "_", column_name, flags=re.ASCII)
    while keyword.iskeyword(identifier) or identifier in (*used_identifiers, *_RESERVED_IDENTIFIERS):
        identifier += "_"
    return identifier


def parse_formula(design: str, metadata: pd.DataFrame) -> ParsedFormula:
    """Return the formula `design`, or raise an `InputError` if it holds more than columns and operators."""
    token_pattern = _compile_token_pattern(metadata)
    remaining_text = design.strip().removeprefix("~")
    tokens: list[str] = []
    identifiers: dict[str, str] = {}
    factor_columns = set()
    while remaining_text:
        match = token_pattern.match(remaining_text)
        if match is None or match.end() == 0:
            raise InputError(
                Message(
                    Argument("design"),
                    f" cannot be read from {remaining_text.strip()!r} on. It may hold columns of the sample "
                    "sheet, factor(column), the operators + - : * and parentheses.",
                ),
                _COMPUTED_TERM_REMEDY,
            )
        remaining_text = remaining_text[match.end() :]
        if match["operator"]:
            tokens.append(match["operator"])
            continue
        column_name = (match["factor"] or match["name"]).strip("`")
        get_column(metadata, column_name, "design")  # This raises if there is no such column.
        if tokens and tokens[-1] not in _TOKENS_BEFORE_A_TERM:
            raise InputError(Message(Argument("design"), f" needs one of + - : * before {column_name!r}."))
        if match["factor"]:
            factor_columns.add(column_name)
        if column_name not in identifiers:
            identifiers[column_name] = _make_identifier(column_name, identifiers.values())
        tokens.append(identifiers[column_name])
    terms = " ".join(tokens)
    if re.search(r"[\w)] \(", terms):
        raise InputError(Message(Argument("design"), " cannot call functions."), _COMPUTED_TERM_REMEDY)
    return ParsedFormula(f"~ {terms}", identifiers, factor_columns)
