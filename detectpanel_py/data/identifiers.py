"""Sample and feature ids. They are always text, and match across tables only where that is unambiguous."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from .._utils.formatting import format_names, format_unknown_names
from .._utils.names import format_label
from ..errors import InputError
from ..messages import Argument, Message

# featureCounts names a sample by its alignment file, such as star/S1_Aligned.sortedByCoord.out.bam.
_ALIGNMENT_FILE = re.compile(
    r"(?:.*[/\\])?(.+?)(?:[._-]?aligned)?(?:[._-](?:sorted|sortedbycoord|sort|out|dedup|markdup))*"
    r"\.(?:bam|sam|cram)"
)
# DIA-NN names a sample by the path of the instrument's file.
_RUN_FILE = re.compile(r"(?:.*[/\\])?(.+?)(?:\.(?:raw|wiff2?|mzml|dia))+|.*[/\\](.+)\.d")
_MAX_LISTED_COLUMNS = 20


def coerce_ids(labels: Iterable[object]) -> pd.Index:
    """Return `labels` as an index of strings."""
    index = labels if isinstance(labels, pd.Index) else pd.Index(labels, tupleize_cols=False)
    if index.inferred_type == "string" and not index.hasnans:
        return index
    return pd.Index([format_label(label) for label in index], dtype=object)


def require_unique(ids: pd.Index, description: str) -> None:
    """Raise `InputError` if `ids`, which the message calls `description`, have duplicates."""
    if not ids.is_unique:
        duplicates = format_names(ids[ids.duplicated()].unique())
        cause = Message("There are duplicate ", description, f": {duplicates}.")
        raise InputError(cause, "Rename, merge or remove the duplicates.")


def locate_names(names: Iterable[str], available: pd.Index, argument: str) -> np.ndarray:
    """Return the index in `available` of each name in `argument`. Raise `InputError` if one is absent."""
    names = list(names)
    if not names:  # get_indexer would hash every id.
        return np.empty(0, np.intp)
    indices = available.get_indexer(names)
    if (indices < 0).any():
        absent = format_unknown_names(compress(names, indices < 0), available)
        raise InputError(
            Message(Argument(argument), f" has names that are not in the data: {absent}."),
            "Check the spelling.",
        )
    return indices


def normalize_column_name(name: object) -> str:
    """Return a column's name in lower case, without surrounding whitespace."""
    return format_label(name).strip().casefold()


def get_column(table: pd.DataFrame, name: object, argument: str) -> pd.Series:
    """Return the metadata column that `argument` names. Letter case is ignored if no name matches exactly."""
    if not isinstance(name, str | int):
        raise InputError(
            Message(
                Argument(argument), f" must name a column of the sample sheet. {_describe_columns(table)}"
            )
        )
    matches = np.flatnonzero(coerce_ids(table.columns) == format_label(name))
    if len(matches) == 0:
        normalized_name = normalize_column_name(name)
        matches = np.flatnonzero(
            [normalize_column_name(column) == normalized_name for column in table.columns]
        )
    if len(matches) > 1:
        raise InputError(f"The sample sheet has {len(matches)} columns named {name!r}.", "Keep one.")
    if len(matches) == 0:
        raise InputError(
            Message(
                Argument(argument),
                f" is {format_unknown_names([name], table.columns)}, which is not a column of the sample "
                "sheet. ",
                _describe_columns(table),
            )
        )
    return table.iloc[:, matches[0]]


def _describe_columns(table: pd.DataFrame) -> str:
    return f"The columns are {format_names(table.columns, _MAX_LISTED_COLUMNS)}."


def normalize_id(identifier: str) -> str:
    """Return an id without the differences that programs introduce.

    These are letter case, whitespace, Unicode form, leading zeros, a file's directory and suffix, and the X
    and the dots of R's `make.names`.
    """
    key = "".join(unicodedata.normalize("NFC", identifier).split()).casefold()
    # The string tests skip the slower patterns for most ids.
    if key.endswith("am") and (match := _ALIGNMENT_FILE.fullmatch(key)):
        key = match[1]
    elif "." in key and (match := _RUN_FILE.fullmatch(key)):
        key = match[1] or match[2]
    if key.startswith("x") and key[1:2].isdecimal():
        key = key[1:]
    if key.isdecimal():
        return key.lstrip("0") or "0"
    return key.replace("-", ".")


def match_ids(requested: pd.Index, available: pd.Index) -> np.ndarray:
    """Return for each `requested` id its index in `available`, whose ids are unique, or -1.

    Exact matches take precedence. The rest match by `normalize_id` if only one id on each side has that form.
    """
    indices = available.get_indexer(requested)
    unmatched = np.flatnonzero(indices < 0)
    matched_count = len(requested) - len(unmatched)
    if len(unmatched) == 0 or matched_count >= len(available):
        return indices
    requested_keys = [normalize_id(identifier) for identifier in requested]
    available_keys = [normalize_id(identifier) for identifier in available]
    key_counts = Counter(requested_keys + available_keys)
    used_indices = set(indices.tolist())
    index_by_key = {
        key: index
        for index, key in enumerate(available_keys)
        if key_counts[key] == 2 and index not in used_indices
    }
    indices[unmatched] = [index_by_key.get(requested_keys[index], -1) for index in unmatched]
    return indices


def align_vector(values: Any, samples: pd.Index, argument: str, *, reordered: bool = False) -> pd.Series:
    """Return `values` as a Series that is indexed by `samples`.

    Args:
        values: A Series or dict, which is aligned by its labels, or a sequence, which is aligned by position.
        samples: The sample ids.
        argument: The argument's name, for error messages.
        reordered: Whether the metadata were reordered to match the matrix. A position could then refer to
            either, so values without labels are refused.
    """
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if not isinstance(values, dict) and np.ndim(values) != 1:
        raise InputError(Message(Argument(argument), " must be a vector with one value for each sample."))
    series = pd.Series(values)
    if isinstance(values, pd.Series | dict):
        labels = coerce_ids(series.index)
        if labels.equals(samples):  # They may then have duplicates, as predictions over several repeats do.
            return series.set_axis(samples)
        require_unique(labels, Message("sample ids in ", Argument(argument)))
        indices = match_ids(samples, labels)
        if (indices >= 0).all():
            return series.iloc[indices].set_axis(samples)
        if not series.index.equals(pd.RangeIndex(len(series))):
            raise InputError(
                Message(Argument(argument), f" has no value labelled {format_names(samples[indices < 0])}."),
                "Label it by sample id, or pass it without labels, in the samples' order.",
            )
    if reordered:
        raise InputError(
            Message(
                "The values in ",
                Argument(argument),
                " have no sample ids, and the matrix and the sample sheet list the samples in different "
                "orders.",
            ),
            "Put the values in a column of the sample sheet and give its name, or label them by sample id.",
        )
    if len(series) != len(samples):
        raise InputError(
            Message(Argument(argument), f" has {len(series)} values for {len(samples)} samples."),
            "Give one for each.",
        )
    return series.set_axis(samples)
