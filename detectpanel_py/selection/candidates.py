"""One pool of several assays' candidates, in which a large assay cannot displace a small one."""

from typing import NamedTuple

import numpy as np

from .context import TrainingFold
from .feature_scores import CHANCE_AUC, sort_descending
from .reliability import AssayNullModel

_NULL_MEDIAN_STATISTIC = 0.455  # of the chi-squared distribution with one degree of freedom
# An assay is uninformative if its best signal is below both limits: as a chi-squared statistic, and relative
# to the best signal of any assay.
_MIN_SIGNAL = 4.0
_MIN_RELATIVE_SIGNAL = 0.25


class AssayEvidence(NamedTuple):
    """The evidence of one training fold for the features of several assays."""

    null_model: AssayNullModel
    signal: np.ndarray  # (n_features,): the chi-squared statistic times the reliability
    is_plausible: np.ndarray  # (n_features,): False in an uninformative assay, unless the feature stands out


def _convert_aucs_to_statistics(auc: np.ndarray, null_limits: np.ndarray) -> np.ndarray:
    """Return chi-squared statistics. `null_limits` are the distances from 0.5 at which z is 1 and 3."""
    z = 1 + 2 * (auc - CHANCE_AUC - null_limits[0]) / (null_limits[1] - null_limits[0])
    return np.fmax(z, 0) ** 2


def _estimate_inflation(fold: TrainingFold, statistics: np.ndarray) -> float:
    """Return the median statistic relative to its null value, but no more than the design can cause."""
    if not len(statistics):
        return 1.0
    sample_count = len(fold.y)
    max_inflation = 1.0
    if fold.subjects is not None:
        _, samples_per_subject = np.unique(fold.subjects, return_counts=True)
        max_inflation *= (samples_per_subject**2).sum() / sample_count
    if fold.batches is not None:  # Centring removes one degree of freedom for each batch.
        max_inflation *= sample_count / max(sample_count - len(np.unique(fold.batches)), 1)
    return float(np.clip(np.median(statistics) / _NULL_MEDIAN_STATISTIC, 1, max_inflation))


def assess_assays(
    fold: TrainingFold, auc: np.ndarray, measurable_mask: np.ndarray, null_limits: np.ndarray
) -> AssayEvidence:
    """Weigh each measurable feature's `auc`, from 0.5 to 1, against the size of its assay."""
    statistics = _convert_aucs_to_statistics(auc, null_limits)
    assay_masks = [
        measurable_mask & (fold.context.assay_codes == code) for code in range(len(fold.assay_folds))
    ]
    null_model = AssayNullModel(
        feature_counts=np.sum(assay_masks, axis=1),
        inflation=_estimate_inflation(fold, statistics[measurable_mask]),
    )
    signal = np.zeros(len(auc))
    assay_signal = np.zeros(len(auc))
    for code in np.flatnonzero(null_model.feature_counts).tolist():
        mask = assay_masks[code]
        reliability = null_model.estimate_reliability(code, statistics[mask])
        deflated = statistics[mask] / null_model.inflation
        signal[mask] = reliability.of_features * deflated
        assay_signal[mask] = reliability.of_assay * deflated.max()
    min_signal = min(_MIN_SIGNAL, _MIN_RELATIVE_SIGNAL * signal.max())
    return AssayEvidence(null_model, signal, np.maximum(signal, assay_signal) >= min_signal)


def rank_assay_candidates(
    fold: TrainingFold,
    pass_mask: np.ndarray,
    sort_keys: list[np.ndarray],
    eligible_mask: np.ndarray,
    evidence: AssayEvidence,
    fallback_count: int,
    max_count: int,
) -> np.ndarray:
    """Return what `rank_candidates` does for several assays, in descending order of the signal.

    A strategy that weighs the assays itself gets up to `max_count` candidates from each. For another, the
    assays share that number equally, and an implausible feature is added only if the largest panel needs it.
    """
    context = fold.context
    # Ties are broken by the assays' names, so that the order in which they were given has no effect.
    codes = np.argsort(list(context.assay_contexts), kind="stable")
    rows_by_assay = [np.flatnonzero(eligible_mask & (context.assay_codes == code)) for code in codes]

    def interleave(mask: np.ndarray, count: int) -> np.ndarray:
        """Return each assay's `count` best features of `mask`: all the first ones, then the second ones."""
        ranked_by_assay = [sort_descending(rows[mask[rows]], sort_keys, count) for rows in rows_by_assay]
        indices = np.concatenate(ranked_by_assay)
        ranks = np.concatenate([np.arange(len(ranked)) for ranked in ranked_by_assay])
        return indices[np.lexsort([-evidence.signal[indices], ranks])]

    candidates = interleave(pass_mask, max_count)
    if len(candidates) < fallback_count:
        failed = interleave(~pass_mask & ~np.isnan(sort_keys[0]), fallback_count)
        return np.append(sort_descending(candidates, [evidence.signal]), failed)[:fallback_count]
    if not context.strategy.weighs_assays:
        candidates = interleave(pass_mask & evidence.is_plausible, max_count)[:max_count]
        needed_count = context.settings.model.max_size - len(context.forced_indices)
        if len(candidates) < needed_count:
            implausible = interleave(pass_mask & ~evidence.is_plausible, needed_count)
            candidates = np.append(candidates, implausible)[:needed_count]
    return sort_descending(candidates, [evidence.signal])
