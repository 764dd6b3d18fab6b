"""Reading an assay from one file, several files or a directory."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

import pandas as pd

from .._utils.formatting import format_names
from ..data import headings
from ..data.provenance import PRESET_ATTRIBUTE, attach_preset
from ..errors import InputError
from ..messages import TABLE_TYPE, Argument, Message
from ..types import Names
from .files import FilePath, prefix_errors_with_path, read_rows, resolve_path
from .formats import (
    TAGGED_FORMATS,
    extract_table_rows,
    find_header_format,
    h5ad,
    htseq,
    metaphlan,
    olink,
    qiime,
    star,
)
from .limits import check_size_limit
from .long_layout import assign_id_columns, find_long_table_by_content, find_long_table_by_header
from .long_table import read_long_table
from .numbers import check_decimal_mark, is_missing, is_number
from .options import ReadOptions
from .row import Row
from .sample_files import (
    extract_single_sample,
    find_count_columns,
    join_sample_files,
    list_data_files,
    sort_paths,
)
from .table import Table, find_table
from .wide_table import read_wide_table


def read_assay(
    path_or_paths: FilePath | Iterable[FilePath],
    *,
    feature_id: str | None = None,
    sheet: str | None = None,
    layer: str | None = None,
    strand: Literal["unstranded", "forward", "reverse"] | None = None,
    decimal: Literal[".", ","] | None = None,
    values: Names | None = None,
    rank: Literal["phylum", "class", "order", "family", "genus", "species", "strain"] | None = None,
    pad_rows: bool = False,
) -> pd.DataFrame:
    """Read measurements as a float64 DataFrame of features × samples, with text ids.

    Reads tables as text, workbooks and Parquet; h5ad, GCT and GEO files; and the output of RNA-seq pipelines,
    qPCR instruments, Olink, SomaScan, NanoString, MaxQuant, DIA-NN and MetaPhlAn. Several files, or a
    directory, are joined by feature. Controls, annotation and summaries are left out. A plain table keeps the
    orientation that it has in the file. A known format sets the default preset of the analysis.

    Args:
        path_or_paths: A file, a directory, or a list of files.
        feature_id: The column of ids. By default it is detected.
        sheet: The sheet of a workbook that has several.
        layer: The layer of an h5ad file; `X` if omitted, and "raw" for `.raw`.
        strand: STAR's "unstranded" (the default), "forward" or "reverse" counts.
        decimal: "." or ",", for a file in which 1,234 is ambiguous.
        values: The columns of measurements: the label that they share, such as "iBAQ" or "TPM", or names, a
            range "first:last" or a pattern. By default they are detected.
        rank: The taxonomic rank to read from a profile that lists several. By default, species.
        pad_rows: Whether a row with too few cells only omits empty cells at its end. By default it is
            refused if it could have lost a cell elsewhere.

    Returns:
        A DataFrame of the measurements.

    Examples:
        >>> expression.to_csv("expression.csv")
        >>> dp.read_assay("expression.csv").shape
        (2000, 79)
    """
    check_decimal_mark(decimal)
    _check_choice("strand", strand, star.STRANDS)
    _check_choice("rank", rank, metaphlan.RANK_PREFIXES)
    options = ReadOptions(
        feature_id=feature_id, strand=strand, decimal=decimal, values=values, rank=rank, pad_rows=pad_rows
    )
    paths = _list_input_files(path_or_paths)
    frames = [_read_file(path, sheet, layer, options) for path in paths]
    # Only a taxonomic profile without classified reads gives a frame without rows.
    presets = {frame.attrs.get(PRESET_ATTRIBUTE) for frame in frames if len(frame)}
    if not presets:
        raise InputError(
            f"{paths[0]}: No read is classified, so the profile has no taxa.", "Check the profiling step."
        )
    if len(frames) == 1:
        return frames[0]
    common_preset = presets.pop() if len(presets) == 1 else None
    return attach_preset(join_sample_files(frames, paths), common_preset)


def _check_choice(argument: str, value: str | None, choices: Collection[str]) -> None:
    if value not in (None, *choices):
        raise InputError(
            Message(Argument(argument, ...), f" must be one of {format_names(choices)}, not {value!r}.")
        )


def _list_input_files(path_or_paths: FilePath | Iterable[FilePath]) -> list[Path]:
    """Return the existing files that the argument names, with each directory replaced by its data files."""
    if isinstance(path_or_paths, pd.DataFrame):
        raise InputError(
            Message("The path of a file is needed, not ", TABLE_TYPE, "."), "Use the table as it is."
        )
    paths: Iterable[FilePath]
    if isinstance(path_or_paths, str | os.PathLike) or not isinstance(path_or_paths, Iterable):
        paths = [path_or_paths]
    elif isinstance(path_or_paths, set | frozenset):  # A set has no reproducible order.
        paths = sort_paths(map(resolve_path, path_or_paths))
    else:
        paths = path_or_paths
    files: list[Path] = []
    for path in map(resolve_path, paths):
        with prefix_errors_with_path(path):
            files += list_data_files(path) if path.is_dir() else [path]
            check_size_limit("files", len(files))
    if not files:
        raise InputError(
            f"There are no files to read in {path_or_paths}.", "Pass a file, or a directory of count files."
        )
    return files


def _read_file(path: Path, sheet: str | None, layer: str | None, options: ReadOptions) -> pd.DataFrame:
    """Return the measurements in one file."""
    with prefix_errors_with_path(path):
        if h5ad.is_h5ad(path):
            return h5ad.read_assay(path, layer)
        if layer is not None:
            raise InputError("Only an h5ad file has layers.", Message("Omit ", Argument("layer", ...), "."))
        rows, separator = read_rows(path, sheet)
        return _parse_rows(path, rows, separator, options)


def _parse_rows(path: Path, rows: list[Row], separator: str, options: ReadOptions) -> pd.DataFrame:
    """Return the measurements in `rows`. The formats are tried from the most specific to the least."""
    for tagged_format in TAGGED_FORMATS:
        if tagged_format.matches(rows):
            return tagged_format.read_assay(rows, separator, options)
    rows = extract_table_rows(rows)

    format_and_table = find_header_format(rows, separator, options)
    if format_and_table is not None:
        header_format, table = format_and_table
        return _name_single_sample(header_format.read_assay(table, options), table, path, options)

    olink_table = olink.convert_wide_to_long(rows, separator, options)
    if olink_table is not None:
        return read_long_table(assign_id_columns(olink_table, options), options)

    long_table = find_long_table_by_header(rows, separator, options)
    if long_table is not None:
        return read_long_table(long_table, options)

    table = (
        star.find_table(rows, separator) or htseq.find_table(rows, separator) or find_table(rows, separator)
    )
    return _read_generic_table(path, table, options)


def _read_generic_table(path: Path, table: Table, options: ReadOptions) -> pd.DataFrame:
    """Return the measurements in a table whose header identifies no format."""
    qiime.check_not_sample_sheet(table)
    _check_has_header(table)
    long_table = find_long_table_by_content(table, options)
    if long_table is not None:
        return read_long_table(long_table, options)

    count_columns = find_count_columns(table)
    columns = None if count_columns is None else {index: table.names[index] for index in count_columns}
    frame = _name_single_sample(read_wide_table(table, options, columns), table, path, options)
    if metaphlan.is_unclassified(frame):
        return frame.iloc[:0]
    if metaphlan.is_profile(frame):
        return metaphlan.attach_abundance_preset(metaphlan.select_rank(frame, options.rank))
    if options.rank is not None:
        raise InputError(
            "The ids are not lineages such as 'k__Bacteria|p__Firmicutes'.",
            Message("Omit ", Argument("rank", ...), "."),
        )
    return metaphlan.attach_abundance_preset(frame) if qiime.is_feature_table(table) else frame


def _name_single_sample(frame: pd.DataFrame, table: Table, path: Path, options: ReadOptions) -> pd.DataFrame:
    """Return one column named after the file if the table holds one sample, and otherwise `frame`."""
    requests_several_columns = options.values is not None and frame.shape[1] != 1
    if requests_several_columns or find_count_columns(table) is None:
        return frame
    return extract_single_sample(frame, path, options.strand)


def _check_has_header(table: Table) -> None:
    """Raise `InputError` if the first row holds values, which would be read as sample names."""
    first_name, *other_names = table.names
    if not first_name or not any(other_names) or table.has_column(headings.ID):
        return
    first_cells = table.rows[0].get_cells()[1:]
    names_above_numbers = [
        name for name, cell in zip(other_names, first_cells, strict=False) if is_number(cell)
    ]
    sample_names = names_above_numbers or [name for name in other_names if name]
    if all(is_number(name) or is_missing(name) for name in sample_names):
        raise InputError(
            f"The first row ({format_names([first_name, *sample_names], 3)}) looks like values rather than a "
            "header.",
            "Add a header; if those numbers are sample ids, write 'feature' above the first column.",
        )
