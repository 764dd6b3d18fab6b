"""The subjects of combined studies: their ids, and those who appear in more than one study."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._utils.formatting import format_names, pluralize
from ..._utils.names import format_label
from ...data.labels import encode_labels
from ...data.single_input import STUDY_COLUMN
from ...diagnostics.groupings import find_components, find_first_indices, merge_groupings
from ...diagnostics.sample_overlap import SampleSet, find_overlap
from ...diagnostics.sample_pairing import pair_by_id
from ...diagnostics.subject_columns import (
    MIN_GROUP_COUNT,
    encode_subjects,
    is_matched_set_column_name,
    is_subject_column_name,
)
from ...diagnostics.subject_ids import extract_participant_barcodes
from ...errors import Diagnostic, warn
from ...messages import InterfaceText, Message
from .id_numbering import are_shared_ids_convincing
from .sample_sheet import qualify_ids

_SUBJECT_COLUMN_NAMES = ("subject", "subject_id")  # A new column takes the first name that is free.
_SHARED_SUBJECTS_TABLE = InterfaceText(
    python='`uns["shared_subjects"]`',
    r="`metadata(combined)$shared_subjects`",
    cli="The output",
)


class _Link(NamedTuple):
    """Two samples, of different studies, that come from one subject."""

    later_index: int
    earlier_index: int
    evidence: str


class _Identifiers(NamedTuple):
    """The ids that the samples have in their own studies. An unknown id is empty."""

    samples: np.ndarray
    subjects: np.ndarray
    barcodes: np.ndarray

    def take(self, indices: np.ndarray) -> "_Identifiers":
        return _Identifiers(*(ids[indices] for ids in self))


def link_subjects(
    table: pd.DataFrame, original_ids: pd.Index, values: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give each subject one id across the studies, and warn of those who are in several.

    Args:
        table: The joined sample sheet.
        original_ids: Each sample's id in its own study.
        values: Log-scale values of well-measured features x samples.

    Returns:
        `table` with the new ids in its subject columns, and a table of the linked samples.
    """
    study_names = table[STUDY_COLUMN].to_numpy(object)
    subject_columns = {
        name: _read_ids(column)
        for name, column in table.items()
        if is_subject_column_name(name) and _holds_ids(column, study_names)
    }
    subject_ids = np.full(len(table), "", object)
    for ids in subject_columns.values():
        subject_ids = np.where(subject_ids == "", ids, subject_ids)
    identifiers = _Identifiers(
        original_ids.to_numpy(object), subject_ids, extract_participant_barcodes(original_ids)
    )
    links = _find_links(study_names, identifiers, values)
    if links and not subject_columns:
        subject_columns[next(name for name in _SUBJECT_COLUMN_NAMES if name not in table)] = subject_ids
    later_indices = np.array([link.later_index for link in links])
    earlier_indices = np.array([link.earlier_index for link in links])
    link_codes = find_components(len(table), later_indices, earlier_indices)

    table = table.copy()
    default_ids = np.where(subject_ids == "", identifiers.samples, subject_ids)
    for name, ids in subject_columns.items():
        unique_ids = qualify_ids(np.where(ids == "", default_ids, ids), study_names)
        table[name] = unique_ids[find_first_indices(merge_groupings(encode_subjects(unique_ids), link_codes))]
    for name in filter(is_matched_set_column_name, table.columns):
        if _holds_ids(table[name], study_names):
            set_ids = qualify_ids(_read_ids(table[name]), study_names)
            table[name] = np.where(set_ids == "", np.nan, set_ids)
    link_table = _build_link_table(table, links)
    if links:
        _warn_of_shared_subjects(link_table, table[next(iter(subject_columns))])
    return table, link_table


def _read_ids(column: pd.Series) -> np.ndarray:
    """Return a column as text, with "" for a missing value or its code."""
    codes, labels = encode_labels(column)
    return np.array([*map(format_label, labels), ""], object)[codes]


def _holds_ids(column: pd.Series, study_names: np.ndarray) -> bool:
    """Return False for a column such as "patient" that holds yes and no, or a few classes."""
    return bool(column.groupby(study_names).nunique().max() >= MIN_GROUP_COUNT)


def _find_links(study_names: np.ndarray, identifiers: _Identifiers, values: np.ndarray) -> list[_Link]:
    """Compare every pair of studies, and warn of shared ids for which nothing decides."""
    # The matcher takes non-negative values that vary widely for linear amounts, and would log them again.
    values = values - np.nanmax(values) - 1
    links: list[_Link] = []
    undecided_pairs = []
    for earlier_study, study in combinations(pd.unique(study_names), 2):
        earlier_indices = np.flatnonzero(study_names == earlier_study)
        indices = np.flatnonzero(study_names == study)
        earlier_ids = identifiers.take(earlier_indices)
        ids = identifiers.take(indices)
        overlap = find_overlap(
            SampleSet(earlier_ids.samples, values[:, earlier_indices], subject_ids=earlier_ids.subjects),
            SampleSet(ids.samples, values[:, indices], subject_ids=ids.subjects),
            keep_rare=True,
        )
        pairings = list(_pair_by_convincing_ids(earlier_ids, ids))
        if overlap.ambiguous_ids and not pairings:
            undecided_pairs.append((earlier_study, study))
        pair_links: dict[tuple[int, int], _Link] = {}
        for evidence, partners in [*pairings, ("values", overlap.matches)]:
            is_paired = partners >= 0
            for pair in zip(indices[is_paired], earlier_indices[partners[is_paired]], strict=True):
                pair_links.setdefault(pair, _Link(*pair, evidence))
        links += pair_links.values()
    if undecided_pairs:
        _warn_of_undecided_ids(undecided_pairs)
    return links


def _pair_by_convincing_ids(earlier: _Identifiers, later: _Identifiers) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each type of id that shows shared subjects, and each later sample's earlier partner or -1."""
    if are_shared_ids_convincing(earlier.samples, later.samples):
        yield "sample id", pair_by_id(earlier.samples, later.samples)
    if are_shared_ids_convincing(earlier.subjects, later.subjects):
        yield "subject id", pair_by_id(earlier.subjects, later.subjects)
    barcode_partners = pair_by_id(earlier.barcodes, later.barcodes)
    if (barcode_partners >= 0).any():
        yield "barcode", barcode_partners


def _build_link_table(table: pd.DataFrame, links: list[_Link]) -> pd.DataFrame:
    samples = table.iloc[[link.later_index for link in links]]
    earlier_samples = table.iloc[[link.earlier_index for link in links]]
    columns = {
        "study": samples[STUDY_COLUMN],
        "sample": samples.index,
        "other_study": earlier_samples[STUDY_COLUMN],
        "other_sample": earlier_samples.index,
        "evidence": [link.evidence for link in links],
    }
    return pd.DataFrame({name: np.array(cells, object) for name, cells in columns.items()})


def _warn_of_shared_subjects(link_table: pd.DataFrame, subject_ids: pd.Series) -> None:
    subject_count = subject_ids[link_table["sample"]].nunique()
    studies = pd.unique(link_table[["other_study", "study"]].to_numpy().ravel())
    verb = "appears" if subject_count == 1 else "appear"
    warn(
        Diagnostic(
            "subjects_shared_by_studies",
            f"{pluralize(subject_count, 'subject')} {verb} in more than one study, among "
            f"{format_names(studies)}. The samples of each have one id in column {subject_ids.name!r}, so a "
            "discovery treats them as one subject.",
            Message(_SHARED_SUBJECTS_TABLE, " lists the pairs of samples. Check them against your records."),
            values={"subject_count": subject_count},
            sample_ids=pd.unique(link_table[["other_sample", "sample"]].to_numpy().ravel()),
        )
    )


def _warn_of_undecided_ids(study_pairs: list[tuple[str, str]]) -> None:
    studies = dict.fromkeys(study for pair in study_pairs for study in pair)
    warn(
        Diagnostic(
            "shared_ids_unverified",
            f"Some sample or subject ids occur in more than one of the studies {format_names(studies)}. They "
            "look like each study's own numbering, so they were treated as different subjects, but the "
            "values could not confirm that.",
            "If they are the same subjects, keep each subject in one study only.",
        )
    )
