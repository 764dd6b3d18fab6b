"""Clinical columns as model inputs. Their categories are learned from the training samples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from .._utils.names import format_label, normalize_label
from ..errors import InputError
from .disclosure import MIN_SUBJECT_COUNT
from .identifiers import get_column
from .labels import categorize_values
from .missing_codes import flag_missing_codes, is_missing_number

_MAX_CATEGORY_COUNT = 20


@dataclass(frozen=True, eq=False)
class CovariateColumn:
    """A parsed metadata column.

    Attributes:
        name: The column's name.
        values: Each sample's number, or its index into `labels`, as floats. NaN is missing.
        labels: The categories, or None for a numeric column. They include any missing-value codes, because a
            stored model may have a term for one.
    """

    name: str
    values: np.ndarray
    labels: list[str] | None


def read_covariate(metadata: pd.DataFrame, name: str, numeric: bool | None = None) -> CovariateColumn:
    """Parse the column `name`. `numeric` is its required type, or None to infer the type from its values."""
    cells = get_column(metadata, name, "covariates")
    codes, labels = categorize_values(cells)
    valid_codes = np.flatnonzero(np.logical_not(flag_missing_codes(labels)))
    numbers = pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce").to_numpy(float)
    text_labels = [labels[code] for code in valid_codes if not np.isfinite(numbers[code])]
    if numeric is None:
        if len(valid_codes) == 0:
            raise InputError(f"Covariate {name!r} is blank for every sample.", "Fill it in, or omit it.")
        if len(valid_codes) == 1:
            _check_single_spelling(name, cells[codes == valid_codes[0]])
        has_booleans = any(isinstance(label, bool) for label in labels)
        is_declared_categorical = isinstance(cells.dtype, pd.CategoricalDtype) or has_booleans
        has_many_numbers = len(valid_codes) - len(text_labels) > _MAX_CATEGORY_COUNT / 2
        numeric = not is_declared_categorical and (not text_labels or has_many_numbers)
    if numeric:
        invalid_labels = [label for label in text_labels if not is_missing_number(label)]
        if invalid_labels:
            raise InputError(
                f"Covariate {name!r} is numeric but holds {format_names(invalid_labels)}.",
                "Correct those cells, or leave them empty.",
            )
        return CovariateColumn(name, np.append(numbers, np.nan)[codes], None)  # The code -1 selects the NaN.
    if len(valid_codes) > _MAX_CATEGORY_COUNT:
        raise InputError(
            f"Covariate {name!r} has {len(valid_codes)} categories; the limit is {_MAX_CATEGORY_COUNT}.",
            "Merge some of them.",
        )
    return CovariateColumn(
        name, np.where(codes < 0, np.nan, codes), [format_label(label) for label in labels]
    )


def _check_single_spelling(name: str, cells: pd.Series) -> None:
    """Raise `InputError` if the only category is spelled in several letter cases, such as AA, Aa and aa."""
    spellings = {format_label(cell).strip() for cell in cells}
    if len(spellings) > 1:
        raise InputError(
            f"The categories of covariate {name!r} differ in letter case only "
            f"({format_names(sorted(spellings))}), so they would count as one.",
            "Rename them.",
        )


def count_subjects(covariate: CovariateColumn, subjects: np.ndarray) -> dict[str, int]:
    """Return the number of subjects in each category that occurs, other than missing-value codes."""
    labels = covariate.labels or []
    is_missing_code = flag_missing_codes(labels)
    subject_counts = {}
    for code, label in enumerate(labels):
        subject_count = len(np.unique(subjects[covariate.values == code]))
        if subject_count and not is_missing_code[code]:
            subject_counts[label] = subject_count
    return subject_counts


def split_categories(covariate: CovariateColumn, subjects: np.ndarray) -> tuple[list[str] | None, list[str]]:
    """Return the categories that a model may use, with the reference level first, and the rare ones.

    A rare category, such as a typing error, can neither be estimated nor be named in a shareable file. A
    numeric covariate gives None and no rare categories.
    """
    if covariate.labels is None:
        return None, []
    subject_counts = count_subjects(covariate, subjects)
    levels = [label for label, count in subject_counts.items() if count >= MIN_SUBJECT_COUNT]
    rare_labels = [label for label in subject_counts if label not in levels]
    return sorted(levels, key=normalize_label), rare_labels


def get_term_names(name: str, levels: list[str] | None) -> list[str]:
    """Return the name of each row of `encode_covariate`, such as "age" or "site=north"."""
    return [name] if levels is None else [f"{name}={level}" for level in levels[1:]]


def encode_covariate(covariate: CovariateColumn, levels: list[str] | None) -> np.ndarray:
    """Return terms x samples: the numbers, or an indicator for each level but the first (treatment coding).

    A category that is not among `levels` is NaN in every term.
    """
    if levels is None or covariate.labels is None:
        return covariate.values[None]
    index_by_level = {normalize_label(level): index for index, level in enumerate(levels)}
    level_index_by_code = [index_by_level.get(normalize_label(label), -1) for label in covariate.labels]
    codes = np.nan_to_num(covariate.values, nan=-1).astype(int)
    level_indices = np.array([*level_index_by_code, -1])[codes]  # The code -1 selects the last entry.
    indicators = level_indices == np.arange(1, len(levels))[:, None]
    return np.where(level_indices < 0, np.nan, indicators)
