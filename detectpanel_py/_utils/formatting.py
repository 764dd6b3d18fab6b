"""Formatting of names, counts and lists for messages."""

import difflib
from collections.abc import Iterable

_MAX_UNKNOWN_NAMES = 5
_MIN_SIMILARITY = 0.5


def format_names(names: Iterable[object], max_count: int = 8) -> str:
    """Return the first `max_count` names in quotes, and the count of the others: "'a', 'b' and 3 more"."""
    names = list(names)
    text = ", ".join(repr(str(name)) for name in names[:max_count])
    if len(names) <= max_count:
        return text
    return f"{text} and {len(names) - max_count} more"


def format_unknown_names(names: Iterable[object], known_names: Iterable[object]) -> str:
    """Return the first few `names` in quotes, each with the most similar of `known_names`."""
    names = list(names)
    known_by_casefold = {str(name).casefold(): str(name) for name in known_names}
    entries = []
    for name in map(str, names[:_MAX_UNKNOWN_NAMES]):
        matches = difflib.get_close_matches(name.casefold(), known_by_casefold, n=1, cutoff=_MIN_SIMILARITY)
        suggestion = f" (nearest: {known_by_casefold[matches[0]]!r})" if matches else ""
        entries.append(f"{name!r}{suggestion}")
    text = ", ".join(entries)
    if len(entries) == len(names):
        return text
    return f"{text} and {len(names) - len(entries)} more"


def pluralize(count: int, noun: str) -> str:
    """Return the count with its noun: "1 sample" or "1,200 samples"."""
    suffix = "" if count == 1 else "s"
    return f"{count:,} {noun}{suffix}"


def join_words(items: Iterable[object], conjunction: str = "and") -> str:
    """Return the items as prose: "a, b and c"."""
    *leading_items, last_item = map(str, items)
    if not leading_items:
        return last_item
    return f"{', '.join(leading_items)} {conjunction} {last_item}"
