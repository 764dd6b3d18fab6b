"""Reading of the files that a command line names."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..data import headings
from ..data.assay_labels import UNNAMED_ASSAY
from ..data.assay_names import get_named_assays
from ..data.combined_table import flag_role_columns, has_samples_in_columns
from ..data.identifiers import coerce_ids, match_ids
from ..data.source import is_anndata
from ..errors import InputError, collect_warnings
from ..io import read_assay
from ..io.files import prefix_errors_with_path, read_rows, resolve_path
from ..io.formats.h5ad import is_h5ad, open_backed_h5ad
from ..io.formats.h5mu import read_h5mu
from ..io.metadata import read_sample_sheet
from ..io.table import drop_leading_comments, find_table
from ..messages import Argument, Message
from .assays import is_h5mu
from .command import Options
from .named_values import select_named_options

COUNTS_OPTIONS = ("feature_id", "sheet", "strand", "values", "rank")  # These say how to read COUNTS.
FILE_OPTIONS = ("decimal", "pad_rows")  # These apply to every table.
_MISSING_METADATA_REMEDY = (
    "Give the sample sheet after COUNTS, unless COUNTS has the markers and the clinical data as columns."
)


def _pop_options(options: Options, *names: str) -> Options:
    return {name: options.pop(name) for name in names if name in options}


def _has_column_roles(options: Options) -> bool:
    return "markers" in options or "clinical" in options


def _read_sample_table(
    path: str | Path, options: Options, sheet_name: str | None
) -> tuple[pd.DataFrame, bool]:
    """Return a table with a row for each sample, and whether it is the sample section of a larger file."""
    return read_sample_sheet(
        path, options.get("sample_id"), sheet_name, options.get("decimal"), options.get("pad_rows", False)
    )


def read_metadata_file(path: str, options: Options) -> pd.DataFrame:
    """Return the sample sheet at `path`. Errors name the option --metadata-sheet in place of --sheet."""
    try:
        metadata, _ = _read_sample_table(path, options, options.get("metadata_sheet"))
    except InputError as error:
        cause = error.cause.rename_argument("sheet", "metadata_sheet")
        remedy = error.remedy.rename_argument("sheet", "metadata_sheet")
        raise InputError(cause, remedy) from None
    return metadata


def read_metadata_argument(options: Options) -> pd.DataFrame:
    """Return METADATA, and remove it and the options for reading it from `options`."""
    metadata = read_metadata_file(options.pop("metadata"), options)
    _pop_options(options, "sample_id", "metadata_sheet", *FILE_OPTIONS)
    return metadata


def _read_counts_as_sample_table(
    path: Path, options: Options, required_columns: Sequence[str]
) -> tuple[pd.DataFrame, bool]:
    """Return `_read_sample_table` of COUNTS. If COUNTS is only a matrix, report the missing METADATA."""
    missing_metadata_error = InputError("METADATA is missing.", _MISSING_METADATA_REMEDY)
    if path.is_dir():
        raise missing_metadata_error
    try:
        table, is_section = _read_sample_table(path, options, options.get("sheet"))
    except InputError as error:
        if _has_column_roles(options):
            raise
        cause = Message("METADATA is missing, and COUNTS is not a sample sheet. ", error.cause)
        raise InputError(cause, _MISSING_METADATA_REMEDY) from None
    if is_section or _has_column_roles(options) or all(flag_role_columns(required_columns, [table.columns])):
        return table, is_section
    raise missing_metadata_error


def _read_marker_table(path: Path, options: Options) -> pd.DataFrame | None:
    """Return COUNTS with all its columns if it has a row for each sample of METADATA, and otherwise None."""
    if path.is_dir():
        return None
    with collect_warnings() as diagnostics:
        sample_ids = coerce_ids(read_metadata_file(options["metadata"], options).index)
        try:
            table, is_section = _read_sample_table(path, options, options.get("sheet"))
            is_usable = not is_section and (match_ids(sample_ids, coerce_ids(table.index)) >= 0).any()
        except InputError:  # `read_assay` reads the other formats, or reports the error.
            is_usable = False
        if not is_usable or has_samples_in_columns(table, sample_ids):
            diagnostics.clear()
            return None
    return table


def _read_clinical_data_in_counts(
    path: Path, options: Options, covariates: Sequence[str]
) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
    """Return COUNTS as one table of markers and clinical columns, and the sample section within COUNTS.

    At most one of the two applies, and the other is None. For a plain matrix both are None.
    """
    if "metadata" in options:
        combined_table = _read_marker_table(path, options) if _has_column_roles(options) else None
        return combined_table, None
    required_columns = [options["outcome"]] if "outcome" in options else covariates
    if not (required_columns or "sample_id" in options or _has_column_roles(options)):
        return None, None
    table, is_section = _read_counts_as_sample_table(path, options, required_columns)
    return (None, table) if is_section else (table, None)


def _reject_counts_options(counts_options: Options, file_description: str) -> None:
    if counts_options:
        cause = Message(Argument(next(iter(counts_options))), f" does not apply to {file_description}.")
        raise InputError(cause, "Leave it out.")


def _read_optional_metadata(options: Options) -> pd.DataFrame | None:
    """Return METADATA if it is given, for a COUNTS that may have its own sample sheet."""
    metadata = read_metadata_argument(options) if "metadata" in options else None
    _pop_options(options, "metadata_sheet", *FILE_OPTIONS)
    return metadata


def _open_container(path: Path, counts_options: Options) -> Any:
    """Return the MuData or the AnnData in an h5mu or h5ad file."""
    _reject_counts_options(counts_options, f"an {path.suffix.casefold().removeprefix('.')} file")
    if is_h5mu(path):
        return read_h5mu(path)
    with prefix_errors_with_path(path):
        return open_backed_h5ad(path)


def _read_assay_files(files: dict[str, str], options: Options) -> tuple[dict[str, Any], pd.DataFrame | None]:
    """Return `read_cohort` for the files of several assays."""
    file_options = {name: options[name] for name in FILE_OPTIONS if name in options}
    counts_options = _pop_options(options, *COUNTS_OPTIONS)
    assays = {}
    for name, file in files.items():
        path = resolve_path(file)
        assay_options = select_named_options(counts_options, name)
        try:
            if is_h5ad(path):
                assays[name] = _open_container(path, assay_options)
            else:
                assays[name] = read_assay(path, **file_options, **assay_options)
        except InputError as error:
            raise error.restrict_arguments(COUNTS_OPTIONS, name) from None
    metadata = _read_optional_metadata(options)
    if metadata is None and "outcome" in options and not any(map(is_anndata, assays.values())):
        raise InputError("METADATA is missing.", "Give the sample sheet too, without an option before it.")
    return assays, metadata


def read_cohort(options: Options, covariates: Sequence[str] = ()) -> tuple[Any, pd.DataFrame | None]:
    """Return COUNTS and METADATA, and remove them and the options for reading them from `options`.

    The option `counts` is a path, or each assay's path by name. METADATA is None if COUNTS holds it too, or
    if neither an outcome nor any `covariates` are needed.
    """
    if "counts" not in options:
        raise InputError(
            "COUNTS is missing.", "Give the expression matrix, or each assay as --assay NAME=FILE."
        )
    if isinstance(options["counts"], dict):
        return _read_assay_files(options.pop("counts"), options)
    path = resolve_path(options.pop("counts"))
    is_same_sheet = options.get("metadata_sheet") == options.get("sheet")
    if "metadata" in options and is_same_sheet and path.samefile(resolve_path(options["metadata"])):
        del options["metadata"]
    if is_h5ad(path) or is_h5mu(path):
        container = _open_container(path, _pop_options(options, *COUNTS_OPTIONS))
        return container, _read_optional_metadata(options)

    file_options = {name: options[name] for name in FILE_OPTIONS if name in options}
    combined_table, metadata = _read_clinical_data_in_counts(path, options, covariates)
    if "metadata" in options:
        metadata = read_metadata_argument(options)
    _pop_options(options, "sample_id", "metadata_sheet", *FILE_OPTIONS)
    if combined_table is None:
        counts_options = _pop_options(options, *COUNTS_OPTIONS, "layer")
        return read_assay(path, **file_options, **counts_options), metadata
    options.pop("sheet", None)
    _reject_counts_options(_pop_options(options, *COUNTS_OPTIONS), "a table with a row for each sample")
    return combined_table, metadata


def read_feature_map(file: str) -> pd.DataFrame:
    """Return a table whose first column holds feature ids. Every cell stays text, and an id may repeat."""
    path = resolve_path(file)
    with prefix_errors_with_path(path):
        rows, separator = read_rows(path, None)
        table = find_table(drop_leading_comments(rows), separator)
        column_count = len(table.names)
        first_column = 1 if column_count > 2 and table.starts_with_row_numbers() else 0
        names = table.names[first_column:]
        if len(names) < 2:
            raise InputError("a map needs two columns: the ids, and one headed 'symbol'.")
        entries = [row.get_cells(column_count)[first_column:column_count] for row in table.rows]
        if len(names) == 2 and all(names) and not any(map(headings.is_id_heading, names)):
            # The first row may be an entry. If it is a header after all, it maps no feature.
            return pd.DataFrame([names, *entries], columns=["id", "symbol"])
        return pd.DataFrame(entries, columns=names)


def _read_feature_map_option(files: str | dict[str, str]) -> pd.DataFrame | dict[str, pd.DataFrame]:
    if isinstance(files, dict):
        return {assay_name: read_feature_map(file) for assay_name, file in files.items()}
    return read_feature_map(files)


def read_feature_maps(options: Options) -> Options:
    """Return a copy of `options` with the table of each feature map in place of its path."""
    names = [name for name in ("feature_map", "model_feature_map") if name in options]
    return options | {name: _read_feature_map_option(options[name]) for name in names}


def read_marker_names(file_or_column: str, counts: Any) -> pd.DataFrame | str:
    """Return the table of --marker-names, or its value if that names a column of an AnnData's var."""
    matrices = (get_named_assays(counts) or {UNNAMED_ASSAY: counts}).values()
    if any(map(is_anndata, matrices)) and not Path(file_or_column).is_file():
        return file_or_column
    return read_feature_map(file_or_column)
