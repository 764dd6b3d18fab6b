"""Each of several assays alone, on the outer splits of their combination."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ..data.splits import Split
from ..selection.context import SelectionContext
from .estimates import compare_with_panel, estimate_interval, get_interval_columns
from .outer_fold import HeldOutScores, OuterFoldResult

COMBINATION = "all assays"  # the name of the last row of `Nested.per_assay`

FoldRunner = Callable[[SelectionContext, list[Split]], list[OuterFoldResult]]


def format_assay_comparator(assay_name: str) -> str:
    """Return the name of an assay's row in `Nested.comparators`."""
    return f"assay {assay_name} alone"


def add_assay_comparators(
    context: SelectionContext, fold_results: list[OuterFoldResult], run_folds: FoldRunner
) -> list[OuterFoldResult]:
    """Return the results with a comparator for each assay: the whole selection, repeated on it alone."""
    if len(context.assay_contexts) < 2:
        return fold_results
    splits = [result.split for result in fold_results]
    comparators = [dict(result.comparators) for result in fold_results]
    for assay_name, assay_context in context.assay_contexts.items():
        alone_results = run_folds(_fit_sizes_to_assay(assay_context), splits)
        if all(result.selection is None for result in alone_results):
            continue
        for fold_comparators, result in zip(comparators, alone_results, strict=True):
            scores = HeldOutScores(result.response, result.metric_value)
            fold_comparators[format_assay_comparator(assay_name)] = scores
    return [
        result._replace(comparators=fold_comparators)
        for result, fold_comparators in zip(fold_results, comparators, strict=True)
    ]


def _fit_sizes_to_assay(context: SelectionContext) -> SelectionContext:
    """Return a context that yields a panel even if few of the assay's features are eligible."""
    settings = context.settings.replace(allow_fallback=True, progress=False)
    feature_count = int(context.eligible_mask.sum()) + len(context.forced_indices)
    if 0 < feature_count < settings.model.min_size:
        settings = settings.replace(panel_size=feature_count)
    return SelectionContext(context.cohort, settings)


def build_per_assay_table(
    context: SelectionContext, fold_results: list[OuterFoldResult], inflation_factor: float
) -> pd.DataFrame:
    """Return `Nested.per_assay`. `markers` is an assay's mean count in the combination's panels."""
    if context.assay_codes is None or len(context.assay_contexts) < 2:
        return pd.DataFrame()
    metric_name = context.outcome.metric.name
    results = [result for result in fold_results if not np.isnan(result.metric_value)]
    panels = [result.selection.fit.marker_indices for result in fold_results if result.selection is not None]
    marker_codes = context.assay_codes[np.concatenate(panels)]

    rows = []
    for code, (assay_name, assay_context) in enumerate(context.assay_contexts.items()):
        comparator = format_assay_comparator(assay_name)
        row = [assay_name, len(assay_context.eligible_mask), (marker_codes == code).sum() / len(panels)]
        if results and comparator in results[0].comparators:
            scores = [result.comparators[comparator] for result in results]
            row += estimate_interval(context, results, scores, inflation_factor)
            row += compare_with_panel(context, results, comparator, inflation_factor)[2:]
        rows.append(row)
    scores = [HeldOutScores(result.response, result.metric_value) for result in fold_results]
    interval = estimate_interval(context, fold_results, scores, inflation_factor)
    rows.append([COMBINATION, len(context.eligible_mask), len(marker_codes) / len(panels), *interval])

    estimate_columns = [*get_interval_columns(metric_name), f"added_{metric_name}", "added_low", "added_high"]
    columns = ["assay", "features", "markers", *estimate_columns]
    return pd.DataFrame([dict(zip(columns, row, strict=False)) for row in rows], columns=columns)
