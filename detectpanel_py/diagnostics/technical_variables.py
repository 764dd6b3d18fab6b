"""The technical variables of a cohort: how, where and when its samples were measured."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from .._utils.names import normalize_label
from ..config.presets import is_linear_transform
from ..data.assay import Assay
from ..data.dates import parse_dates
from ..data.labels import encode_labels
from ..data.quality import compute_depths, count_detected_features
from ..errors import InputError

# "processing": how a sample was measured. "origin": where or when it was collected. "date": a date of unknown
# meaning, which may be a consequence of the outcome. "measured": computed from the matrix.
Role: TypeAlias = Literal["processing", "origin", "date", "measured"]

DEPTH = "depth"
MISSINGNESS = "missingness"
# In a smaller matrix, a sample's total or mean is the sum of its candidate markers.
_MIN_FEATURES_FOR_DEPTH = 50
_MAX_TARGETED_FEATURES = 200
_MIN_CONCORDANT_PROPORTION = 0.9
_MAX_HETEROGENEITY = 1.5  # the variance of the features' shifts over their sampling variance
_TESTED_FEATURE_COUNT = 200
_INFORMATIVE_DETECTION_RATES = (0.1, 0.9)
_MIN_CLASS_RESTATEMENT_RATE = 0.9
# A column is categorical if it has at least this many samples for each level.
_MIN_SAMPLES_PER_LEVEL = 2
_MIN_SAMPLES_PER_DATE = 4
_MIN_RANGE = 1e-3
_MAX_INSPECTED_CELLS = 5

_PROCESSING_NAME = re.compile(
    r"batch|plate(?!let)|flow ?cell|instrument|sequenc(er|ing)|platform|sentrix|operator|technician|laborator"
    r"|machine|scanner|\b(run|lane|chip|slide|lot|kit|lab|gel|plex|pool|rin|pmi)s?(id|no|name)?\b"
)
_PROCESSING_DATE_NAME = re.compile(r"extract|process|hybrid|librar|prep|assay|analy[sz]|acqui|inject|measur")
_ORIGIN_NAME = re.compile(
    r"hospital(?!i)|cohort|project|institut|protocol|country|dataset"
    r"|\b(site|cent(er|re)|study|clinic|series|city)s?(id|no|name)?\b"
)
_STUDY_NAME = re.compile(r"cohort|project|dataset|platform|\b(study|series)(id|no|name)?\b")
_ORIGIN_DATE_NAME = re.compile(
    r"collect|sampl|draw|receiv|enrol|recruit|stor|freez|^ *(date|day|month|year) *$"
)
_DATE_NAME = re.compile(r"date\b|\b(date|day|month|year)\b")
_DURATION_NAME = re.compile(r"\b(days|weeks|months|years|time|duration)\b")
_DEMOGRAPHIC_NAME = re.compile(r"birth|\b(dob|age)\b")
# What happens to a patient after the sample was taken.
_CLINICAL_COURSE_NAME = re.compile(
    r"follow|contact|death|died|decease|surviv|censor|relaps|recur|progress|metasta|remission|respon[ds]"
    r"|outcome|discharg|withdr|vital|\b(fu|dod|os|pfs|dfs|rfs|efs|dss|event|last|end|exit|off|alive|dead|stay)\b"
)
# With these words, a "site", "protocol" or "study" is clinical, as in tumor_site and study_arm.
_CLINICAL_NAME = re.compile(
    r"treat|therap|chemo|tumou?r|cancer|disease|lesion|infect|anatom|biops"
    r"|\b(body|organ|primary|status|arm|group)\b"
)
_UNAFFECTED_LABELS = frozenset({"none", "control", "controls", "healthy", "normal"})
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d\b.*")


class Variable(NamedTuple):
    """A technical variable. `values` has each sample's number or level code from 0, and NaN if missing."""

    name: str
    values: np.ndarray
    is_continuous: bool
    role: Role


def _split_words(name: Hashable) -> str:
    """Return a column's name in lower case, with spaces in place of punctuation, digits and camel case."""
    return re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold()


def is_technical_column_name(name: Hashable) -> bool:
    """Return whether a column is named like a batch, a site or a run."""
    words = _split_words(name)
    return bool(_PROCESSING_NAME.search(words) or _ORIGIN_NAME.search(words))


def is_study_column_name(name: Hashable) -> bool:
    """Return whether a column is named like a study, a cohort or a platform."""
    return _STUDY_NAME.search(_split_words(name)) is not None


def is_date_column(name: Hashable, values: pd.Series) -> bool:
    """Return whether a column's type, name or first text shows dates, other than those of birth."""
    first_text = next((value for value in values.array[:_MAX_INSPECTED_CELLS] if isinstance(value, str)), "")
    words = _split_words(name)
    is_date = values.dtype.kind == "M" or _DATE_NAME.search(words) or _ISO_DATE.fullmatch(first_text)
    return bool(is_date) and not _DEMOGRAPHIC_NAME.search(words)


def infer_role(name: Hashable, values: pd.Series) -> Role | None:
    """Return the role that a column's name and type imply, or None if it is not a technical variable."""
    words = _split_words(name)
    if _PROCESSING_NAME.search(words):
        return "processing"
    if _CLINICAL_COURSE_NAME.search(words) or _CLINICAL_NAME.search(words):
        return None
    if is_date_column(name, values):
        if _PROCESSING_DATE_NAME.search(words):
            return "processing"
        return "origin" if _ORIGIN_DATE_NAME.search(words) else "date"
    return "origin" if _ORIGIN_NAME.search(words) and not _DURATION_NAME.search(words) else None


def is_derived_from_outcome(
    name: Hashable, values: pd.Series, y: np.ndarray, class_labels: Sequence[object]
) -> bool:
    """Return whether a column describes the course of the disease, or restates or presupposes a class."""
    words = _split_words(name)
    if _PROCESSING_NAME.search(words):
        return False
    if _CLINICAL_COURSE_NAME.search(words):
        return True
    codes, labels = encode_labels(values)
    text_keys = {normalize_label(label) for label in class_labels if isinstance(label, str)}
    # Short labels such as "A" and "1" name sites as well as classes.
    class_keys = _UNAFFECTED_LABELS | {key for key in text_keys if len(key) > 1 and not key.isdecimal()}
    is_class_label = [normalize_label(label) in class_keys for label in labels]
    # A missing value, with the code -1, counts too: a stage or a date of surgery exists only for the cases.
    restates_class = np.array([*is_class_label, True])[codes]
    return any(restates_class[y == code].mean() >= _MIN_CLASS_RESTATEMENT_RATE for code in np.unique(y))


def parse_numbers(name: Hashable, values: pd.Series) -> np.ndarray | None:
    """Return a column of numbers or dates as numbers, with NaN where missing; None for any other column."""
    codes, _ = encode_labels(values)
    has_value = codes >= 0
    if is_date_column(name, values) and has_value.any():
        with suppress(InputError):  # Ambiguous dates have no known order.
            dates = parse_dates(values[has_value], str(name))
            if dates.dtype.kind == "M":
                dates = (dates - dates.min()) / pd.Timedelta(days=1)
            numbers = np.full(len(values), np.nan)
            numbers[has_value] = dates
            return numbers
    numbers = pd.to_numeric(values.astype(object), errors="coerce").to_numpy(float)
    return numbers if np.isfinite(numbers[has_value]).all() else None


def _read_variable(name: Hashable, values: pd.Series, role: Role) -> Variable | None:
    """Return a column as a continuous or categorical variable, or None for text that seldom repeats."""
    codes, labels = encode_labels(values)
    min_level_size = _MIN_SAMPLES_PER_DATE if is_date_column(name, values) else _MIN_SAMPLES_PER_LEVEL
    has_few_levels = len(labels) <= len(codes) / min_level_size
    is_categorical = has_few_levels and not any(isinstance(label, float) for label in labels)
    numbers = None if is_categorical else parse_numbers(name, values)
    if numbers is not None:
        return Variable(str(name), numbers, is_continuous=True, role=role)
    if len(labels) <= len(codes) / _MIN_SAMPLES_PER_LEVEL:
        return Variable(str(name), np.where(codes < 0, np.nan, codes), is_continuous=False, role=role)
    return None


def _is_varying(variable: Variable) -> bool:
    observed_values = variable.values[~np.isnan(variable.values)]
    return len(observed_values) > 1 and bool(np.ptp(observed_values) > _MIN_RANGE)


def assign_technical_roles(
    metadata: pd.DataFrame,
    outcome_columns: list[Hashable],
    y: np.ndarray,
    class_labels: Sequence[object],
    batch: str | None = None,
) -> dict[Hashable, Role]:
    """Return the role of each column that holds batches, sites or dates, and of the column `batch`."""
    roles: dict[Hashable, Role] = {}
    for name, values in metadata.items():
        role = "processing" if name == batch else infer_role(name, values)
        if name in outcome_columns or role is None:
            continue
        if role == "processing" or not is_derived_from_outcome(name, values, y, class_labels):
            roles[name] = role
    return roles


def read_technical_variables(metadata: pd.DataFrame, roles: dict[Hashable, Role]) -> list[Variable]:
    """Return the columns in `roles` that vary among these samples."""
    variables = (
        _read_variable(name, values, roles[name]) for name, values in metadata.items() if name in roles
    )
    return [variable for variable in variables if variable is not None and _is_varying(variable)]


def compute_measured_variables(assay: Assay, transform_method: str) -> list[Variable]:
    """Return each sample's depth, and the proportion of features that it has no value for."""
    if len(assay.features) < _MIN_FEATURES_FOR_DEPTH:
        return []
    depth = compute_depths(assay, transform_method)
    if is_linear_transform(transform_method):
        depth = np.log2(np.maximum(depth, np.finfo(float).tiny))
    missingness = 1 - count_detected_features(assay, transform_method) / len(assay.features)
    variables = [
        Variable(DEPTH, depth, is_continuous=True, role="measured"),
        Variable(MISSINGNESS, missingness, is_continuous=True, role="measured"),
    ]
    return [variable for variable in variables if _is_varying(variable)]


def shifts_whole_matrix(name: str, assay: Assay, transform_method: str, is_case: np.ndarray) -> bool:
    """Return whether the classes differ in `DEPTH` or `MISSINGNESS` through nearly all features alike.

    More material moves every feature in one direction, and by one amount. A disease does not.
    """
    if name == DEPTH:
        values = _compute_log_abundances(assay, transform_method)
    else:
        values = _compute_detection_indicators(assay, transform_method)
    cases = np.ma.masked_invalid(values[:, is_case])
    controls = np.ma.masked_invalid(values[:, ~is_case])
    shifts = cases.mean(axis=1) - controls.mean(axis=1)
    if shifts.count() < _MIN_FEATURES_FOR_DEPTH / 2:
        return False
    if max((shifts > 0).mean(), (shifts < 0).mean()) < _MIN_CONCORDANT_PROPORTION:
        return False
    if len(assay.features) > _MAX_TARGETED_FEATURES:
        return True
    # The analytes of a targeted assay may all rise with the disease, but each by its own amount.
    sampling_variance = _compute_mean_variance(cases) + _compute_mean_variance(controls)
    return bool(shifts.var() < _MAX_HETEROGENEITY * sampling_variance)


def _compute_mean_variance(values: np.ma.MaskedArray) -> float:
    """Return the typical sampling variance of a feature's mean, without the part that all features share."""
    residuals = values - values.mean(axis=1, keepdims=True)
    residuals -= residuals.mean(axis=0)
    return (residuals.var(axis=1, ddof=1) / residuals.count(axis=1)).mean()


def _compute_log_abundances(assay: Assay, transform_method: str) -> np.ndarray:
    """Return well-measured features x samples on a log scale. Zero counts as half the smallest amount."""
    values = assay.get_dense_rows(assay.find_well_measured_features(_TESTED_FEATURE_COUNT))
    if not is_linear_transform(transform_method):
        return values
    min_positive = np.min(values, initial=np.inf, where=values > 0)
    return np.log2(np.maximum(values, min_positive / 2))


def _compute_detection_indicators(assay: Assay, transform_method: str) -> np.ndarray:
    """Return 1 where a feature was detected and otherwise 0, for features that are often undetected."""
    is_linear = is_linear_transform(transform_method)
    entry_counts = np.diff(assay.matrix.indptr) if is_linear else len(assay.samples)
    detection_rates = (entry_counts - assay.totals.feature_missing_count) / len(assay.samples)
    min_rate, max_rate = _INFORMATIVE_DETECTION_RATES
    feature_indices = np.flatnonzero((detection_rates > min_rate) & (detection_rates < max_rate))
    step = len(feature_indices) // _TESTED_FEATURE_COUNT + 1
    values = assay.get_dense_rows(feature_indices[::step])
    is_detected = values > 0 if is_linear else ~np.isnan(values)
    return is_detected.astype(float)
