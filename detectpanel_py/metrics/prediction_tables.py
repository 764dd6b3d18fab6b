"""Metrics of a prediction table, which has one row for each time that a sample was scored."""

import numpy as np
import pandas as pd

from .cross_validation import NO_INFLATION, VarianceInflation
from .net_benefit import compute_decision_curve
from .performance import DEFAULT_SPECIFICITY, compute_binary_metrics, compute_grey_zone_metrics
from .scored_samples import ScoredSamples


def build_scored_samples(predictions: pd.DataFrame, y_true: np.ndarray, score: np.ndarray) -> ScoredSamples:
    """Return `y_true` and `score` with the subjects and the repeats of the table's rows."""
    repeats = np.asarray(predictions.get("repeat_id", np.zeros(len(y_true), int)))
    return ScoredSamples(y_true, score, predictions["subject_code"].to_numpy(int), repeats)


def build_binary_scored_samples(predictions: pd.DataFrame) -> ScoredSamples:
    """Return the observed classes and the probabilities of a binary outcome's table."""
    y_true = np.asarray(predictions["observed"], bool)
    probability = np.asarray(predictions["probability"], float)
    return build_scored_samples(predictions, y_true, probability)


def get_first_occurrence_mask(predictions: pd.DataFrame) -> np.ndarray:
    """Return a mask (n_rows,) of each sample's first row."""
    return ~predictions["sample"].duplicated().to_numpy()


def get_fold_codes(predictions: pd.DataFrame) -> np.ndarray | None:
    """Return a code (n_rows,) for the split whose model scored each row, or None if one model scored all."""
    if "split_id" not in predictions:
        return None
    return pd.factorize(predictions["split_id"])[0]


def get_rescaled_study_codes(predictions: pd.DataFrame) -> np.ndarray | None:
    """Return a code (n_rows,) for each row's study, if several were each centred on their own values."""
    if "rescaled" not in predictions:
        return None
    if "study" in predictions:
        return pd.factorize(predictions["study"])[0]
    return get_fold_codes(predictions)  # Each split of a discovery held out one study.


def compute_performance_row(
    predictions: pd.DataFrame,
    prevalence: float | None,
    inflation: VarianceInflation = NO_INFLATION,
    fixed_specificity: float = DEFAULT_SPECIFICITY,
) -> dict[str, float]:
    """Return `compute_binary_metrics` of the table, with the grey zone's metrics if it has zones."""
    scored = build_binary_scored_samples(predictions)
    y_predicted = predictions["predicted"].to_numpy(bool)
    sample_classes = scored.y_true[get_first_occurrence_mask(predictions)]
    study_codes = get_rescaled_study_codes(predictions)
    row = compute_binary_metrics(
        scored, y_predicted, sample_classes, inflation, prevalence, fixed_specificity, study_codes
    )
    if "zone" in predictions:
        row |= compute_grey_zone_metrics(scored, predictions["zone"].to_numpy(), inflation, prevalence)
    if "rescaled" in predictions:  # Rescaling centres the scores, so the intercept would test nothing.
        row |= {name: np.nan for name in row if name.startswith("calibration_intercept")}
    return row


def compute_net_benefit_table(predictions: pd.DataFrame, prevalence: float | None) -> pd.DataFrame:
    """Return the decision curve of a binary outcome's table."""
    scored = build_binary_scored_samples(predictions)
    training_prevalence = np.asarray(predictions.get("training_prevalence", scored.y_true.mean()))
    if prevalence is None and "rescaled" in predictions:
        # Rescaled probabilities are not yet risks for this cohort's case mix.
        prevalence = float(scored.y_true.mean())
    return compute_decision_curve(scored.y_true, scored.score, prevalence, training_prevalence)
