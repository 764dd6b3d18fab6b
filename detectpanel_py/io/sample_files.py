"""Files that hold one sample each (HTSeq, STAR, salmon, RSEM, GDC, RCC): listing, naming and joining."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..data import headings
from ..data.headings import NamePattern
from ..errors import InputError
from ..messages import Argument, Message
from .formats import metaphlan, star
from .limits import check_size_limit
from .table import Table, find_duplicates
from .unsupported_formats import check_directory_supported

_COUNT_HEADING = NamePattern("numreads|estcounts|expectedcount|(raw|read)?counts?|reads|relativeabundance")
# The other columns of a file with one sample.
_AUXILIARY_HEADING = headings.FEATURE | NamePattern(
    "(pme)?(tpm|[fr]pkm|[cr]pm|isopct).*|posterior.+|readspermillion.*|crossmapped|additionalspecies",
    "coverage|(clade)?taxid|estimatednumberofreads.*|codeclass|accession|(eff(ective)?)?length|ncbitaxid",
)
_SINGLE_SAMPLE_HEADING = NamePattern("tpm|codeclass")
_GDC_SUFFIXES = (".rna_seq.augmented_star_gene_counts.tsv", ".mirnas.quantification.txt", ".htseq.counts.gz")
_GDC_FILE_ID = re.compile(r"[0-9a-f]{4,}(-[0-9a-f]{4,})+")
_PIPELINE_GLOBS = (
    "*ReadsPerGene.out.tab*",
    "quant.sf*",
    "abundance.tsv*",
    "*.genes.results*",
    "*.[Rr][Cc][Cc]*",
    *(f"*{suffix}" for suffix in _GDC_SUFFIXES),
)
_IGNORED_FILE_NAME = re.compile(
    r"[.~].*|readme.*|thumbs\.db|desktop\.ini|.*\.(summary|log|md5|bam|bai|html|pdf)", re.IGNORECASE
)
_PIPELINE_SUFFIX = re.compile(
    r"([._-]?ReadsPerGene\.out\.tab|^quant\.sf|^abundance\.tsv|\.(genes|isoforms)\.results"
    r"|(([._-]|^)(htseq|counts?|metaphlan\d?|profile))*(\.(txt|tsv|csv|tab|out|sf|xlsx?|ods|rcc))?)(\.gz)?$",
    re.IGNORECASE,
)


def list_data_files(directory: Path) -> list[Path]:
    """Return one pipeline's count files in `directory` and its subdirectories, or else its own files."""
    check_directory_supported(directory)
    for pattern in _PIPELINE_GLOBS:
        paths = [*directory.glob(pattern), *directory.glob(f"*/{pattern}")]
        if paths:
            break
    else:
        paths = list(directory.iterdir())
    return sort_paths(
        path for path in paths if path.is_file() and not _IGNORED_FILE_NAME.fullmatch(path.name)
    )


def sort_paths(paths: Iterable[Path]) -> list[Path]:
    """Sort by code point on every system. Windows ignores letter case, and macOS decomposes accents."""
    return sorted(paths, key=lambda path: [unicodedata.normalize("NFC", part) for part in path.parts])


def infer_sample_name(path: Path) -> str:
    """Return the file name without a pipeline's suffix, or the directory's name if nothing else is left."""
    directory_name = path.absolute().parent.name
    if _GDC_FILE_ID.fullmatch(directory_name) and path.name.endswith(_GDC_SUFFIXES):
        return directory_name  # It is the File ID in GDC's sample sheet, and the file name is not.
    stem = _PIPELINE_SUFFIX.sub("", path.name, count=1)
    return unicodedata.normalize("NFC", stem or directory_name)


def find_count_columns(table: Table) -> list[int] | None:
    """Return the columns of counts if the table holds one sample, and None otherwise."""
    strand_columns = star.find_strand_columns(table.names)
    if strand_columns:
        return sorted(strand_columns.values())
    count_columns = _COUNT_HEADING.find_indices(table.names)
    if len(count_columns) != 1:
        return None
    has_only_known_columns = all(
        not name or name in _COUNT_HEADING or name in _AUXILIARY_HEADING for name in table.names[1:]
    )
    return count_columns if has_only_known_columns or table.has_column(_SINGLE_SAMPLE_HEADING) else None


def extract_single_sample(counts: pd.DataFrame, path: Path, strand: str | None) -> pd.DataFrame:
    """Return the only column of `counts`, or that of the library's `strand`, named after the file."""
    if counts.shape[1] != 1:
        if not star.find_strand_columns(list(counts.columns)):
            raise InputError(
                f"The table has the layout of one sample's file, but has the columns "
                f"{format_names(counts.columns)}.",
                Message("Name the measurements with ", Argument("values", ...), "."),
            )
        counts = star.select_strand(counts, strand)
    return counts.set_axis([infer_sample_name(path)], axis=1)


def join_sample_files(frames: list[pd.DataFrame], paths: list[Path]) -> pd.DataFrame:
    """Concatenate the samples of `frames`, one for each path, as features x samples.

    A feature that is absent from a file is an error and not a count of zero, except in taxonomic profiles,
    which list only the taxa that were detected.
    """
    if all(metaphlan.is_profile(frame) for frame in frames if len(frame)):
        frames = metaphlan.fill_absent_taxa(frames)
    features = frames[0].index
    samples = []
    for frame, path in zip(frames, paths, strict=True):
        samples += list(frame.columns)
        if frame.index.equals(features):
            continue
        unshared_features = features.symmetric_difference(frame.index)
        if len(unshared_features):
            raise InputError(
                f"{paths[0]} and {path} have different features: only one has "
                f"{format_names(unshared_features, 3)}.",
                "Count every sample with the same annotation, and look for a file that is truncated or does "
                "not belong.",
            )
    if len(samples) == len(paths) and len(set(samples)) == 1:
        samples = [infer_sample_name(path) for path in paths]
    duplicates = find_duplicates(samples)
    if duplicates:
        raise InputError(
            f"More than one file holds the sample {format_names(duplicates)}.", "Remove or rename one."
        )
    check_size_limit("values", len(features) * len(samples))
    values = np.hstack([frame.reindex(features).to_numpy() for frame in frames])
    return pd.DataFrame(values, index=features, columns=samples, copy=False)
