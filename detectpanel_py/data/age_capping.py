"""Top-coding of extreme ages, which could identify a patient, in a model's ranges and in summary tables."""

import re

from .disclosure import MAX_AGE

_AGE_COLUMN = re.compile(r"(?i:(?<![a-z])(age|alter|edad|leeftijd|years?|yrs?))|Age")
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?")
_MAX_AGE_IN_YEARS = 130  # A larger age is in months or days.


def _exceeds_max_age(column_name: str, value: float) -> bool:
    """Return whether `value` of the column `column_name` is an age in years above `MAX_AGE`."""
    return MAX_AGE < value <= _MAX_AGE_IN_YEARS and bool(_AGE_COLUMN.search(column_name))


def cap_age(column_name: str, value: float) -> float:
    """Return `value`, lowered to `MAX_AGE` if it is an age in years above that."""
    return float(MAX_AGE if _exceeds_max_age(column_name, value) else value)


def is_extreme_age(column_name: str, text: str) -> bool:
    """Return whether `text` is an age above `MAX_AGE` in completed years."""
    return bool(_NUMBER.fullmatch(text)) and _exceeds_max_age(column_name, float(text) // 1)


def cap_ages_in_text(column_name: str, text: str) -> str:
    """Return `text`, a summary of the column `column_name`, with ">89" in place of each extreme age."""

    def cap_number(match: re.Match[str]) -> str:
        return f">{MAX_AGE}" if is_extreme_age(column_name, match[0]) else match[0]

    return _NUMBER.sub(cap_number, text)
