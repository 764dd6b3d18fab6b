"""Encoding of users' labels as integer codes."""

import re
from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._utils.formatting import format_names
from .._utils.names import normalize_label
from ..errors import InputError
from ..messages import Argument, Message
from ..types import Label
from .missing_codes import EMPTY_CELL_CODES, flag_missing_codes

# Labels of the negative class, without spaces and punctuation.
_NEGATIVE_CLASS_WORDS = frozenset(
    {"control", "controls", "ctrl", "ctr", "ctl", "normal", "healthy", "healthycontrol", "healthycontrols"}
    | {"healthydonor", "hc", "negative", "neg", "no", "false", "benign", "reference", "unaffected"}
)
_BOOLEAN_SYNONYMS = {"1": "true", "0": "false", "true": "1", "false": "0"}


class BinaryLabels(NamedTuple):
    """An encoded outcome of two classes. `y` is 1 for positive, 0 for negative and -1 for missing."""

    y: np.ndarray
    positive: Label
    negative: Label


def _to_builtin_label(label: object) -> Label:
    """Return a label as a Python bool, int, float or stripped string. 7.0 becomes 7."""
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, float) and label.is_integer():
        return int(label)
    return label if isinstance(label, int | float) else str(label).strip()


def factorize_values(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return what `pandas.factorize` does. An unhashable cell, such as a list, is compared as text."""
    try:
        return pd.factorize(values)
    except TypeError:
        cells = [cell if pd.api.types.is_scalar(cell) else str(cell) for cell in values]
        return pd.factorize(np.array(cells, object))


def categorize_values(values: ArrayLike) -> tuple[np.ndarray, list[Label]]:
    """Return each value's code, and the labels in order of first appearance.

    An empty cell has the code -1. Spellings that differ in letter case or whitespace are one category, whose
    label is the most frequent of them.
    """
    spelling_codes, spellings = factorize_values(np.asarray(values, dtype=object))
    frequencies = np.bincount(spelling_codes[spelling_codes >= 0], minlength=len(spellings))
    keys = [normalize_label(spelling) for spelling in spellings]
    spelling_index_by_key: dict[str, int] = {}
    for index, key in enumerate(keys):
        if key in EMPTY_CELL_CODES:
            continue
        if key not in spelling_index_by_key or frequencies[index] > frequencies[spelling_index_by_key[key]]:
            spelling_index_by_key[key] = index
    code_by_key = {key: code for code, key in enumerate(spelling_index_by_key)}
    code_by_spelling = np.array(
        [*(code_by_key.get(key, -1) for key in keys), -1]
    )  # -1 selects the last entry.
    labels = [_to_builtin_label(spellings[index]) for index in spelling_index_by_key.values()]
    return code_by_spelling[spelling_codes], labels


def encode_labels(values: ArrayLike, keep: Iterable[object] = ()) -> tuple[np.ndarray, list[Label]]:
    """Return what `categorize_values` does, with -1 also for the missing-value codes not in `keep`."""
    codes, labels = categorize_values(values)
    return drop_labels(codes, labels, np.array(flag_missing_codes(labels, keep), bool))


def drop_labels(
    codes: np.ndarray, labels: list[Label], is_dropped: np.ndarray
) -> tuple[np.ndarray, list[Label]]:
    """Return the codes and labels without the labels in the mask `is_dropped`, whose codes become -1."""
    new_codes = np.where(is_dropped, -1, (~is_dropped).cumsum() - 1)
    return np.append(new_codes, -1)[codes], list(compress(labels, ~is_dropped))


def find_label(label: object, labels: list[Label]) -> int | None:
    """Return the index of `label`, or None. Case and type are ignored: 1, 1.0, "1" and True are equal."""
    keys = [normalize_label(candidate) for candidate in labels]
    key = normalize_label(label)
    if key not in keys:
        key = _BOOLEAN_SYNONYMS.get(key, key)
    return keys.index(key) if key in keys else None


def encode_binary_outcome(
    values: ArrayLike, positive: object = None, name: str = "the outcome"
) -> BinaryLabels:
    """Encode the values of an outcome with two classes. See `encode_binary`."""
    codes, labels = encode_labels(values, keep=[] if positive is None else [positive])
    return encode_binary(codes, labels, positive, name)


def encode_binary(codes: np.ndarray, labels: list[Label], positive: object, name: str) -> BinaryLabels:
    """Return 1 for the `positive` label and 0 for the other. `name` is the outcome's name in messages.

    If `positive` is None, it is inferred from the labels, and never from the order of the samples.
    """
    if len(labels) != 2:
        raise InputError(
            f"There must be exactly two classes in {name}, but there are {len(labels)}: "
            f"{format_names(labels)}.",
            "Keep the samples of two classes, or merge classes.",
        )
    positive_code = _infer_positive_code(labels, name) if positive is None else find_label(positive, labels)
    if positive_code is None:
        raise InputError(
            Message(Argument("positive", positive), f" is not a class of {name}."),
            f"Use {labels[0]!r} or {labels[1]!r}.",
        )
    y = np.where(codes < 0, -1, codes == positive_code)
    return BinaryLabels(y, positive=labels[positive_code], negative=labels[1 - positive_code])


def _infer_positive_code(labels: list[Label], name: str) -> int:
    """Return the index of 1 beside 0, or of the label beside a word such as "control"."""
    keys = [normalize_label(label) for label in labels]
    if sorted(keys) == ["0", "1"]:
        return keys.index("1")
    is_negative = [re.sub(r"[ _.-](?=\w)", "", key) in _NEGATIVE_CLASS_WORDS for key in keys]
    if sum(is_negative) != 1:
        raise InputError(
            f"It is not evident which class of {name} is the positive one.",
            Message("Pass ", Argument("positive", labels[0]), " or ", Argument("positive", labels[1]), "."),
        )
    return is_negative.index(False)
