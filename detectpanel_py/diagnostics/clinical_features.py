"""Detection of clinical variables among the markers. A diagnostic score would give a false AUC near 1.

No outcome is used. A feature is suspect because of its name, or because the other features are evidently
measurements of one quantity and it is not.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..data import headings
from ..data.assay import Assay
from ..data.headings import NamePattern
from ..errors import InputError
from ..messages import Argument, Message
from .outlying_features import MIN_FEATURE_COUNT, flag_outlying_precision, flag_outlying_range, is_minority

# Scores and vital signs, as words of a name. Gene symbols, such as DBP and EGFR, are omitted.
_CLINICAL_WORD = NamePattern(
    r"(adas(cog)?|updrs|hamd|phq)\d\d?|gad7|sf12|sf36|eq5d",
    r"mmse|moca|cdr(sb|sob)?|adas(cog)?|updrs|edss|nihss|alsfrsr?|hamd|madrs|panss|apache(ii|iv)?|q?sofa|saps"
    r"|ecog|karnofsky|gleason|meld|pugh|nyha|lvef|das28|sledai|basdai|pasi|cdai|charlson|framingham|fev1|spo2"
    r"|score|stage|grade|severity|systolic|diastolic|sbp|waist|bmi|smoker|smoking|packyears",
)
_CLINICAL_NAME = (
    _CLINICAL_WORD
    | headings.PERSONAL
    | NamePattern(r"(body)?(weight|height|temperature)(kg|cm)?|heartrate|pulse|bloodpressure|hba1c")
)
# Normalisers, spike-ins and remainders belong to an assay, but differ from its markers in name and level.
_ASSAY_CONTROL = re.compile(
    r"(?:hsa.)?(?:u\d|rnu|snor|sno\d|\d+(?:\.\d)?s|rna?\d+s|gapdh|actb|b2m|hprt|rpl|unisp|ercc|affx|mirtc)"
    r"|(?:cel|ath|osa|ntc|ipc|ppc|ref|reference|hk|others?)(?![a-z])|un(?:known|class|assign|map)|-1$"
    r"|.*(?:spike|(?:control|ctrl)[\W\d_]*$)",
    re.IGNORECASE,
)
_UNIT_SUFFIX = re.compile(
    r"[\W_](?:(?:[muµ]?(?:g|mol|eq)|i?u)[\W_]?d?l|mmhg|bpm|years|kg)\W*$", re.IGNORECASE
)
_DIGITS = re.compile(r"\d+")
# Clinical variables are appended to a matrix, so only its first and last rows are examined.
_MAX_NAMES_PER_END = 1000
_MAX_ROWS_PER_END = 125
_MAX_SAMPLE_COUNT = 64
_MIN_SAMPLE_COUNT = 12
_MIN_SERIES_LENGTH = 3
_MAX_CLINICAL_NAME_WORDS = 4
_MAX_EXPLAINED_SUSPECTS = 4


class _OuterFeatures(NamedTuple):
    """The first and the last features of a matrix."""

    indices: np.ndarray
    names: np.ndarray
    lacks_database_id: np.ndarray


def check_no_clinical_features(
    assay: Assay, declared_markers: Iterable[str], metadata_columns: Iterable[object]
) -> None:
    """Raise an `InputError` that asks for `markers` or `clinical` if a feature looks clinical.

    Args:
        assay: The matrix, without the features that restate the metadata.
        declared_markers: Features that the user has named as markers.
        metadata_columns: A feature of the same name has been compared with that column, and differs from it.
    """
    exempt_names = {headings.normalize_name(str(name)) for name in (*declared_markers, *metadata_columns)}
    reasons = find_clinical_features(assay)
    suspects = [name for name in reasons if headings.normalize_name(name) not in exempt_names]
    if not suspects:
        return
    details = "; ".join(f"{name!r} {reasons[name]}" for name in suspects[:_MAX_EXPLAINED_SUSPECTS])
    raise InputError(
        f"The matrix seems to hold clinical variables beside the markers: {format_names(suspects)} "
        f"({details}). A clinical variable that is used as a marker inflates the AUC.",
        Message(
            "Name all clinical variables in ",
            Argument("clinical"),
            ", or the markers in ",
            Argument("markers"),
            ". If every feature is a marker, pass ",
            Argument("markers", "*"),
            ".",
        ),
    )


def find_clinical_features(assay: Assay) -> dict[str, str]:
    """Return the features that look like clinical variables, each with the first reason that applies."""
    suspects_by_reason = _find_suspects_by_name(assay) | _find_suspects_by_values(assay)
    reasons: dict[str, str] = {}
    for reason, names in suspects_by_reason.items():
        for name in names:
            if not _ASSAY_CONTROL.match(name):
                reasons.setdefault(name, reason)
    return reasons


def _select_outer_features(assay: Assay, count_per_end: int) -> _OuterFeatures:
    all_indices = np.arange(len(assay.features))
    indices = np.union1d(all_indices[:count_per_end], all_indices[-count_per_end:])
    names = assay.features[indices].to_numpy(object)
    return _OuterFeatures(indices, names, np.array([not headings.DATABASE_ID.match(name) for name in names]))


def _find_suspects_by_name(assay: Assay) -> dict[str, list[str]]:
    """Return the suspect features for each reason that depends only on their names."""
    features = _select_outer_features(assay, _MAX_NAMES_PER_END)
    feature_count = len(features.names)
    candidates = features.names[features.lacks_database_id]
    suspects = {"has a clinical name": list(filter(_has_clinical_name, candidates))}
    if feature_count <= MIN_FEATURE_COUNT:
        return suspects
    names_with_unit = [name for name in candidates if not name.isalnum() and _UNIT_SUFFIX.search(name)]
    if is_minority(len(names_with_unit), feature_count):
        suspects["has a unit, unlike the other features"] = names_with_unit
    if is_minority(len(candidates), feature_count):
        # A name with a digit, such as TP53 or CA125, is more likely a marker than a clinical variable.
        unnumbered_names = [name for name in candidates if not _DIGITS.search(name)]
        suspects["has no database id, unlike the other features"] = unnumbered_names
    return suspects


def _has_clinical_name(name: str) -> bool:
    if name == "eGFR" or name in _CLINICAL_NAME:  # Only its letter case distinguishes eGFR from the gene.
        return True
    words = [] if name.isalnum() else re.findall(r"[^\W_]+", name)
    return len(words) <= _MAX_CLINICAL_NAME_WORDS and _CLINICAL_WORD.matches_any(words)


def _find_suspects_by_values(assay: Assay) -> dict[str, list[str]]:
    """Return the suspect features for each reason that depends on their values."""
    indices, names, lacks_database_id = _select_outer_features(assay, _MAX_ROWS_PER_END)
    sample_count = len(assay.samples)
    if len(names) <= MIN_FEATURE_COUNT or sample_count < _MIN_SAMPLE_COUNT or not lacks_database_id.any():
        return {}
    stems = pd.Series([_DIGITS.sub("#", name) for name in names])
    stem_codes, _ = pd.factorize(stems)
    # A feature of a numbered series, such as G1, G2 and G3, is a marker whatever its values are.
    is_in_series = np.bincount(stem_codes)[stem_codes] >= _MIN_SERIES_LENGTH
    is_candidate = lacks_database_id & ~is_in_series
    if not is_candidate.any():
        return {}
    sample_indices = np.linspace(0, sample_count - 1, min(sample_count, _MAX_SAMPLE_COUNT)).astype(int)
    values = assay.get_dense_rows(indices)[:, sample_indices]
    return {
        "is rounded unlike the other features": list(names[flag_outlying_precision(values) & is_candidate]),
        "lies outside the range of the others": list(
            names[flag_outlying_range(values, stems) & is_candidate]
        ),
    }
