"""Selection of the sample columns, in tables that hold each sample in several units.

A heading such as "S1_TPM" or "LFQ intensity S1" consists of a sample name and a quantity label.
"""

import re
from collections import Counter, defaultdict

import numpy as np

from .._utils.formatting import format_names
from .._utils.names import coerce_names
from ..data import headings
from ..data.columns import select_columns
from ..data.headings import NamePattern
from ..errors import Diagnostic, InputError, warn
from ..messages import Argument, Message
from ..types import Names
from .table import ColumnMap

KEEP_COLUMN_REMEDY = Message("To read a column, name it in ", Argument("values", ...), ".")

_LABEL_WORD = (
    rf"(?:{headings.AMOUNT_WORDS}|{headings.STATISTIC_WORDS}|total|peak|unique|razor|avg|mean|detection|p)"
)
_LABEL_AS_SUFFIX = re.compile(rf"(?P<sample>.+?)(?P<label>(?:[\W_]+{_LABEL_WORD})+)\W*", re.IGNORECASE)
_LABEL_AS_PREFIX = re.compile(rf"(?P<label>(?:{_LABEL_WORD}[\W_]+)+)(?P<sample>.+)", re.IGNORECASE)
_RAW_VALUE_LABEL = NamePattern(r"|raw|(raw|read|expected)?counts?|(raw|num)?reads")
_STATISTIC_LABEL = NamePattern(rf".*({headings.STATISTIC_WORDS}|detection)")
_TEXT_WITHOUT_WILDCARDS = re.compile(r"[^*?^]*\w[^*?]*")
_MAX_COMPARED_ROWS = 2000
_MIN_DISTINCT_VALUES = 5
_MAX_RELATIVE_RATIO_RANGE = 0.002


def warn_not_read(names: list[str], reason: str, remedy: str = "") -> None:
    """Warn that rows or columns are not read. Their `names` may be sample ids, so they are confidential."""
    if names:
        warn(
            Diagnostic(
                "left_out_of_assay",
                f"Some rows or columns were not read into the matrix ({reason}).",
                remedy,
                severity="note",
                values={"count": len(names)},
                sample_ids=names,
            )
        )


def group_columns_by_label(columns: ColumnMap) -> dict[str, ColumnMap]:
    """Return the columns for each quantity label, named by sample. Unlabelled columns have the key ""."""
    groups: dict[str, ColumnMap] = defaultdict(dict)
    for index, heading in columns.items():
        sample, label = _split_heading(heading)
        # The first spelling of a label represents all of its letter cases.
        label = next((known for known in groups if known.casefold() == label.casefold()), label)
        groups[label][index] = sample
    return groups


def _split_heading(heading: str) -> tuple[str, str]:
    """Return the sample name and the quantity label of a heading: "S1_raw_count" is ("S1", "raw count")."""
    match = _LABEL_AS_SUFFIX.fullmatch(heading) or _LABEL_AS_PREFIX.fullmatch(heading)
    if match is None:
        return heading, ""
    return match["sample"], " ".join(re.findall(r"[^\W_]+", match["label"]))


def match_template(names: list[str], template: str) -> ColumnMap:
    """Return the columns whose heading fits `template`, in which * is the sample: "LFQ intensity *"."""
    parts = ["(.+)" if word == "*" else re.escape(word) for word in template.split()]
    # R's read.csv replaces spaces with dots, so any punctuation separates the words.
    pattern = re.compile(r"[\W_]+".join(parts), re.IGNORECASE)
    matches = map(pattern.fullmatch, names)
    return {index: match[1] for index, match in enumerate(matches) if match}


def select_requested_columns(names: list[str], id_column: int, values: Names) -> ColumnMap:
    """Return the columns that `values` selects: by quantity label, or else by name, range or pattern."""
    columns = {index: name for index, name in enumerate(names) if index != id_column and name}
    requested = ", ".join(coerce_names(values))
    is_column_name = requested in names
    for label, group in group_columns_by_label(columns).items():
        if (
            not label
            or "*" in requested
            or headings.normalize_name(label) != headings.normalize_name(requested)
        ):
            continue
        if len(group) > 1 or not is_column_name:
            return {
                index: sample
                for index, sample in group.items()
                if not headings.is_feature_property(names[index])
            }
    if not is_column_name and _TEXT_WITHOUT_WILDCARDS.fullmatch(requested):
        labelled_columns = match_template(names, f"{requested} *") or match_template(names, f"* {requested}")
        if labelled_columns:
            return labelled_columns
    return {index: names[index] for index in select_columns(names, values, "values") if index in columns}


def select_primary_quantity(columns: ColumnMap) -> ColumnMap:
    """Return the columns of raw measurements if the samples occur under several labels, else `columns`.

    Raises:
        InputError: If no label is clearly that of the measurements.
    """
    names = list(columns.values())
    if len(names) > 1 and all(map(headings.is_quantity_heading, names)):
        raise InputError(
            f"The table has several quantities for one sample: {format_names(names)}.",
            Message("Name the measurements, as in ", Argument("values", names[0]), "."),
        )
    groups = group_columns_by_label(columns)
    labels = _find_labels_with_shared_samples(groups)
    if len(labels) < 2:
        return columns
    amount_labels = [label for label in labels if label not in _STATISTIC_LABEL]
    primary_labels = amount_labels
    if len(amount_labels) != 1:
        primary_labels = [label for label in amount_labels if label in _RAW_VALUE_LABEL]
    if len(primary_labels) != 1:
        descriptions = [label or "its name alone" for label in labels]
        example = next(filter(None, amount_labels or labels))
        raise InputError(
            f"Each sample has several columns: {format_names(descriptions)}.",
            Message(
                "Name the measurements, as in ",
                Argument("values", example),
                ", or give a range or a pattern.",
            ),
        )
    selected = groups[primary_labels[0]]
    other_names = [name for index, name in columns.items() if index not in selected]
    warn_not_read(other_names, "the same samples in another unit", KEEP_COLUMN_REMEDY)
    return selected


def _find_labels_with_shared_samples(groups: dict[str, ColumnMap]) -> list[str]:
    """Return the labels whose samples also occur under another label.

    "P1_norm" beside "P1_tumour" is another specimen, so a label alone does not indicate a second unit.
    """
    samples_by_label = {label: set(map(str.casefold, group.values())) for label, group in groups.items()}
    label_counts: Counter[str] = Counter()
    for samples in samples_by_label.values():
        label_counts.update(samples)
    labels = []
    for label, samples in samples_by_label.items():
        shared_count = sum(label_counts[sample] > 1 for sample in samples)
        if shared_count > 1 or 2 * shared_count >= len(groups[label]):
            labels.append(label)
    return labels


def find_rescaled_copies(values: np.ndarray, names: list[str]) -> list[int]:
    """Return the columns that add any prefix or suffix to another's name, and are a multiple of it."""
    index_by_name = {name: index for index, name in enumerate(names)}
    compared_values = values[:_MAX_COMPARED_ROWS]
    copies = set()
    for index, name in enumerate(names):
        for delimiter in re.finditer(r"[\W_]+", name):
            stems = index_by_name.keys() & {name[: delimiter.start()], name[delimiter.end() :]}
            for stem in stems:
                if _is_constant_multiple(compared_values[:, index], compared_values[:, index_by_name[stem]]):
                    copies.add(index)
    return sorted(copies)


def _is_constant_multiple(values: np.ndarray, reference: np.ndarray) -> bool:
    """Return whether `values` is `reference` times a constant other than 1."""
    is_positive = (values > 0) & (reference > 0)
    if len(set(reference[is_positive])) < _MIN_DISTINCT_VALUES:
        return False
    # Rounding distorts the ratios of small values.
    is_large = is_positive & (values >= np.median(values[is_positive]))
    ratios = values[is_large] / reference[is_large]
    is_constant = np.ptp(ratios) < _MAX_RELATIVE_RATIO_RANGE * ratios.mean()
    return bool(is_constant and not np.allclose(ratios, 1, atol=0.01))
