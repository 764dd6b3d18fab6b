"""Centring within batches, so that a batch that is confounded with the outcome cannot act as a marker."""

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..cohort import Cohort
from ..data.identifiers import get_column
from ..data.labels import encode_labels
from ..errors import InputError
from ..messages import Argument, Message

_MAX_BATCH_COUNT = 200
_MAX_SMALL_BATCH_SIZE = 12
_RELATIVE_TOLERANCE = 1e-9


def _check_outcome_varies(cohort: Cohort, batches: np.ndarray, column_name: str) -> None:
    """Raise an `InputError` unless each of the outcome's score columns varies within some batch."""
    residuals = np.atleast_2d(cohort.outcome.family.compute_null_residuals(cohort.y_true).T)
    varies = np.any(centre_within_batches(residuals, batches), axis=1)
    if varies.all():
        return
    affected_batches = "every batch"
    if varies.any():
        confounded_labels = [cohort.outcome.labels[index] for index in np.flatnonzero(~varies)]
        affected_batches = f"every batch with {format_names(confounded_labels)}"
    raise InputError(
        f"In column {column_name!r}, {affected_batches} contains only one class, so the outcome is "
        "completely confounded with the batch.",
        Message(
            "Measure the classes together in some batches, or omit ",
            Argument("batch"),
            " to continue without that adjustment.",
        ),
    )


def encode_batches(cohort: Cohort, column_name: str) -> np.ndarray:
    """Return each sample's batch code, from 0. Raise an `InputError` if the column cannot be adjusted for."""
    batches, labels = encode_labels(get_column(cohort.metadata, column_name, "batch"))
    is_blank = batches < 0
    if is_blank.any():
        raise InputError(
            f"The batch column {column_name!r} is blank for {format_names(cohort.metadata.index[is_blank])}.",
            "Fill in the missing values, or exclude those samples.",
        )
    if len(labels) > _MAX_BATCH_COUNT:
        raise InputError(
            f"Column {column_name!r} has {len(labels)} batches, and the limit is {_MAX_BATCH_COUNT}.",
            "Merge some of the batches.",
        )
    _check_outcome_varies(cohort, batches, column_name)
    return batches


def encode_nested_batches(cohort: Cohort, column_name: str | None) -> np.ndarray | None:
    """Return a code for each batch within each study, or None if the cohort has neither."""
    batches = None if column_name is None else encode_batches(cohort, column_name)
    if cohort.studies is None:
        return batches
    study_codes = pd.factorize(cohort.studies)[0]
    return study_codes if batches is None else pd.factorize(study_codes * (batches.max() + 1) + batches)[0]


def build_batch_indicators(batches: np.ndarray) -> np.ndarray:
    """Return a 0/1 matrix (n_batches, n_samples) of the batches that occur, in order of first occurrence."""
    codes = pd.factorize(batches)[0]
    return (codes == np.arange(codes.max() + 1)[:, None]).astype(float)


def group_small_batches(batches: np.ndarray, subjects: np.ndarray | None) -> np.ndarray:
    """Return a group code for each sample. Samples of one subject, or of one small batch, share a code.

    Centring carries each sample's value into the others of its batch, so a fold that divides a small batch
    trains on its held-out samples.
    """
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    subjects = np.arange(len(batches)) if subjects is None else pd.factorize(subjects)[0]
    # A bipartite graph, whose nodes are the subjects and then the batches.
    batch_nodes = subjects.max() + 1 + batches
    node_count = batch_nodes.max() + 1
    is_small = np.bincount(batches)[batches] <= _MAX_SMALL_BATCH_SIZE
    edges = (subjects[is_small], batch_nodes[is_small])
    graph = coo_matrix((np.ones(is_small.sum()), edges), shape=(node_count, node_count))
    _, components = connected_components(graph, directed=False)
    return pd.factorize(components[subjects])[0]


def centre_within_batches(values: np.ndarray, batches: np.ndarray) -> np.ndarray:
    """Return `values` (n_rows, n_samples) minus their batch means. A missing value becomes 0."""
    indicators = build_batch_indicators(batches)
    is_observed = ~np.isnan(values)
    values = np.where(is_observed, values, 0)
    batch_means = values @ indicators.T / np.maximum(is_observed @ indicators.T, 1)
    centred = np.where(is_observed, values - batch_means @ indicators, 0)
    exceeds_rounding_error = np.abs(centred) > _RELATIVE_TOLERANCE * np.abs(values)
    return np.where(exceeds_rounding_error, centred, 0)
