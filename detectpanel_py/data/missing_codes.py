"""The single definition of the text that denotes a missing value in a sample sheet."""

import re
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from .._utils.names import format_label, normalize_label
from .identifiers import get_column
from .sentinels import mask_sentinels, mask_time_sentinels

# What statistics software and spreadsheets write for an empty cell.
EMPTY_CELL_CODES = frozenset({"", "na", "n/a", "n.a.", "nan", "#n/a", "<na>", "null"})

# Each alternative matches a whole normalised label. None has a free-text part, so no match is patient data.
_MISSING_CODE = re.compile(
    r"""
    n[./\ ]?a\.? | n/k | nan | null | <na> | \\n | sysmis | system\ missing
    | \#(n/a|na|null|value|div/0|ref|num|name)[!?]?
    | [-–—?._]* | \.[a-z]
    | ((data|value|status|information)\ )?
      (missing|unknown|unavailable|unspecified|unreported|unrecorded|not\ ?(available|applicable|reported))
      (\ (data|value|status|information))?
    | not\ ?(evaluated|evaluable|assessed|recorded|collected|provided|specified|known|stated|asked
      |answered|done|performed|tested|measured|determined|documented|disclosed|allowed\ to\ collect)
    | no\ (data|info|information|answer|record) | restricted\ access | withheld | redacted | masked
    | asked\ but\ unknown | temporarily\ unavailable | do(n[’']?|\ no)t\ know | prefer\ not\ to\ (say|answer)
    | unk | unkn | nask | asku | navu
    """,
    re.VERBOSE,
)
# TCGA brackets its codes. Without the brackets, these words can be categories.
_BRACKETED_CODES = frozenset({"[discrepancy]", "[pending]", "[completed]"})
# REDCap's and other abbreviations that also name categories, such as NR for non-responder.
_NUMERIC_COLUMN_CODES = frozenset({"nd", "n.d.", "nr", "nk", "ni", "np", "nav", "msk", "inv", "pending"})
# INSDC, which GEO and SRA follow, writes the reason after this prefix.
_REASON_PREFIX = "missing:"
_NEGATION_PREFIXES = ("not ", "not_", "un")
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"[-+]?\d*\.?\d+(e[-+]?\d+)?")


def is_missing_code(label: object) -> bool:
    """Return whether `label` means a missing value in a column of any type."""
    key = normalize_label(label)
    if key in _BRACKETED_CODES or key.startswith(_REASON_PREFIX):
        return True
    words = re.sub(r"(?<=\w)[_-](?=\w)", " ", key.strip("[]()'\" "))
    return bool(_MISSING_CODE.fullmatch(words))


def is_missing_number(label: object) -> bool:
    """Return whether `label` means a missing value in a column whose other cells are numbers."""
    return is_missing_code(label) or normalize_label(label) in _NUMERIC_COLUMN_CODES


def _could_be_code(label: object) -> bool:
    """Return False for a label with a digit. Only "#DIV/0!" and a code with a reason can have one."""
    text = str(label)
    return "#" in text or ":" in text or not _DIGIT.search(text)


def _is_number(key: str) -> bool:
    return bool(_NUMBER.fullmatch(key))


def flag_missing_codes(labels: Sequence[object], keep: Iterable[object] = ()) -> list[bool]:
    """Return whether each distinct label of one column is a missing-value code.

    Args:
        labels: The distinct labels. A code is a category if its opposite is one too, as "-" is beside "+"
            and "Not done" beside "Done".
        keep: Labels that the user or a model names as categories. They are never missing.
    """
    if not any(map(_could_be_code, labels)):  # This is fast for a column of ids or numbers.
        return [False] * len(labels)
    keys = [normalize_label(label) for label in labels]
    codes = {key for key in keys if not _is_number(key) and is_missing_number(key)}
    other_keys = [key for key in keys if key not in codes]
    is_numeric_column = len(other_keys) >= 2 and all(map(_is_number, other_keys))
    if not is_numeric_column:
        codes = set(filter(is_missing_code, codes))

    categories = {normalize_label(label) for label in keep} - {""}
    categories.update(prefix + key for key in keys for prefix in _NEGATION_PREFIXES)
    if any(re.fullmatch(r"\++", key) for key in keys):
        categories |= {"-", "–"}
    return [key in codes and key not in categories for key in keys]


def find_missing_codes(
    metadata: pd.DataFrame, columns: Iterable[object], keep: Iterable[object] = (), time_column: object = None
) -> list[str]:
    """Return the missing-value codes that occur in `columns`, sorted, without empty cells.

    Args:
        metadata: The sample sheet.
        columns: The columns with the outcome, the times and the covariates.
        keep: Labels that are named as classes.
        time_column: The one of `columns` that holds follow-up times.
    """
    kept_labels = {format_label(label) for label in keep}
    codes: set[str] = set()
    for name in columns:
        values = get_column(metadata, name, "metadata").dropna()
        cells = pd.Series([format_label(cell).strip() for cell in values], dtype=object)
        labels = cells.unique().tolist()
        text_codes = list(compress(labels, flag_missing_codes(labels, kept_labels)))
        # Omit the free text after `_REASON_PREFIX`.
        codes.update(code.split(":")[0] for code in text_codes)
        cells = cells[~cells.isin(text_codes)]
        numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float)
        if not np.isnan(numbers).any() and not isinstance(values.dtype, pd.CategoricalDtype):
            masked = mask_time_sentinels(numbers) if name == time_column else mask_sentinels(numbers)
            codes.update(set(cells[np.isnan(masked)]) - kept_labels)
    return sorted(codes - {""})
