"""Combined tables, which have a row for each sample and hold markers and clinical columns together."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from .._utils.formatting import format_names
from .._utils.names import coerce_names
from ..errors import InputError
from ..messages import Argument, Message
from ..types import Names
from . import headings
from .columns import select_columns
from .identifiers import coerce_ids, get_column, match_ids, normalize_column_name, require_unique
from .provenance import CLINICAL_COLUMNS_ATTRIBUTE


def is_combined_table(data: Any, metadata: Any) -> bool:
    """Return whether `data` is a DataFrame that was passed alone, or as both the matrix and the metadata."""
    if not isinstance(data, pd.DataFrame):
        return False
    if not isinstance(metadata, pd.DataFrame):
        return metadata is None
    # R moves a first column of text to the index of a matrix, but not to that of the metadata.
    data_names = {*data.columns, data.index.name} - {None}
    metadata_names = {*metadata.columns, metadata.index.name} - {None}
    return len(data) == len(metadata) and data_names == metadata_names and data.shape[1] > 0


def has_samples_in_columns(table: pd.DataFrame, sample_ids: pd.Index) -> bool:
    """Return whether more of `sample_ids` label the table's columns than its rows."""

    def count_matches(axis: pd.Index) -> int:
        return int((match_ids(sample_ids.unique(), coerce_ids(axis).unique()) >= 0).sum())

    return count_matches(table.columns) > count_matches(table.index)


def flag_role_columns(columns: Iterable[Any], role_columns: Iterable[Any]) -> list[bool]:
    """Return for each column whether it is in `role_columns`, whose items are None, a name or several."""
    role_names: set[str] = set()
    for names in role_columns:
        role_names.update(map(normalize_column_name, coerce_names(names)))
    return [normalize_column_name(column) in role_names for column in columns]


def _set_sample_index(table: pd.DataFrame, sample_id: str | None = None) -> pd.DataFrame:
    """Return the table indexed by the column `sample_id`, else by its own ids, else by a detected column."""
    index = table.index
    names = list(coerce_ids(table.columns))
    if index.name is not None and index.name not in names:
        # The index may be the subject or the outcome, so it is kept as a column.
        table = pd.concat([table, index.to_series()], axis=1)
        if not index.is_unique and index.name not in headings.SAMPLE:
            table = table.set_axis(pd.RangeIndex(1, len(table) + 1))
    if sample_id is not None:
        return table.set_axis(pd.Index(get_column(table, sample_id, "sample_id")))
    if table.index.name is None and table.index.inferred_type == "integer":
        for column_index in headings.SAMPLE.find_indices(names) + headings.GENERIC_SAMPLE_ID.find_indices(
            names
        ):
            ids = table.iloc[:, column_index]
            if ids.dropna().is_unique:
                return table.set_axis(pd.Index(ids))
    return table


def split_combined_table(
    table: pd.DataFrame,
    sample_id: str | None,
    markers: Names | None,
    clinical: Names | None,
    role_columns: Iterable[Any],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the marker columns and the other columns, indexed by sample id. See `align_samples`."""
    original_column_count = table.shape[1]
    table = _set_sample_index(table, sample_id)
    table = table[table.notna().any(axis=1).to_numpy()]  # Drop a spreadsheet's empty rows.
    names = list(coerce_ids(table.columns))
    require_unique(pd.Index(names), "column names")
    has_role = flag_role_columns(names, [*role_columns, table.index.name])
    clinical_indices = set(select_columns(names, clinical, "clinical"))
    candidate_names = names[:original_column_count]
    if markers is None:
        candidates = [
            index
            for index, name in enumerate(candidate_names)
            if _could_be_marker(name, table.iloc[:, index])
        ]
    else:
        candidates = select_columns(candidate_names, markers, "markers")
    marker_indices = [index for index in candidates if index not in clinical_indices and not has_role[index]]
    if not marker_indices:
        raise InputError(
            "No column is left as a feature.", Message("Name the markers in ", Argument("markers"), ".")
        )
    other_indices = sorted(set(range(len(names))) - set(marker_indices))
    return table.iloc[:, marker_indices], table.iloc[:, other_indices]


def _could_be_marker(name: str, values: pd.Series) -> bool:
    """Return whether a column has numbers, and is not named like an id or a clinical variable.

    Text among numbers, such as "<LOD", does not make a column clinical. It is refused when it is loaded.
    """
    if headings.is_id_heading(name) or name in headings.ROW_NUMBER or name in headings.CLINICAL:
        return False
    if values.dtype.kind != "O":
        return values.dtype.kind in "iuf"
    return bool(pd.to_numeric(values.astype(object), errors="coerce").notna().any())


def merge_metadata(
    metadata: pd.DataFrame, clinical_table: pd.DataFrame, marker_names: Iterable[Any]
) -> pd.DataFrame:
    """Return `metadata` without the markers, and with the columns of `clinical_table` that it lacks."""
    metadata = metadata.loc[:, ~coerce_ids(metadata.columns).isin(coerce_ids(marker_names))]
    is_new = ~coerce_ids(clinical_table.columns).isin(coerce_ids(metadata.columns))
    row_indices = match_ids(metadata.index, coerce_ids(clinical_table.index))
    # The index -1 is no label, so an unmatched sample gets missing values.
    new_columns = clinical_table.loc[:, is_new].reset_index(drop=True).reindex(row_indices)
    return pd.concat([metadata, new_columns.set_axis(metadata.index)], axis=1)


def find_model_markers(data: Any, metadata: Any, features: Iterable[str]) -> list[str] | None:
    """Return the columns that are a model's `features` if the table also has clinical columns, else None.

    The user then need not name the markers.
    """
    if not isinstance(data, pd.DataFrame):
        return None
    names = coerce_ids(data.columns).unique()
    has_clinical_columns = (
        is_combined_table(data, metadata)
        or CLINICAL_COLUMNS_ATTRIBUTE in data.attrs
        or headings.PERSONAL.matches_any(names)
    )
    if not has_clinical_columns:
        return None
    indices = match_ids(pd.Index(list(features), dtype=object), names)
    return list(names[indices[indices >= 0]]) or None


def prepare_prediction_table(
    data: Any, metadata: Any, markers: list[str], covariates: Iterable[str]
) -> tuple[Any, Any]:
    """Return new data and their metadata for a model.

    A table with `markers` in its columns is indexed by its sample ids. If it is a combined table that has
    all `covariates`, it is also the metadata. Any other input is returned unchanged.
    """
    if not isinstance(data, pd.DataFrame):
        return data, metadata
    column_matches = coerce_ids(data.columns).isin(markers).sum()
    if column_matches == 0 or coerce_ids(data.index).isin(markers).sum() >= column_matches:
        return data, metadata
    is_combined = is_combined_table(data, metadata)
    data = _set_sample_index(data)
    has_covariates = set(map(normalize_column_name, covariates)) <= set(
        map(normalize_column_name, data.columns)
    )
    if is_combined and has_covariates:
        metadata = data.rename_axis("sample")
    return data, metadata


def check_no_clinical_columns(table: pd.DataFrame, metadata: pd.DataFrame) -> None:
    """Raise `InputError` if a table of markers has, or had in its file, a column such as age or sex.

    It may then also have a clinical score that cannot be identified by its name.
    """
    metadata_names = {headings.normalize_name(name) for name in coerce_ids(metadata.columns)}
    clinical_names = [
        name
        for name in coerce_ids(table.columns)
        if name in headings.PERSONAL and headings.normalize_name(name) not in metadata_names
    ]
    clinical_names = clinical_names or list(coerce_names(table.attrs.get(CLINICAL_COLUMNS_ATTRIBUTE)))
    if clinical_names:
        cause = (
            f"The table of features also has clinical variables, such as {format_names(clinical_names, 3)}."
        )
        raise build_unnamed_markers_error(cause, table)


def build_unnamed_markers_error(cause: str, table: pd.DataFrame) -> InputError:
    """Return the error that asks the user which columns of `table` are markers."""
    return InputError(
        f"{cause} A clinical variable that is used as a marker would inflate the AUC. The columns are "
        f"{format_names(table.columns, 12)}.",
        Message(
            "Name the markers in ",
            Argument("markers"),
            " (a range such as 'first:last', a pattern such as 'miR*', or a list), or the other columns in ",
            Argument("clinical"),
            ".",
        ),
    )
