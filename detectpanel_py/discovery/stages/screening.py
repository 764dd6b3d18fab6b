"""The screening stages of R's detectPanel. A discovery computes the same within each training split."""

from __future__ import annotations

import re
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..._utils.formatting import pluralize
from ..._utils.names import format_label
from ...cohort import build_cohort_from_vectors
from ...cohort_loading import CohortOptions
from ...config.validators import validate_choice, validate_integer, validate_number
from ...data.alignment import find_nonmissing_samples, open_source_with_vector
from ...data.labels import categorize_values, find_label
from ...data.single_input import require_one_scale
from ...data.source import open_source
from ...errors import Diagnostic, warn
from ...messages import Argument, Message
from ...selection import feature_scores
from ...selection.feature_statistics import measure_abundance, measure_aucs
from ...selection.search_settings import validate_detectability_weights, validate_preselection_weights
from ...types import Column, Label, SingleMatrix, Vector, Weights
from ..settings import resolve_settings
from .feature_tables import validate_feature_table

_AUC_COLUMN = "discrimination_AUC"
_DETECTABILITY_COLUMNS = [
    "mean_value",
    "median_value",
    "detection_rate",
    "min_group_detection_rate",
    "detectability_score",
]
_R_RESERVED_WORD = re.compile(r"TRUE|FALSE|Inf|if|else|for|in|while|repeat|next|break|function")
_R_NAME_START = re.compile(r"[^\W\d_]|\.(?!\d)")


class _AuditColumns(dict[str, np.ndarray]):
    """Columns that are cheap to keep in `attrs`, which pandas copies and compares in every operation."""

    def __deepcopy__(self, memo: Any) -> _AuditColumns:
        return self

    def __eq__(self, other: object) -> bool:
        return self is other


def _make_r_name(label: str) -> str:
    """Return the syntactic name that R's `make.names` gives."""
    prefix = "" if _R_NAME_START.match(label) else "X"
    name = re.sub(r"[^\w.]", ".", prefix + label)
    return f"{name}." if _R_RESERVED_WORD.fullmatch(name) else name


def _build_column_suffixes(labels: list[str]) -> list[str]:
    """Return the labels as R writes them in column names, or all unchanged if two would become equal."""
    suffixes = [_make_r_name(label) for label in labels]
    return suffixes if len(set(suffixes)) == len(labels) else labels


def _format_r_label(label: Label) -> str:
    return format_label(label).upper() if isinstance(label, bool) else format_label(label)


def _encode_groups(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each sample's group code, and the groups' labels in the order of an R factor's levels."""
    codes, labels = categorize_values(values)
    if isinstance(values.dtype, pd.CategoricalDtype):
        category_codes = (find_label(category, labels) for category in values.cat.categories)
        order = list(dict.fromkeys(code for code in category_codes if code is not None))
    else:
        order = sorted(range(len(labels)), key=lambda code: (isinstance(labels[code], str), labels[code]))
    return np.argsort(order)[codes], [_format_r_label(labels[code]) for code in order]


def score_detectability(
    counts: SingleMatrix,
    group: Vector | Column | None = None,
    detection_threshold: float = 10,
    weights: Weights = (0.50, 0.35, 0.15),
    stability_transform: Literal["log2", "none"] = "log2",
    *,
    layer: str | None = None,
) -> pd.DataFrame:
    """Rank the features by their abundance, detection rate and stability within groups.

    A missing value counts as not detected.

    Args:
        counts: Untransformed values: a DataFrame of features x samples, or an AnnData.
        group: A label for each sample. With an AnnData, it may name a column of `obs`.
        detection_threshold: A value at or above this counts as detected.
        weights: The weights of abundance, detection and stability, in that order or by name.
        stability_transform: The scale on which stability is measured: "log2" or "none".
        layer: The AnnData layer to use, instead of `X`.

    Returns:
        A DataFrame with a row for each feature: its `detectability_score`, and the statistics behind it.

    Examples:
        >>> len(dp.score_detectability(2**expression, metadata["group"]))
        2000
    """
    require_one_scale(counts, "score_detectability")
    weights = validate_detectability_weights("weights", weights)
    mad_scale = validate_choice("stability_transform", stability_transform, ("log2", "none"))
    threshold = validate_number("detection_threshold", detection_threshold)
    if group is None:
        assay = open_source(counts, layer).load()
        group_codes = np.zeros(len(assay.samples), int)
        group_labels = ["all"]
    else:
        source, groups = open_source_with_vector(counts, group, "group", layer)
        sample_indices = find_nonmissing_samples(groups, "group")
        assay = source.load(samples=sample_indices)
        group_codes, group_labels = _encode_groups(groups.iloc[sample_indices])
    all_samples = np.ones((1, len(group_codes)), bool)
    [abundance] = measure_abundance(assay, all_samples, group_codes, threshold, mad_scale=mad_scale)
    columns = feature_scores.build_detectability_columns(
        abundance, _build_column_suffixes(group_labels), weights
    )
    sort_keys = [columns[name] for name in ("detectability_score", "mean_value", "detection_rate")]
    order = feature_scores.sort_descending(np.arange(len(assay.features)), sort_keys)
    table = pd.DataFrame({"feature": assay.features} | columns)
    return table.iloc[order].reset_index(drop=True)


def evaluate_markers(
    expression: SingleMatrix,
    outcome: Vector | Column,
    positive: Label | None = None,
    *,
    layer: str | None = None,
) -> pd.DataFrame:
    """Rank the features by their AUC, and give the direction in which each differs between the classes.

    Args:
        expression: Transformed values: a DataFrame of features x samples, or an AnnData.
        outcome: Each sample's class. With an AnnData, it may name a column of `obs`.
        positive: The label of the cases. It can be omitted where the labels make it evident, as 0 and 1 do.
        layer: The AnnData layer to use, instead of `X`.

    Returns:
        A DataFrame with a row for each feature. `attrs["positive"]` names the positive class.

    Examples:
        >>> markers = dp.evaluate_markers(expression, metadata["group"])
        >>> markers.loc[0, "direction"]
        'higher_in_positive'
    """
    require_one_scale(expression, "evaluate_markers")
    cohort = build_cohort_from_vectors(expression, outcome, positive, layer, CohortOptions(groups=False))
    all_samples = np.ones((1, len(cohort.y)), bool)
    raw_aucs = measure_aucs(cohort.assay, all_samples, cohort.y[None, None])[0, 0]
    table = pd.DataFrame({"feature": cohort.assay.features} | feature_scores.build_auc_columns(raw_aucs))
    table["direction"] = feature_scores.label_directions(raw_aucs)
    table = table.sort_values(["discrimination_AUC", "feature"], ascending=[False, True], ignore_index=True)
    table.attrs["positive"] = cohort.outcome.class_fields["positive"]
    return table


def preselect_markers(
    detectability: pd.DataFrame,
    marker_metrics: pd.DataFrame,
    min_mean: float = 100,
    min_median: float = 20,
    min_detection: float = 0.8,
    min_group_detection: float = 0.5,
    min_auc: float = 0.8,
    weights: Weights = (0.5, 0.5),
    fallback_n: int = 0,
) -> pd.DataFrame:
    """Keep the features that pass every filter, with the best candidate first.

    Args:
        detectability: The table from `score_detectability`.
        marker_metrics: The table from `evaluate_markers`.
        min_mean: The minimum mean of the untransformed values.
        min_median: The minimum median of the untransformed values.
        min_detection: The minimum proportion of samples in which a feature is detected.
        min_group_detection: The minimum detection rate within each group.
        min_auc: The minimum AUC of a feature alone.
        weights: The weights of detectability and AUC in the candidate score. They sum to 1.
        fallback_n: If fewer features than this pass, the best of those that fail are added and flagged.

    Returns:
        A DataFrame with a row for each candidate. `attrs["audit"]` holds the columns of a table that shows
        which filters each feature passed.

    Examples:
        >>> detectability = dp.score_detectability(2**expression, metadata["group"])
        >>> markers = dp.evaluate_markers(expression, metadata["group"])
        >>> "1636_g_at" in dp.preselect_markers(detectability, markers)["feature"].tolist()
        True
    """
    settings = resolve_settings(
        min_mean=min_mean,
        min_median=min_median,
        min_detection=min_detection,
        min_group_detection=min_group_detection,
        min_auc=min_auc,
    )
    minimums = {name: settings.get_value(name) for name in feature_scores.FILTERS}
    weights = validate_preselection_weights("weights", weights)
    fallback_count = validate_integer("fallback_n", fallback_n, 0)
    audit = _merge_screening_tables(detectability, marker_metrics)
    statistics = {name: audit[name].to_numpy(float) for name in (*_DETECTABILITY_COLUMNS, _AUC_COLUMN)}
    filter_columns = feature_scores.build_preselection_columns(statistics, minimums, weights)
    audit = audit.assign(**filter_columns, selected_by_fallback=False)

    sort_keys = [audit[name].to_numpy(float) for name in feature_scores.CANDIDATE_ORDER]
    is_eligible = np.ones(len(audit), bool)
    ranking = feature_scores.rank_candidates(
        filter_columns["pass_all"], sort_keys, is_eligible, fallback_count
    )
    table = audit.iloc[ranking]
    table = table.assign(selected_by_fallback=~table["pass_all"]).reset_index(drop=True)
    table.attrs["audit"] = _AuditColumns({name: values.to_numpy() for name, values in audit.items()})
    return table


def _merge_screening_tables(detectability: Any, marker_metrics: Any) -> pd.DataFrame:
    """Return the inner join of both tables on "feature", and warn of any features that it drops."""
    detectability = validate_feature_table(detectability, "detectability", _DETECTABILITY_COLUMNS)
    marker_metrics = validate_feature_table(marker_metrics, "marker_metrics", [_AUC_COLUMN])
    # An earlier preselection's output has the columns of both tables. Each is taken from its own argument.
    marker_metrics = marker_metrics.drop(columns=_DETECTABILITY_COLUMNS, errors="ignore")
    detectability = detectability.drop(columns=marker_metrics.columns.drop("feature"), errors="ignore")
    merged = detectability.merge(marker_metrics, on="feature")
    unshared_count = len(detectability) + len(marker_metrics) - 2 * len(merged)
    if unshared_count:
        finding = Message(
            f"The result omits {pluralize(unshared_count, 'feature')} that only one of ",
            Argument("detectability"),
            " and ",
            Argument("marker_metrics"),
            " lists.",
        )
        warn(Diagnostic("features_not_shared", finding, severity="note"))
    return merged
