"""Conversion of users' labels and names to text."""

from collections.abc import Iterable

import numpy as np


def format_label(value: object) -> str:
    """Return a label as text. An integer gives the same text whether it is stored as 7 or 7.0."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def normalize_label(label: object) -> str:
    """Return a label as text in lower case, with each run of whitespace reduced to one space."""
    return " ".join(format_label(label).split()).casefold()


def coerce_names(names: object) -> tuple[str, ...]:
    """Return None, one name or an iterable of names as a tuple of distinct strings."""
    if names is None:
        return ()
    if isinstance(names, str) or not isinstance(names, Iterable):
        return (format_label(names),)
    labels = [format_label(name) for name in names]
    if isinstance(names, set | frozenset):  # A set's order changes from run to run.
        labels.sort()
    return tuple(dict.fromkeys(labels))
