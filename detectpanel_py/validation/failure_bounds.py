"""Worst-case and best-case performance when some samples of a validation get no call."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._kernels.pair_counts import count_concordant_pairs
from .._utils.estimate_format import format_metric_name
from ..metrics.concordance import ComparablePairs, average_ignoring_nan
from ..metrics.thresholds import is_positive
from ..outcomes import Outcome
from ..records import SummaryRows

_CLASS_CODE_BY_RATE = {"sensitivity": 1, "specificity": 0}


class _BoundsRow(NamedTuple):
    """A row of a result's `failure_bounds`."""

    metric: str
    n_no_call: int
    observed: float
    worst: float
    best: float


def _compute_pair_weight(pairs: ComparablePairs) -> float:
    """Return the total weight of the comparable pairs."""
    sample_count = len(pairs.key)
    constant_scores = np.zeros((1, sample_count))
    _, comparable_weights = count_concordant_pairs(
        constant_scores, pairs.key, pairs.control_weight, np.zeros(sample_count, int)
    )
    return float(comparable_weights @ pairs.case_weight)


def _bound_proportion(observed: float, scored_fraction: float) -> tuple[float, float, float]:
    """Return `observed`, and its value if all unscored items were wrong and if all were right."""
    worst = 0.0 if scored_fraction == 0 else observed * scored_fraction
    return observed, worst, worst + 1 - scored_fraction


def _bound_concordance(
    outcome: Outcome, y_true: np.ndarray, is_called: np.ndarray, response: np.ndarray
) -> _BoundsRow:
    """Bound the AUC or concordance index, which is a proportion of correctly ordered pairs."""
    pairs_by_column = outcome.concordance.build_pairs(y_true)
    response_columns = response.reshape(-1, len(pairs_by_column)).T
    bounds = []
    for pairs, scores in zip(pairs_by_column, response_columns, strict=True):
        scored_pairs = pairs.subset(is_called)
        scored_fraction = _compute_pair_weight(scored_pairs) / (_compute_pair_weight(pairs) or np.nan)
        bounds.append(_bound_proportion(scored_pairs.compute_concordance(scores), scored_fraction))
    return _BoundsRow(outcome.concordance.name, (~is_called).sum(), *average_ignoring_nan(bounds))


def _bound_rates(
    outcome: Outcome, y_true: np.ndarray, is_called: np.ndarray, response: np.ndarray, threshold: float
) -> list[_BoundsRow]:
    """Bound the sensitivity and the specificity, each if its class occurs."""
    if not outcome.has_threshold:
        return []
    is_correct = is_positive(response, threshold) == y_true[is_called]
    rows = []
    for rate_name, class_code in _CLASS_CODE_BY_RATE.items():
        class_mask = y_true == class_code
        if not class_mask.any():
            continue
        is_correct_in_class = is_correct[class_mask[is_called]]
        observed = is_correct_in_class.mean() if len(is_correct_in_class) else np.nan
        bounds = _bound_proportion(observed, len(is_correct_in_class) / class_mask.sum())
        rows.append(_BoundsRow(rate_name, (class_mask & ~is_called).sum(), *bounds))
    return rows


def compute_failure_bounds(
    outcome: Outcome, y_true: np.ndarray, is_called: np.ndarray, response: np.ndarray, threshold: float
) -> pd.DataFrame:
    """Return each metric's worst and best value had every sample been scored; empty if all were.

    Args:
        outcome: The outcome, as it applies to these samples.
        y_true: The observed outcome of all samples, with or without a call.
        is_called: For each of them, whether it was scored.
        response: The predictions for the called samples alone.
        threshold: The model's threshold; NaN unless the outcome is binary.
    """
    if is_called.all():
        return pd.DataFrame(columns=list(_BoundsRow._fields))
    rows = [_bound_concordance(outcome, y_true, is_called, response)]
    rows += _bound_rates(outcome, y_true, is_called, response, threshold)
    return pd.DataFrame(rows).dropna(subset="worst", ignore_index=True)


def format_accounting_rows(
    scored_count: int, dropped_samples: pd.DataFrame, failure_bounds: pd.DataFrame
) -> SummaryRows:
    """Return the printed rows on the samples that were not scored, and on what they could change."""
    if dropped_samples.empty:
        return []
    reason_counts = dropped_samples["reason"].value_counts(sort=False)
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in reason_counts.items())
    total_count = scored_count + len(dropped_samples)
    rows = [("Not scored", f"{len(dropped_samples):,} of {total_count:,} samples ({reasons})")]

    ranges_by_label = defaultdict(list)
    for bounds in failure_bounds.to_dict("records"):
        label = f"If all of {bounds['study']} were scored" if "study" in bounds else "If all were scored"
        metric_name = bounds["metric"]
        metric_label = metric_name if metric_name in _CLASS_CODE_BY_RATE else format_metric_name(metric_name)
        ranges_by_label[label].append(f"{metric_label} {bounds['worst']:.3f} to {bounds['best']:.3f}")
    for label, ranges in ranges_by_label.items():
        rows.append((label, f"{', '.join(ranges)} (worst to best case)"))
    return rows
