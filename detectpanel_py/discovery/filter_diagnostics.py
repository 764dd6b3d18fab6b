"""Diagnostics of the screen's filters: good markers that they removed, and runs in which every fold fails."""

import math
from collections import defaultdict

import numpy as np

from .._utils.formatting import format_names, join_words
from ..data.assay_labels import UNNAMED_ASSAY, format_assay_prefix
from ..data.assay_names import get_assay_name
from ..errors import Diagnostic, InputError
from ..messages import Argument, Message, join_messages, join_phrases
from ..metrics.auc import CHANCE_AUC
from ..selection.context import SelectionContext
from ..selection.feature_scores import FILTERS
from ..selection.screening import FilteredMarker, ScreeningResult
from .assay_tables import get_assay_contexts, get_pass_counts
from .outer_fold import OuterFoldResult
from .vote import SuccessfulFold, get_successful_folds

_MAX_LISTED_SPLITS = 20
_SUGGESTED_FILTER_COUNT = 2
_PRESET_REMEDY = Message(
    "If the values are logarithms, use ",
    Argument("preset", "log"),
    "; if they are counts that are mostly zero, use ",
    Argument("preset", "sparse_counts"),
    ".",
)
_ASSAY_PRESET_REMEDY = Message("Check that ", Argument("preset"), " suits the values of each assay.")


def _find_recurrent_filtered_markers(fold_results: list[OuterFoldResult]) -> dict[int, list[FilteredMarker]]:
    """Return by feature index the records of each marker that was filtered in at least half the folds."""
    records_by_feature: dict[int, list[FilteredMarker]] = defaultdict(list)
    for result in fold_results:
        if result.screening is not None:
            for record in result.screening.filtered_markers:
                records_by_feature[record.feature_index].append(record)
    return {
        index: records
        for index, records in records_by_feature.items()
        if 2 * len(records) >= len(fold_results)
    }


def _describe_filtered_marker(context: SelectionContext, records: list[FilteredMarker]) -> str:
    """Return the feature's id, with any display name and its mean AUC in `records`."""
    feature_id = context.cohort.assay.features[records[0].feature_index]
    display_names = context.cohort.display_names
    name_prefix = f"{display_names[feature_id]}, " if feature_id in display_names else ""
    mean_auc = np.mean([record.auc for record in records])
    return f"{feature_id!r} ({name_prefix}AUC {mean_auc:.2f})"


def _suggest_filter_limit(value: float) -> float:
    """Return a limit that admits a feature with this `value`, with a margin for other training samples."""
    limit = float(f"{np.nan_to_num(value - abs(value) / 2):.1g}")
    return int(limit) if limit.is_integer() else limit


def _suggest_admitting_arguments(context: SelectionContext, records: list[FilteredMarker]) -> list[Argument]:
    """Return the arguments with which every marker in `records` would be a candidate."""
    lowest_values: dict[str, dict[str, float]] = defaultdict(dict)  # by filter, and then by assay
    for record in records:
        feature = context.cohort.assay.features[record.feature_index]
        assay_name = get_assay_name(feature) if context.assay_contexts else UNNAMED_ASSAY
        for name, value in record.failed_filters.items():
            lowest_values[name][assay_name] = min(value, lowest_values[name].get(assay_name, math.inf))
    arguments = []
    for name in filter(lowest_values.__contains__, FILTERS):
        limits = {assay: _suggest_filter_limit(value) for assay, value in lowest_values[name].items()}
        arguments.append(Argument(name, limits.get(UNNAMED_ASSAY, limits)))
    if context.strategy.reads_spread:  # Such a strategy also ranks candidates by detectability.
        arguments.append(Argument("strategy", "accurate"))
    return arguments


def build_filtered_marker_warnings(
    context: SelectionContext, fold_results: list[OuterFoldResult]
) -> list[Diagnostic]:
    """Return a warning if the filters removed far better markers than they kept, in most folds."""
    records_by_feature = _find_recurrent_filtered_markers(fold_results)
    if not records_by_feature:
        return []
    descriptions = [_describe_filtered_marker(context, records) for records in records_by_feature.values()]
    all_records = [record for records in records_by_feature.values() for record in records]
    warning = Diagnostic(
        "best_marker_filtered",
        f"The abundance and detection filters removed {join_words(descriptions)}, although no remaining "
        "feature separates the training samples as well. These filters reject a marker that is absent from "
        "one class.",
        Message(
            "Repeat the discovery with ",
            join_phrases(_suggest_admitting_arguments(context, all_records)),
            " to admit the filtered markers.",
        ),
        values={"markers": ", ".join(context.cohort.assay.features[list(records_by_feature)])},
    )
    return [warning]


def _format_count_range(counts: list[int]) -> str:
    return str(min(counts)) if min(counts) == max(counts) else f"{min(counts)} to {max(counts)}"


def _format_failure_causes(fold_results: list[OuterFoldResult]) -> list[str]:
    """Return one line for each distinct error, with the ids of the splits that raised it."""
    split_ids_by_cause = defaultdict(list)
    for result in fold_results:
        if result.error is not None:
            split_ids_by_cause[result.error.message].append(result.split.split_id)
    return [
        Message(f"  {format_names(split_ids, _MAX_LISTED_SPLITS)} at ", cause)
        for cause, split_ids in split_ids_by_cause.items()
    ]


def _tabulate_pass_counts(screenings: list[ScreeningResult], assay_name: str) -> dict[str, list[int]]:
    """Return each fold's count of the features that passed each filter, in one assay or else in all."""
    pass_counts = [get_pass_counts(screening, assay_name) for screening in screenings]
    return {name: [counts[name] for counts in pass_counts] for name in pass_counts[0]}


def _format_pass_counts(
    context: SelectionContext, screenings: list[ScreeningResult], assay_name: str
) -> list[str]:
    """Return the lines that give each filter's value, and the range of feature counts that passed it."""
    counts_by_filter = _tabulate_pass_counts(screenings, assay_name)
    ranges = {name: _format_count_range(counts) for name, counts in counts_by_filter.items()}
    lines = [
        f"{format_assay_prefix(assay_name)}Of {ranges['features']} features, this many passed each filter in "
        "the training samples:"
    ]
    for name in FILTERS:
        lines.append(
            Message("  ", Argument(name), f" = {context.settings.get_value(name):g}: {ranges[name]}")
        )
    return [*lines, f"  all together: {ranges['all']}"]


def _suggest_failure_remedy(
    context: SelectionContext, counts_by_filter: dict[str, list[int]]
) -> Message | None:
    """Return how to get enough candidates; None if every fold had enough."""
    min_size = context.settings.model.min_size
    if max(counts_by_filter["features"]) < min_size:
        return Message("Lower ", Argument("panel_size"), ", or give more features.")
    if min(counts_by_filter["all"]) >= min_size:
        return None
    strictest_filters = sorted(FILTERS, key=lambda name: sum(counts_by_filter[name]))[
        :_SUGGESTED_FILTER_COUNT
    ]
    remedy = Message(
        "Lower ",
        join_messages(" or ", map(Argument, strictest_filters)),
        ", or set ",
        Argument("allow_fallback", True),
    )
    if context.settings.screening.min_auc > CHANCE_AUC:
        remedy += Message(
            ", or use ", Argument("strategy", "accurate"), ", which needs no ", Argument("min_auc")
        )
    return Message(remedy, ". ", _ASSAY_PRESET_REMEDY if context.assay_contexts else _PRESET_REMEDY)


def _build_failure_error(context: SelectionContext, fold_results: list[OuterFoldResult]) -> InputError:
    """Return the error for a run without a successful fold: the causes, each filter's count, and a remedy."""
    lines = ["Every outer split failed.", *_format_failure_causes(fold_results)]
    screenings = [result.screening for result in fold_results if result.screening is not None]
    if not screenings:
        return InputError(join_messages("\n", lines))
    for assay_name, assay_context in get_assay_contexts(context).items():
        lines += _format_pass_counts(assay_context, screenings, assay_name)
    lines += build_filtered_marker_warnings(context, fold_results)
    cause = join_messages("\n", lines)
    remedy = _suggest_failure_remedy(context, _tabulate_pass_counts(screenings, UNNAMED_ASSAY))
    return InputError(cause) if remedy is None else InputError(cause + "\n", remedy)


def require_successful_folds(
    context: SelectionContext, fold_results: list[OuterFoldResult]
) -> list[SuccessfulFold]:
    """Return the folds that did not fail. If there is none, raise an `InputError` that explains why."""
    folds = get_successful_folds(fold_results)
    if not folds:
        raise _build_failure_error(context, fold_results)
    return folds
