"""Repeated stratified cross-validation splits, which equal R's for independent samples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._kernels.folds import assign_folds, draw_r_permutations
from ..errors import InputError
from ..messages import Argument, Message
from ..records import Record, stored_as

_MAX_INDEX_COUNT = 500_000_000  # in all splits together


@stored_as("Split")
@dataclass(repr=False, eq=False)
class Split(Record):
    """One division of the samples into a training set and a held-out set.

    Attributes:
        analysis: The indices of the training samples, from 0.
        assessment: The indices of the held-out samples, from 0.
        repeat_id: The repeat, from 1.
        fold: The fold, from 1.
    """

    title = "detectPanel split"
    analysis: np.ndarray
    assessment: np.ndarray
    repeat_id: int
    fold: int

    @property
    def split_id(self) -> str:
        """Return the split's name, such as "R01F03" for the third fold of the first repeat."""
        return f"R{self.repeat_id:02d}F{self.fold:02d}"

    def __repr__(self) -> str:
        return f"<Split {self.split_id}: {len(self.analysis)} to train on, {len(self.assessment)} held out>"


def build_stratified_splits(
    y: np.ndarray,
    fold_count: int,
    repeat_count: int,
    seed: int,
    subjects: np.ndarray | None = None,
    required_classes: list[int] | None = None,
) -> list[Split]:
    """Return the splits of repeated stratified cross-validation, ordered by repeat and then by fold.

    Args:
        y: Each sample's class code, from 0.
        fold_count: The number of folds. It is reduced to the size of the smallest required class.
        repeat_count: The number of repeats.
        seed: The seed of R's random number generator.
        subjects: Each sample's subject, which is assigned to a fold as a whole. None for independent samples.
        required_classes: The class codes that every fold must contain. By default, all.
    """
    subject_codes = np.arange(len(y)) if subjects is None else pd.factorize(subjects)[0]
    class_count = max(1, int(y.max()), *(required_classes or ())) + 1
    sample_counts = _count_samples_by_subject(y, subject_codes, class_count)
    has_class = sample_counts > 0
    subject_counts = has_class.sum(axis=0)
    if required_classes:
        subject_counts = subject_counts[required_classes]
    fold_count = min(fold_count, int(subject_counts.min()))
    if fold_count < 2:
        raise _build_too_few_error(has_subjects=subjects is not None)
    if fold_count * repeat_count * len(y) > _MAX_INDEX_COUNT:
        raise InputError(
            f"{fold_count} folds x {repeat_count} repeats x {len(y)} samples is over {_MAX_INDEX_COUNT:,}.",
            "Use fewer folds or repeats.",
        )

    # Subjects with several classes are assigned first, while there are still empty folds for them.
    is_mixed = has_class.sum(axis=1) > 1
    strata = [np.flatnonzero(mask) for mask in (is_mixed, *(has_class.T & ~is_mixed))]
    permutations = draw_r_permutations(seed, [len(stratum) for stratum in strata], repeat_count)
    subject_folds = assign_folds(np.concatenate(strata)[permutations], sample_counts, fold_count)
    # The masks have the shape repeats x folds x samples.
    test_masks = subject_folds[:, None, subject_codes] == np.arange(fold_count)[:, None]
    train_masks = ~test_masks
    return [
        Split(
            train_masks[repeat, fold].nonzero()[0],
            test_masks[repeat, fold].nonzero()[0],
            repeat + 1,
            fold + 1,
        )
        for repeat in range(repeat_count)
        for fold in range(fold_count)
    ]


def _count_samples_by_subject(y: np.ndarray, subject_codes: np.ndarray, class_count: int) -> np.ndarray:
    """Return the number of samples, as subjects x classes."""
    cell_count = class_count * (subject_codes.max() + 1)
    return np.bincount(class_count * subject_codes + y, minlength=cell_count).reshape(-1, class_count)


def _build_too_few_error(has_subjects: bool) -> InputError:
    if has_subjects:
        return InputError(
            "Cross-validation needs at least two subjects in each class.",
            Message("Add subjects, or pass ", Argument("groups", False), " if the samples are independent."),
        )
    return InputError("Cross-validation needs at least two samples in each class.", "Add samples.")
