"""Grouping of samples by their metadata: subjects, studies, batches and subgroups."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from ..data.assay import Assay
from ..data.identifiers import get_column
from ..data.levels import get_level_names
from ..diagnostics.subject_columns import is_subject_column_name
from ..diagnostics.subjects import find_subjects
from ..types import Groups

_MIN_SUBJECT_ID_COUNT = 3  # A column with fewer distinct values holds no ids.


def get_subject_codes(
    metadata: pd.DataFrame,
    y: np.ndarray,
    groups: Groups | None,
    outcome_columns: Sequence[Hashable],
    assay: Assay | None = None,
) -> np.ndarray:
    """Return an integer code for each sample's subject. Without repeated subjects, each sample is one."""
    codes = find_subjects(metadata, y, groups, list(outcome_columns), assay).codes
    return np.arange(len(metadata)) if codes is None else codes


def count_subjects_by_class(subjects: np.ndarray, y: np.ndarray, codes: Iterable[int]) -> np.ndarray:
    """Return the number of distinct subjects that have each of `codes` in `y`."""
    return np.array([len(np.unique(subjects[y == code])) for code in codes])


def get_subject_ids(metadata: pd.DataFrame, groups: Groups | None) -> np.ndarray | None:
    """Return each sample's subject id as text, even if no subject repeats; None if no column holds ids."""
    if isinstance(groups, str):
        candidate_columns = [groups]
    else:
        candidate_columns = [name for name in metadata if is_subject_column_name(name)]
    for name in candidate_columns:
        subject_ids = get_level_names(get_column(metadata, name, "groups"), blank="")
        if len(set(subject_ids) - {""}) >= _MIN_SUBJECT_ID_COUNT:
            return subject_ids
    return None
