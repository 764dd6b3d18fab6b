"""R's function for stratified splits, and the validation of splits that the caller supplies."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .._utils.formatting import format_names, pluralize
from .._utils.names import format_label
from ..cohort import Cohort
from ..config.validators import validate_fold_count, validate_repeat_count, validate_seed
from ..data.identifiers import align_vector, coerce_ids, get_column, normalize_id
from ..data.labels import categorize_values, find_label
from ..data.splits import Split, build_stratified_splits
from ..diagnostics.subject_columns import encode_subjects
from ..errors import InputError
from ..messages import Argument, InterfaceText, Message
from ..types import Splits, Vector

_MAX_REMOVED_FRACTION = 0.15  # of a split's training samples


def count_folds(splits: list[Split]) -> int:
    """Return the `outer_v` that describes these splits: the most folds in a repeat, and at least 2."""
    return max(2, *(split.fold for split in splits))


def _encode_last_level(outcome: Vector) -> np.ndarray:
    """Return 1 for each sample of the class that is the last factor level in R, and 0 for the other class."""
    if np.ndim(outcome) != 1:
        raise InputError(
            Message(
                Argument("outcome"),
                " must be a vector with each sample's class, such as a column of the sample sheet.",
            )
        )
    codes, labels = categorize_values(outcome)
    if len(labels) != 2 or (codes < 0).any():
        raise InputError(
            Message(
                Argument("outcome"),
                f" must have two classes and no blanks, but it has {format_names(labels)}.",
            ),
            "Keep only the samples of two classes.",
        )
    dtype = getattr(outcome, "dtype", None)
    if isinstance(dtype, pd.CategoricalDtype):
        levels = [category for category in dtype.categories if find_label(category, labels) is not None]
    else:
        levels = sorted(labels, key=lambda label: (isinstance(label, str), label))
    return (codes == find_label(levels[-1], labels)).astype(int)


def _encode_groups(groups: Vector, outcome: Vector) -> np.ndarray:
    """Return a subject code for each sample, matched by label if `outcome` is a Series, else by position."""
    if isinstance(outcome, pd.Series):
        return encode_subjects(align_vector(groups, coerce_ids(outcome.index), "groups"))
    return encode_subjects(align_vector(np.asarray(groups), coerce_ids(np.arange(len(outcome))), "groups"))


def make_repeated_stratified_splits(
    outcome: Vector, v: int = 5, repeats: int = 10, seed: int = 123, *, groups: Vector | None = None
) -> list[Split]:
    """Make stratified cross-validation splits for a binary outcome, as R's detectPanel does.

    Args:
        outcome: Each sample's class.
        v: The number of folds. It is capped at the size of the smaller class.
        repeats: The number of repeats.
        seed: The seed of the folds. R's detectPanel makes the same folds from the same seed.
        groups: Each sample's subject. The samples of one subject stay in the same fold.

    Returns:
        A list of splits, each with its training (`analysis`) and held-out (`assessment`) indices.

    Examples:
        >>> len(dp.make_repeated_stratified_splits(metadata["group"], v=5, repeats=2))
        10
    """
    y = _encode_last_level(outcome)
    subjects = None if groups is None else _encode_groups(groups, outcome)
    return build_stratified_splits(
        y,
        validate_fold_count("v", v),
        validate_repeat_count("repeats", repeats),
        validate_seed("seed", seed),
        subjects,
    )


def _convert_to_cohort_indices(side: Any, input_indices: np.ndarray, input_count: int) -> np.ndarray:
    """Return the indices in the cohort of one side of a split, without the samples that were dropped.

    Args:
        side: Indices of samples in the input, or a boolean mask of them.
        input_indices: The index in the input of each of the cohort's samples.
        input_count: The number of samples in the input.
    """
    indices = np.atleast_1d(side)
    if indices.dtype == bool and len(indices) == input_count:
        indices = np.flatnonzero(indices)
    is_numeric_vector = indices.ndim == 1 and indices.dtype.kind in "iuf"
    if not is_numeric_vector or not np.isin(indices, np.arange(input_count)).all():
        raise InputError(
            Message(
                "A split must hold sample indices from ",
                InterfaceText(
                    python=f"0 to {input_count - 1}", r=f"1 to {input_count}", cli=f"0 to {input_count - 1}"
                ),
                ".",
            )
        )
    return np.flatnonzero(np.isin(input_indices, indices))


def _explain_subject_merge(cohort: Cohort, sample_pair: list[int]) -> str | None:
    """Return why two samples count as one subject; None if the groups column gives them one value."""
    column = cohort.subject_column
    if column is not None:
        first, second = map(format_label, get_column(cohort.metadata, column, "groups").iloc[sample_pair])
        if first == second:
            return None
        if normalize_id(first) == normalize_id(second):
            return f"{first!r} and {second!r} in column {column!r} differ only in spelling"
    subject_code = cohort.subject_codes[sample_pair[0]]
    subject_sample_ids = set(cohort.metadata.index[cohort.subject_codes == subject_code])
    linking_columns = []
    for diagnostic in cohort.diagnostics:
        if diagnostic.code == "samples_merged_into_subjects" and subject_sample_ids & set(
            diagnostic.sample_ids
        ):
            return f"they are linked by samples that {diagnostic.values['evidence']}"
        if diagnostic.code == "subject_column_inferred" and diagnostic.values["column"] != column:
            linking_columns.append(diagnostic.values["column"])
    if linking_columns:
        return f"column {format_names(linking_columns)} links them"
    return "they seem to be replicates"


def _require_disjoint_samples(split_number: int, train: np.ndarray, test: np.ndarray, cohort: Cohort) -> None:
    """Raise an `InputError` if a split has an empty side, or a sample on both sides."""
    if not len(train) or not len(test):
        raise InputError(
            f"Split {split_number} has no training samples or no held-out samples.",
            Message("Remove that split, or leave out ", Argument("splits"), "."),
        )
    shared_ids = cohort.metadata.index[np.intersect1d(train, test)]
    if len(shared_ids):
        raise InputError(
            f"Split {split_number} both trains on and holds out {format_names(shared_ids)}, which would "
            "leak.",
            Message(
                "Hold out only samples that it does not train on, or leave out ", Argument("splits"), "."
            ),
        )


def _remove_linked_samples(train: np.ndarray, test: np.ndarray, cohort: Cohort) -> np.ndarray:
    """Return `train` without a few samples that only their profiles link to a held-out subject.

    A split that follows the subject column cannot know of those links, so it is repaired and not refused.
    """
    is_linked = np.isin(cohort.subject_codes[train], cohort.subject_codes[test])
    if cohort.subject_column is None or not 0 < is_linked.mean() <= _MAX_REMOVED_FRACTION:
        return train
    declared_codes = encode_subjects(get_column(cohort.metadata, cohort.subject_column, "groups"))
    follows_column = not np.isin(declared_codes[train], declared_codes[test]).any()
    return train[~is_linked] if follows_column else train


def _require_disjoint_subjects(
    split_number: int, train: np.ndarray, test: np.ndarray, cohort: Cohort
) -> None:
    """Raise an `InputError` if a split has a subject on both sides."""
    shared_subjects, train_offsets, test_offsets = np.intersect1d(
        cohort.subject_codes[train], cohort.subject_codes[test], return_indices=True
    )
    if not len(shared_subjects):
        return
    sample_pair = [train[train_offsets[0]], test[test_offsets[0]]]
    train_id, test_id = cohort.metadata.index[sample_pair]
    cause = (
        f"Split {split_number} has {pluralize(len(shared_subjects), 'subject')} among both its training and "
        f"its held-out samples, which would leak: it trains on {train_id!r} and holds out {test_id!r}"
    )
    reason = _explain_subject_merge(cohort, sample_pair)
    if reason is None:
        raise InputError(
            f"{cause}, which have the same value in column {cohort.subject_column!r}.",
            Message("Use a grouped splitter, or leave out ", Argument("splits"), "."),
        )
    raise InputError(
        f"{cause}. They count as one subject, because {reason}.",
        Message(
            "Leave out ",
            Argument("splits"),
            ", or keep such samples together: a scikit-learn splitter such as GroupKFold does so if you "
            "pass the splitter itself, not its splits. If they are different subjects, pass ",
            Argument("groups", False),
            ", which accepts your splits but leaves the inner folds ungrouped.",
        ),
    )


def _run_splitter(splitter: Any, cohort: Cohort) -> list[Any]:
    """Return a scikit-learn splitter's (train, test) pairs, as indices in the cohort."""
    group_arguments = {} if cohort.subjects is None else {"groups": cohort.subjects}
    try:
        with warnings.catch_warnings():
            # A splitter that ignores the subjects is harmless here, because its splits are checked for leaks.
            warnings.filterwarnings("ignore", "The groups parameter is ignored", UserWarning)
            return list(splitter.split(np.zeros((len(cohort.y), 1)), cohort.y, **group_arguments))
    except ValueError as error:
        raise InputError(
            f"The splitter failed: {error}",
            Message("Use fewer folds or, for a grouped splitter, name a column in ", Argument("groups"), "."),
        ) from None


def _get_split_sides(split: Any) -> tuple[Any, Any]:
    """Return the training and held-out sides of a `Split`, of R's named list, or of a pair."""
    if isinstance(split, Split | dict):
        return split["analysis"], split["assessment"]
    if isinstance(split, tuple | list) and len(split) == 2:
        return split[0], split[1]
    raise InputError(
        "Each split must be a pair: the indices of its training samples, and those of its held-out samples."
    )


def _number_splits(index_pairs: list[tuple[np.ndarray, np.ndarray]], sample_count: int) -> list[Split]:
    """Number the (train, test) pairs by repeat and fold. A sample held out again starts a new repeat."""
    splits = []
    repeat_id = 1
    fold = 0
    held_out_mask = np.zeros(sample_count, bool)
    for train, test in index_pairs:
        if held_out_mask[test].any():
            repeat_id += 1
            fold = 0
            held_out_mask[:] = False
        fold += 1
        held_out_mask[test] = True
        splits.append(Split(train, test, repeat_id, fold))
    return splits


def resolve_custom_splits(splits: Splits, cohort: Cohort) -> list[Split]:
    """Return the caller's splits with indices in `cohort`, after checking that none of them leaks.

    `splits` is a scikit-learn splitter, or an iterable of `Split`s or of (train, test) indices in the input.
    """
    input_indices = cohort.input_indices
    input_count = cohort.input_sample_count
    if hasattr(splits, "get_n_splits"):
        splits = _run_splitter(splits, cohort)
        input_count = len(cohort.y)
        input_indices = np.arange(input_count)
    if not isinstance(splits, Iterable) or isinstance(splits, str):
        raise InputError(
            Message(
                Argument("splits"),
                " must be a scikit-learn splitter, or an iterable of (train, test) indices.",
            )
        )
    index_pairs = []
    for split_number, split in enumerate(splits, 1):
        train, test = (
            _convert_to_cohort_indices(side, input_indices, input_count) for side in _get_split_sides(split)
        )
        _require_disjoint_samples(split_number, train, test, cohort)
        train = _remove_linked_samples(train, test, cohort)
        _require_disjoint_subjects(split_number, train, test, cohort)
        index_pairs.append((train, test))
    if not index_pairs:
        raise InputError(
            Message(Argument("splits"), " is empty. A generator can be used only once; pass a list.")
        )
    return _number_splits(index_pairs, len(cohort.y))
