"""The tables of a discovery on several studies: its performance, and each marker's effect, in each study."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..cohort import Cohort
from ..data.studies import group_by_study
from ..metrics.concordance import (
    ComparablePairs,
    compute_concordance_and_variance,
    count_compared_subjects,
    estimate_concordance,
)
from ..metrics.cross_validation import NO_INFLATION, VarianceInflation
from ..metrics.meta_analysis import compute_logit_auc, pool_aucs_by_arcsine
from ..metrics.performance import DEFAULT_SPECIFICITY
from ..metrics.scored_samples import ScoredSamples
from ..model.accessors import find_dominant_slopes, select_marker_rows
from ..model.parameters import ModelParameters
from .estimates import get_interval_columns


class MarkerEffects(NamedTuple):
    """The fields `marker_effects` and `marker_heterogeneity` of a `Discovery`."""

    by_study: pd.DataFrame
    pooled: pd.DataFrame


def build_per_study_table(
    cohort: Cohort, predictions: pd.DataFrame, inflation: VarianceInflation, holds_out_studies: bool
) -> pd.DataFrame:
    """Return the performance of the held-out `predictions` in each study; empty without studies."""
    if cohort.studies is None:
        return pd.DataFrame()
    prediction_studies = cohort.studies[cohort.metadata.index.get_indexer(predictions["sample"])]
    rows = []
    for study, indices in group_by_study(prediction_studies).items():
        study_predictions = predictions.iloc[indices]
        # A held-out study is scored by one model, which its samples did not select.
        study_inflation = NO_INFLATION
        if not holds_out_studies:
            study_inflation = inflation.for_subgroup(len(indices) / len(predictions))
        performance = cohort.outcome.evaluator.compute_performance(
            study_predictions, None, study_inflation, DEFAULT_SPECIFICITY
        )
        panel = {"panel": study_predictions["panel"].iloc[0]} if holds_out_studies else {}
        rows.append({"study": study, **performance, **panel})
    return pd.DataFrame(rows)


def _estimate_effect(pairs: ComparablePairs, scored: ScoredSamples) -> tuple[tuple[float, ...], ...]:
    """Return one marker's concordance in one study with its limits, and its logit with its variance."""
    concordance, variance = compute_concordance_and_variance([pairs], scored)
    class_sizes = count_compared_subjects([pairs], scored.subjects)
    return estimate_concordance([pairs], scored), compute_logit_auc(concordance, variance, class_sizes)


def build_marker_effects(cohort: Cohort, model: ModelParameters, marker_values: np.ndarray) -> MarkerEffects:
    """Return each marker's own AUC or concordance in each study, and their random-effects meta-analysis.

    With several classes, it is that of the class that the marker affects most. `marker_values` are the
    transformed markers x samples. Both tables are empty without studies.
    """
    if cohort.studies is None:
        return MarkerEffects(pd.DataFrame(), pd.DataFrame())
    outcome = cohort.outcome
    metric_name = outcome.concordance.name
    fills = select_marker_rows(model, model.fill)[:, None]
    marker_values = np.where(np.isnan(marker_values), fills, marker_values)
    score_columns = select_marker_rows(model, find_dominant_slopes(model).columns)
    pairs_by_column = outcome.concordance.build_pairs(cohort.y_true)

    study_rows = []
    pooled_rows = []
    for marker, values, column in zip(model.features, marker_values, score_columns, strict=True):
        identity: dict[str, Any] = {"marker": marker}
        if outcome.family.score_shape:
            identity["class"] = str(outcome.labels[column])
        scored = ScoredSamples(cohort.y_true, values, cohort.subject_codes, np.zeros(len(values), int))
        logits_and_variances = []
        for study, indices in group_by_study(cohort.studies).items():
            interval, logit = _estimate_effect(
                pairs_by_column[column].subset(indices), scored.subset(indices)
            )
            estimates = dict(zip(get_interval_columns(metric_name), interval, strict=True))
            study_rows.append({**identity, "study": study, "n": len(indices), **estimates})
            logits_and_variances.append(logit)
        pooled = pool_aucs_by_arcsine(*np.transpose(logits_and_variances))
        pooled_rows.append(
            identity | {name.replace("AUC", metric_name): value for name, value in pooled.items()}
        )
    return MarkerEffects(pd.DataFrame(study_rows), pd.DataFrame(pooled_rows))
