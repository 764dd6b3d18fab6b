"""The confusion matrix and its rates at one threshold."""

from __future__ import annotations

from numbers import Real

import numpy as np
import pandas as pd

from ..data.identifiers import align_vector, coerce_ids
from ..data.labels import categorize_values, encode_binary_outcome, find_label
from ..errors import Diagnostic, InputError, warn
from ..messages import Argument, FunctionName, Message
from ..severity import grade_by_proportion
from ..types import Label, Vector
from .auc import compute_auc
from .thresholds import is_positive


def compute_confusion_row(y_true: np.ndarray, probability: np.ndarray, threshold: float) -> dict[str, float]:
    """Return the columns of R's `confusion_metrics`. A rate is NaN if its class is absent."""
    counts = np.bincount(2 * y_true + is_positive(probability, threshold), minlength=4).tolist()
    true_negatives, false_positives, false_negatives, true_positives = counts
    case_count = true_positives + false_negatives
    control_count = true_negatives + false_positives
    sensitivity = true_positives / case_count if case_count else np.nan
    specificity = true_negatives / control_count if control_count else np.nan
    defined_rates = [rate for rate in (sensitivity, specificity) if not np.isnan(rate)]
    return {
        "n": len(y_true),
        "AUC": compute_auc(y_true, probability),
        "threshold": float(threshold),
        "sensitivity": sensitivity,
        "specificity": specificity,
        "accuracy": (true_positives + true_negatives) / len(y_true),
        "balanced_accuracy": sum(defined_rates) / len(defined_rates),
        "TN": true_negatives,
        "FP": false_positives,
        "FN": false_negatives,
        "TP": true_positives,
    }


def _align_vectors(response: Vector, probability: Vector) -> tuple[pd.Series, pd.Series]:
    """Return both vectors in the order of `probability`: by label if both have labels, else by position."""
    if isinstance(probability, pd.Series):
        sample_ids = coerce_ids(probability.index)
        has_default_index = probability.index.equals(pd.RangeIndex(len(probability)))
        has_named_response = isinstance(response, pd.Series) and response.index.inferred_type == "string"
        is_positional = has_default_index and has_named_response
    else:
        sample_ids = coerce_ids(np.arange(np.size(probability)))
        is_positional = True
    if is_positional and isinstance(response, pd.Series):
        response = response.array
    return align_vector(response, sample_ids, "response"), align_vector(
        probability, sample_ids, "probability"
    )


def _encode_response(response: pd.Series, positive: Label | None) -> np.ndarray:
    """Return 1 for the positive class, 0 for the other and -1 if missing. One class alone is accepted."""
    codes, labels = categorize_values(response)
    if len(labels) == 1 and (positive is not None or find_label(labels[0], [0, 1]) is not None):
        is_positive_class = find_label(1 if positive is None else positive, labels) is not None
        return np.where(codes < 0, -1, is_positive_class)
    return encode_binary_outcome(response, positive, "`response`").y


def confusion_metrics(
    response: Vector, probability: Vector, threshold: float = 0.5, *, positive: Label | None = None
) -> pd.DataFrame:
    """Compute the AUC, and the sensitivity, specificity and counts at a threshold.

    If both vectors have sample ids, they are aligned by id. Samples with a missing value are left out, with a
    diagnostic.

    Args:
        response: Each sample's true class.
        probability: Each sample's predicted probability of the positive class.
        threshold: A sample is classified as positive at or above this probability.
        positive: The label of the cases. It can be omitted where the labels make it evident, as 0 and 1 do.

    Returns:
        A DataFrame of one row: `n`, `AUC`, `threshold`, `sensitivity`, `specificity`, `accuracy`,
        `balanced_accuracy`, `TN`, `FP`, `FN` and `TP`.

    Examples:
        >>> dp.confusion_metrics([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])["AUC"].item()
        0.75
    """
    if not isinstance(threshold, Real) or not np.isfinite(threshold):
        raise InputError(Message(Argument("threshold"), f" is {threshold!r}."), "Use a number, such as 0.5.")
    aligned_response, aligned_probability = _align_vectors(response, probability)
    y_true = _encode_response(aligned_response, positive)
    scores = pd.to_numeric(aligned_probability, errors="coerce").to_numpy(float)
    is_complete = (y_true >= 0) & ~np.isnan(scores)
    if np.isinf(scores).any() or not is_complete.any():
        raise InputError(
            Message(Argument("probability"), " must hold finite numbers."),
            Message("Pass the predicted probabilities that ", FunctionName("predict"), " returns."),
        )
    if not is_complete.all():
        text = (
            f"{(~is_complete).sum()} of {len(is_complete)} samples were left out, because their response or "
            "probability is missing."
        )
        remedy = (
            "Check whether the omitted samples differ from the others, because that would bias the metrics."
        )
        severity = grade_by_proportion(np.count_nonzero(~is_complete), len(is_complete))
        warn(Diagnostic("samples_left_out", text, remedy, severity=severity))
    return pd.DataFrame([compute_confusion_row(y_true[is_complete], scores[is_complete], threshold)])
