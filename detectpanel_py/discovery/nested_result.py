"""Assembly of a `Nested` result from the outer folds."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.formatting import join_words, pluralize
from ..data.display_names import select_display_names
from ..data.studies import are_study_holdouts
from ..errors import Diagnostic
from ..model.fitting import PanelFit
from ..model.threshold_warnings import build_degenerate_threshold_warnings, build_subject_count_warnings
from ..outcomes.outcome import Outcome
from ..preprocessing.impute import Impute
from ..preprocessing.pipeline import get_step
from ..preprocessing.standardise import Standardise
from ..selection.context import SelectionContext
from ..selection.panel_selection import describe_selection
from . import estimates
from .assay_comparison import build_per_assay_table
from .assay_tables import build_filter_count_table, build_sample_quality_table
from .diagnostics import (
    build_nested_warnings,
    find_incomplete_covariates,
    sum_missing_values,
)
from .filter_diagnostics import require_successful_folds
from .frames import build_single_row_table, build_typed_table
from .outer_fold import COVARIATES_ALONE, OuterFoldResult
from .r_tables import build_prediction_columns, build_r_tables
from .results import HELD_OUT_STUDIES, NESTED_EVIDENCE_LEVEL, Nested, combine_predictions
from .splits import count_folds
from .study_tables import build_per_study_table
from .technical_checks import defer_technical_levels, run_technical_checks
from .vote import SuccessfulFold, count_panel_votes


def _build_coefficient_table(folds: list[SuccessfulFold], outcome: Outcome) -> pd.DataFrame:
    """Return each fold's model: its intercept, and each input's coefficients, centre, scale and fill."""
    rows: list[tuple[Any, ...]] = []
    for fold in folds:
        fit = fold.selection.fit
        split_id = fold.result.split.split_id
        scaling = get_step(fit.preprocessing.steps, Standardise)
        fill = get_step(fit.preprocessing.steps, Impute).fill
        intercept, *slopes = fit.coefficients.reshape(len(fit.coefficients), -1)
        rows.append((split_id, "(Intercept)", *intercept, np.nan, np.nan, np.nan))
        for index, name in enumerate(fit.preprocessing.inputs.names):
            rows.append(
                (split_id, name, *slopes[index], scaling.center[index], scaling.scale[index], fill[index])
            )
    numeric_columns = (*outcome.predictor.coefficient_names, "center", "scale", "fill")
    return build_typed_table(
        rows, {"split_id": object, "feature": object} | dict.fromkeys(numeric_columns, float)
    )


def _describe_cohort(context: SelectionContext) -> dict[str, Any]:
    cohort = context.cohort
    return {
        "outcome": cohort.outcome_name,
        "groups": cohort.subject_column,
        "samples": len(cohort.y),
        "positives": int((cohort.y == 1).sum()),
        "subjects": len(cohort.y) if cohort.subjects is None else len(np.unique(cohort.subjects)),
        "features": len(cohort.assay.features),
        "missing_values": sum_missing_values(context),
    }


def _collect_display_names(context: SelectionContext, fits: list[PanelFit]) -> dict[str, str]:
    """Return the display names of the features that any of `fits` reads, as an input or as a reference."""
    if not context.cohort.display_names:
        return {}
    feature_ids = [name for fit in fits for name in fit.preprocessing.inputs.names]
    for fit in fits:
        for step in fit.preprocessing.steps:
            feature_ids += step.list_required_features([])
    return select_display_names(feature_ids, context.cohort.display_names)


def _record_settings(
    context: SelectionContext, fold_results: list[OuterFoldResult], fits: list[PanelFit]
) -> dict[str, Any]:
    """Return the settings to store, with the actual fold count and only the display names that are used."""
    return context.settings.to_dict() | {
        "outer_v": count_folds([result.split for result in fold_results]),
        "marker_names": _collect_display_names(context, fits) or None,
    }


def _describe_final_selection(context: SelectionContext, folds: list[SuccessfulFold]) -> str:
    """Return the phrase of the methods text on how the final panel is determined."""
    if not context.strategy.settles_by_vote:
        return "selected on all samples in the same way"
    fold_counts = [votes.fold_count for votes in count_panel_votes(folds)]
    text = f"the most frequent choice, in {fold_counts[0]} of {pluralize(len(folds), 'valid outer split')}"
    tie_count = fold_counts.count(fold_counts[0]) - 1
    if tie_count:
        text += f", tied with {pluralize(tie_count, 'other')} and preferred for its inner AUC"
    return text


def _describe_methods(context: SelectionContext, folds: list[SuccessfulFold]) -> dict[str, str]:
    step_descriptions = [step.describe() for step in folds[0].selection.fit.preprocessing.steps]
    incomplete_covariates = find_incomplete_covariates(context)
    return {
        "preprocessing": " ".join(filter(None, step_descriptions)),
        "selection": describe_selection(context.settings, context.outcome),
        "imputed_covariates": join_words(incomplete_covariates) if incomplete_covariates else "",
        "final_panel": _describe_final_selection(context, folds),
    }


def _build_threshold_warnings(
    context: SelectionContext, fold_results: list[OuterFoldResult], performance: dict[str, Any]
) -> list[Diagnostic]:
    """Return warnings of too few subjects for a target, and of thresholds that call only one class."""
    if not context.outcome.has_threshold:
        return []
    warnings = build_subject_count_warnings(context.cohort, context.settings)
    selections = [result.selection for result in fold_results if result.selection is not None]
    if any(len(selection.fit.marker_indices) for selection in selections):
        warnings += build_degenerate_threshold_warnings(
            performance["sensitivity"], performance["specificity"]
        )
    return warnings


def _build_operating_table(
    context: SelectionContext,
    fold_results: list[OuterFoldResult],
    first_fold: SuccessfulFold,
    final_fit: PanelFit | None,
) -> pd.DataFrame:
    """Return the operating table of `final_fit`, or without one that of the model of `first_fold`."""
    if not context.outcome.has_threshold:
        return pd.DataFrame()
    out_of_fold = estimates.collect_out_of_fold_scores(context, fold_results)
    if final_fit is not None:
        return estimates.build_cv_operating_table(out_of_fold, final_fit, context.cohort.y)
    training_y = context.cohort.y[first_fold.result.split.analysis]
    return estimates.build_cv_operating_table(out_of_fold, first_fold.selection.fit, training_y)


def _build_completed_predictions(
    context: SelectionContext, fold_results: list[OuterFoldResult], predictions: pd.DataFrame
) -> pd.DataFrame:
    """Return the predictions of the failed folds, with the columns of `predictions` even if none failed."""
    failed_results = [result for result in fold_results if result.error is not None]
    if not failed_results:
        return predictions.iloc[:0]
    return pd.DataFrame(build_prediction_columns(context, failed_results))


def build_nested_result(
    context: SelectionContext, fold_results: list[OuterFoldResult], final_fit: PanelFit | None = None
) -> Nested:
    """Tabulate the outer folds. The warnings are stored in the result, and are not issued.

    Raises:
        InputError: If every fold failed.
    """
    cohort = context.cohort
    folds = require_successful_folds(context, fold_results)
    fits = [fold.selection.fit for fold in folds] + ([] if final_fit is None else [final_fit])
    r_tables = build_r_tables(context, fold_results, folds)
    completed = _build_completed_predictions(context, fold_results, r_tables["predictions"])
    predictions = combine_predictions(
        r_tables["predictions"], completed, cohort.metadata.index, cohort.subjects
    )
    splits = [result.split for result in fold_results]
    holds_out_studies = are_study_holdouts(splits, cohort.studies)
    if holds_out_studies:  # Each study was centred on its own values.
        predictions = predictions.assign(rescaled=True)
    training_table = estimates.build_training_table(context, fold_results)
    performance, inflation = estimates.estimate_performance(
        context, fold_results, training_table, predictions
    )
    quality = build_sample_quality_table(context)
    checks = run_technical_checks(context, fold_results)
    comparators = estimates.evaluate_comparators(context, fold_results, inflation.factor)
    if checks.platform_warnings:
        # A panel can offset the platforms' scales and one marker cannot, which would look like added value.
        comparators = comparators[comparators["model"] == COVARIATES_ALONE].reset_index(drop=True)
    warnings = build_nested_warnings(context, fold_results, quality, checks)
    metadata = cohort.metadata.copy()
    return Nested(
        **r_tables,
        **context.outcome.class_fields,
        excluded=cohort.excluded,
        settings=_record_settings(context, fold_results, fits),
        performance=build_single_row_table(performance),
        comparators=comparators,
        size_table=estimates.build_size_table(context, fold_results),
        split_coefficients=_build_coefficient_table(folds, context.outcome),
        filter_counts=build_filter_count_table(context, fold_results),
        splits=splits,
        metadata=metadata,
        dropped_samples=cohort.dropped_samples,
        cohort=_describe_cohort(context),
        rung=HELD_OUT_STUDIES if holds_out_studies else NESTED_EVIDENCE_LEVEL,
        warnings=warnings + _build_threshold_warnings(context, fold_results, performance),
        quality=quality,
        confounding=checks.confounding,
        completed_predictions=completed,
        subjects=cohort.subjects,
        methods=_describe_methods(context, folds),
        split_training=training_table,
        operating_table=_build_operating_table(context, fold_results, folds[0], final_fit),
        outcome=context.outcome,
        details=context.outcome.evaluator.compute_details(predictions, inflation),
        data_spec=cohort.data_spec,
        technical_levels=defer_technical_levels(context, metadata),
        per_study=build_per_study_table(cohort, predictions, inflation, holds_out_studies),
        per_assay=build_per_assay_table(context, fold_results, inflation.factor),
        combined_studies=cohort.combined_studies,
    )
