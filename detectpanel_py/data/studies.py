"""The studies of a cohort: which of them can train a model, and which can be held out."""

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..errors import InputError
from .levels import get_complete_levels
from .splits import Split

MAX_STUDY_COUNT = 100
MIN_HELD_OUT_STUDY_COUNT = 3  # With fewer, a model would be trained on a single study.


def read_study_labels(metadata: pd.DataFrame, column: str, min_count: int = 1) -> np.ndarray:
    """Return the name of each sample's study."""
    labels = get_complete_levels(metadata, column, "study")
    studies = sorted(set(labels))
    if not min_count <= len(studies) <= MAX_STUDY_COUNT:
        raise InputError(
            f"Column {column!r} has {len(studies)} studies ({format_names(studies, 3)}).",
            f"Name a column with 2 to {MAX_STUDY_COUNT} studies.",
        )
    return labels


def group_by_study(labels: np.ndarray) -> dict[str, np.ndarray]:
    """Return the sample indices of each study, with the studies sorted by name."""
    return {study: np.flatnonzero(labels == study) for study in sorted(set(labels))}


def count_study_subjects(labels: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """Return, for each sample, the number of subjects in its study."""
    return pd.Series(subjects).groupby(labels).transform("nunique").to_numpy()


def hold_out_study(study_indices: np.ndarray, subjects: np.ndarray, fold: int) -> Split:
    """Return the split that holds out one study, and trains on no subject of it."""
    train_indices = np.flatnonzero(~np.isin(subjects, subjects[study_indices]))
    return Split(train_indices, study_indices, 1, fold)


def are_study_holdouts(splits: list[Split], labels: np.ndarray | None) -> bool:
    """Return whether each of several splits holds out one study, of which it trains on no sample."""
    if labels is None or len(splits) < 2:
        return False
    held_out_studies = [set(labels[split.assessment]) for split in splits]
    is_one_each = all(len(studies) == 1 for studies in held_out_studies)
    return (
        is_one_each
        and len(set.union(*held_out_studies)) == len(splits)
        and all(
            studies.isdisjoint(labels[split.analysis])
            for studies, split in zip(held_out_studies, splits, strict=True)
        )
    )
