"""Alignment of a matrix's samples with their metadata, or with a vector."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..config.validators import coerce_names
from ..errors import InputError
from ..messages import CONTAINER_TYPE, TABLE_TYPE, Argument, InterfaceText, Message, refer_to_type
from ..types import Layers, Names
from .assay_names import get_assay_name, get_named_assays, qualify_feature
from .assay_obs import join_assay_obs
from .columns import select_columns
from .combined_table import (
    build_unnamed_markers_error,
    check_no_clinical_columns,
    flag_role_columns,
    has_samples_in_columns,
    is_combined_table,
    merge_metadata,
    split_combined_table,
)
from .dropped_samples import NOT_IN_MATRIX_REASON, NOT_IN_METADATA_REASON, warn_samples_left_out
from .identifiers import align_vector, coerce_ids, get_column, match_ids, require_unique
from .labels import categorize_values
from .provenance import REORDERED_ATTRIBUTE
from .source import MatrixSource, get_obs, is_anndata, open_source


class AlignedSamples(NamedTuple):
    """The samples that a matrix and its metadata share, in the matrix's order.

    Attributes:
        source: The whole matrix.
        sample_indices: The index in `source` of each shared sample.
        metadata: A row for each shared sample, indexed by the matrix's spelling of its id.
        dropped: The id of each other sample, and the reason why it was dropped.
    """

    source: MatrixSource
    sample_indices: np.ndarray
    metadata: pd.DataFrame
    dropped: list[tuple[str, str]]

    def build_dropped_table(self) -> pd.DataFrame:
        """Return `dropped` as a table with the columns `sample` and `reason`."""
        return pd.DataFrame(np.array(self.dropped, dtype=object).reshape(-1, 2), columns=["sample", "reason"])

    def drop_samples(self, mask: np.ndarray, reason: str) -> "AlignedSamples":
        """Return a copy without the samples in `mask`, and warn of them."""
        if not mask.any():
            return self
        dropped = self.dropped + _report_dropped_samples(self.metadata.index[mask], len(mask), reason)
        return AlignedSamples(self.source, self.sample_indices[~mask], self.metadata[~mask], dropped)


def _report_dropped_samples(samples: pd.Index, total_count: int, reason: str) -> list[tuple[str, str]]:
    """Warn of `samples`, if there are any, and return their entries for `AlignedSamples.dropped`."""
    if len(samples):
        warn_samples_left_out(samples, total_count, reason)
    return [(sample, reason) for sample in samples]


def build_sample_table(data: Any, metadata: Any, sample_id: str | None = None) -> pd.DataFrame:
    """Return the metadata, indexed by unique text ids.

    Args:
        data: The matrix. An AnnData's `obs` is the default for `metadata`.
        metadata: A DataFrame or Series with a row for each sample.
        sample_id: The column of sample ids. By default they are the index.
    """
    uses_obs = is_anndata(data) and (metadata is None or metadata is data.obs)
    if uses_obs:
        metadata = get_obs(data)
    elif metadata is None and get_named_assays(data) is not None:
        metadata = join_assay_obs(data)
    if isinstance(metadata, pd.Series):
        metadata = metadata.to_frame()
    if not isinstance(metadata, pd.DataFrame):
        raise InputError(
            Message(
                Argument("metadata"),
                " must be ",
                TABLE_TYPE,
                " with a row for each sample, but it is of type ",
                refer_to_type(metadata),
                ". With ",
                CONTAINER_TYPE,
                ", or one table that has the outcome among its columns, omit it and pass ",
                Argument("outcome", ...),
                " by name.",
            )
        )
    if sample_id is not None and sample_id != metadata.index.name:
        ids = get_column(metadata, sample_id, "sample_id")
        # The rows of an AnnData's obs are those of its matrix, whatever ids a column gives them.
        if not uses_obs:
            metadata = metadata.set_axis(pd.Index(ids))
    elif metadata.index.name is None and metadata.index.inferred_type == "integer":
        _check_index_is_not_row_numbers(data, metadata)
    if metadata.index.nlevels == 1 and metadata.index.hasnans:  # Drop a spreadsheet's empty rows.
        metadata = metadata[metadata.index.notna() | metadata.notna().any(axis=1).to_numpy()]
    metadata = metadata.set_axis(coerce_ids(metadata.index))
    require_unique(metadata.index, "sample ids in the sample sheet")
    return metadata


def _check_index_is_not_row_numbers(data: Any, metadata: pd.DataFrame) -> None:
    """Raise `InputError` if an integer index holds row numbers, which would match numeric ids wrongly."""
    axes = []
    if is_anndata(data):
        axes = [data.obs_names]
    elif isinstance(data, pd.DataFrame):
        axes = [data.columns, data.index]
    for matrix in (get_named_assays(data) or {}).values():
        _check_index_is_not_row_numbers(matrix, metadata)
    for axis in axes:
        matrix_ids = coerce_ids(axis).unique()
        _check_no_better_id_column(metadata, matrix_ids)
        # R's X1 is its first column, but the row number 1 is the second row.
        has_r_default_names = "X1" in matrix_ids and "X0" not in matrix_ids and "1" not in matrix_ids
        if has_r_default_names and metadata.index[:1].tolist() == [0]:
            raise InputError(
                "The sample sheet's rows are numbered from 0, and the matrix has ids such as 'X1'.",
                Message("Name its column of sample ids with ", Argument("sample_id"), "."),
            )


def _check_no_better_id_column(metadata: pd.DataFrame, matrix_ids: pd.Index) -> None:
    """Raise `InputError` if a column matches most of `matrix_ids`, and at least as many as the index does."""
    index_ids = coerce_ids(metadata.index)
    for name, values in metadata.items():
        column_ids = coerce_ids(values)
        if not column_ids.is_unique or column_ids.equals(index_ids):
            continue
        column_matches = (match_ids(column_ids, matrix_ids) >= 0).sum()
        index_matches = (match_ids(index_ids, matrix_ids) >= 0).sum()
        matches_majority = 2 * column_matches > min(len(column_ids), len(matrix_ids))
        if matches_majority and column_matches >= index_matches > 0:
            raise InputError(
                f"The sample sheet's rows are numbered, but column {name!r} seems to hold the sample ids.",
                Message(
                    "Pass ",
                    Argument("sample_id", name),
                    InterfaceText(python=", or make the ids a named index.", r=".", cli="."),
                ),
            )


def align_source(source: MatrixSource, metadata: pd.DataFrame) -> AlignedSamples:
    """Match `source` with a table from `build_sample_table`. Drop unmatched samples, with a warning."""
    if source.samples.equals(metadata.index):
        table = metadata.set_axis(source.samples)
        table.attrs.pop(REORDERED_ATTRIBUTE, None)
        return AlignedSamples(source, np.arange(len(metadata)), table, [])
    matches = match_ids(source.samples, metadata.index)
    sample_indices = np.flatnonzero(matches >= 0)
    if len(sample_indices) == 0:
        raise _build_no_shared_samples_error(source.samples, metadata)
    row_indices = matches[sample_indices]
    dropped = _report_dropped_samples(source.samples[matches < 0], len(matches), NOT_IN_METADATA_REASON)
    dropped += _report_dropped_samples(
        metadata.index.delete(row_indices), len(metadata), NOT_IN_MATRIX_REASON
    )
    table = metadata.iloc[row_indices].set_axis(source.samples[sample_indices])
    is_reordered = (np.diff(row_indices) < 0).any()
    table.attrs = {REORDERED_ATTRIBUTE: True} if is_reordered else {}
    return AlignedSamples(source, sample_indices, table, dropped)


def _build_no_shared_samples_error(samples: pd.Index, metadata: pd.DataFrame) -> InputError:
    id_columns = [name for name, values in metadata.items() if coerce_ids(values).isin(samples).any()]
    if id_columns:
        remedy = Message("Pass ", Argument("sample_id", id_columns[0]), ".")
    else:
        remedy = Message(
            "Check that the matrix comes first. Use the same ids in both, or pass ",
            Argument("sample_id"),
            ".",
        )
    return InputError(
        f"No sample is in both tables. The matrix has {format_names(samples, 3)}; "
        f"the sample sheet has {format_names(metadata.index, 3)}.",
        remedy,
    )


def align_samples(
    data: Any,
    metadata: Any,
    sample_id: str | None = None,
    layer: Layers | None = None,
    markers: Names | None = None,
    clinical: Names | None = None,
    role_columns: Iterable[Any] | None = None,
) -> AlignedSamples:
    """Match a matrix with its metadata by sample id. Samples in only one are dropped, with a warning.

    With `markers` or `clinical`, the features that are not markers are added to the metadata, and a table
    with a row for each sample needs no separate metadata.

    Args:
        data: The matrix, or a combined table.
        metadata: The sample sheet, or None if `data` includes it.
        sample_id: The column of sample ids.
        layer: The AnnData's layer.
        markers: Selectors for the features or columns that are markers.
        clinical: Selectors for those that are not.
        role_columns: The arguments that name columns in other roles, such as the outcome. Those columns are
            never markers. A caller that has no argument `markers` passes None, and a table with clinical
            columns is then not refused.
    """
    if markers is not None or clinical is not None:
        open_markers = _open_matrix_markers if _is_matrix(data, metadata, sample_id) else _open_table_markers
        return align_source(
            *open_markers(data, metadata, sample_id, layer, markers, clinical, role_columns or ())
        )

    checks_clinical_columns = role_columns is not None and isinstance(data, pd.DataFrame)
    if checks_clinical_columns and is_combined_table(data, metadata):
        has_outcome = any(flag_role_columns([*data.columns, data.index.name], role_columns or ()))
        if metadata is not None or has_outcome:
            raise build_unnamed_markers_error("One table holds both the markers and the outcome.", data)
    sample_table = build_sample_table(data, metadata, sample_id)
    source = open_source(data, layer, samples=sample_table.index)
    if checks_clinical_columns and source.samples_in_rows:
        check_no_clinical_columns(data, sample_table)
    return align_source(source, sample_table)


def _is_matrix(data: Any, metadata: Any, sample_id: str | None) -> bool:
    """Return whether `data` is an AnnData, or a DataFrame whose columns are the metadata's samples."""
    if not isinstance(data, pd.DataFrame):
        return True
    if (
        not isinstance(metadata, pd.DataFrame)
        or is_combined_table(data, metadata)
        or sample_id in data.columns
    ):
        return False
    has_id_column = sample_id is not None and sample_id != metadata.index.name
    sample_ids = get_column(metadata, sample_id, "sample_id") if has_id_column else metadata.index
    return has_samples_in_columns(data, coerce_ids(sample_ids))


def _qualify_selectors(selectors: Names | None, source: MatrixSource) -> list[str] | None:
    """Return the selectors of several assays' features. One that names no assay applies to each."""
    if selectors is None:
        return None
    return [
        selector if get_assay_name(selector) in source.joined_assays else qualify_feature("*", selector)
        for selector in coerce_names(selectors)
    ]


def _open_matrix_markers(
    data: Any,
    metadata: Any,
    sample_id: str | None,
    layer: Layers | None,
    markers: Names | None,
    clinical: Names | None,
    role_columns: Iterable[Any],
) -> tuple[MatrixSource, pd.DataFrame]:
    """Return the marker features of a matrix, and the metadata with its clinical features added."""
    sample_table = build_sample_table(data, metadata, sample_id)
    source = open_source(data, layer, samples=sample_table.index)
    names = source.features.tolist()
    if source.joined_assays:
        markers = _qualify_selectors(markers, source)
        clinical = _qualify_selectors(clinical, source)
    is_clinical = np.array(flag_role_columns(names, role_columns))
    is_clinical[select_columns(names, clinical, "clinical")] = True
    selected = select_columns(names, "*" if markers is None else markers, "markers")
    marker_indices = [index for index in selected if not is_clinical[index]]
    if len(marker_indices) == len(names):
        return source, sample_table
    if not marker_indices:
        raise InputError(
            "No feature is left to analyse.", Message("Name the markers in ", Argument("markers"), ".")
        )
    if is_clinical.any():
        clinical_table = source.load(np.flatnonzero(is_clinical)).to_frame().T
        sample_table = merge_metadata(sample_table, clinical_table, marker_names=[])
    if source.joined_assays:
        return MatrixSource.from_assay(source.load(np.array(marker_indices))), sample_table
    values = source.values[:, marker_indices] if is_anndata(data) else data.iloc[marker_indices]
    return replace(source, values=values, features=source.features[marker_indices]), sample_table


def _open_table_markers(
    table: pd.DataFrame,
    metadata: Any,
    sample_id: str | None,
    layer: Layers | None,
    markers: Names | None,
    clinical: Names | None,
    role_columns: Iterable[Any],
) -> tuple[MatrixSource, pd.DataFrame]:
    """Return the marker columns of a table of samples, and the metadata with its other columns added."""
    is_combined = is_combined_table(table, metadata)
    table_sample_id = sample_id if is_combined or sample_id in table.columns else None
    marker_table, clinical_table = split_combined_table(
        table, table_sample_id, markers, clinical, role_columns
    )
    marker_table = marker_table.set_axis(coerce_ids(marker_table.index))
    source = open_source(marker_table, layer, samples_in_rows=True)
    clinical_table = clinical_table.set_axis(source.samples)
    if is_combined:
        return source, clinical_table
    sample_table = build_sample_table(marker_table, metadata, sample_id)
    return source, merge_metadata(sample_table, clinical_table, marker_table.columns)


def open_source_with_vector(
    data: Any, vector: Any, argument: str, layer: Layers | None
) -> tuple[MatrixSource, pd.Series]:
    """Return a matrix and `vector` aligned with its samples. For an AnnData, `vector` may name a column."""
    if isinstance(vector, str) and is_anndata(data):
        vector = get_column(get_obs(data), vector, argument)
    has_labels = isinstance(vector, pd.Series) and not isinstance(vector.index, pd.RangeIndex)
    source = open_source(data, layer, samples=coerce_ids(vector.index) if has_labels else None)
    return source, align_vector(vector, source.samples, argument)


def find_nonmissing_samples(values: pd.Series, argument: str) -> np.ndarray:
    """Return the indices where the vector `argument` is not blank, and warn of the other samples."""
    codes, _ = categorize_values(values)
    is_missing = codes < 0
    if is_missing.all():
        raise InputError(
            Message(Argument(argument), " is blank for every sample."), "Fill it in, or omit it."
        )
    if is_missing.any():
        warn_samples_left_out(values.index[is_missing], len(values), f"{argument} is missing")
    return np.flatnonzero(~is_missing)
