"""The factor that turns a selected panel's score into calibrated log odds, or a calibrated log hazard."""

from collections.abc import Callable

import numpy as np

from ..data.splits import Split
from ..errors import InputError
from .batches import build_batch_indicators, centre_within_batches
from .training import Training

# The weights of a geometric mean. Selection makes the training slope too steep. The out-of-fold slope is
# slightly too flat, because the inner folds have fewer samples.
_TRAINING_WEIGHT = 0.2
_OUT_OF_FOLD_WEIGHT = 0.8


def make_calibration_splits(training: Training) -> list[Split]:
    """Return the inner splits, or an empty list if a class has too few subjects to split."""
    try:
        return training.folds()
    except InputError:
        return []


def _estimate_slopes(
    training: Training, scores: np.ndarray, splits: list[Split], offset: np.ndarray
) -> np.ndarray:
    """Return each panel's weighted geometric mean of its training slope and its out-of-fold slope."""
    family = training.kind.family
    y_true = training.truth
    training_slopes = family.fit_slopes(scores[0], y_true, offset)
    if not splits:
        return training_slopes
    held_out = np.concatenate([split.assessment for split in splits])
    out_of_fold_scores = np.hstack(
        [split_scores[:, split.assessment] for split_scores, split in zip(scores[1:], splits, strict=True)]
    )
    out_of_fold_slopes = family.fit_slopes(out_of_fold_scores, y_true[held_out], offset[held_out])
    return training_slopes**_TRAINING_WEIGHT * out_of_fold_slopes**_OUT_OF_FOLD_WEIGHT


def calibrate_slopes(
    training: Training, compute_scores: Callable[[np.ndarray], np.ndarray], splits: list[Split]
) -> np.ndarray:
    """Return a calibration factor for each panel, with shape (n_panels,).

    `compute_scores` maps standardised inputs to scores of shape (1 + n_splits, n_panels, n_samples, ...):
    those of the selection on all the training samples, and then those of each split's selection.
    """
    family = training.kind.family
    scores = compute_scores(training.standardised)
    offset = family.compute_offsets(training.truth, None)
    if training.batches is None or training.batch_means is None:
        return _estimate_slopes(training, scores, splits, offset)
    # The slope within batches is too steep for a model that predicts without the batch: centring removes
    # the variance between batches, and in a small batch much of the noise. The slope of the uncentred scores
    # is too steep where the batches are confounded with the outcome. So the smaller one applies.
    batch_offset = family.compute_offsets(training.truth, build_batch_indicators(training.batches))
    if training.studies is not None:
        # Harmonised studies differ only in their case mix. Centring them would flatten the slope, so only
        # the differences between the batches of a study are removed.
        study_means = training.batch_means - centre_within_batches(training.batch_means, training.studies)
        scores = compute_scores(training.standardised + study_means)
        study_offset = family.compute_offsets(training.truth, build_batch_indicators(training.studies))
        batch_offset = batch_offset - study_offset + offset
    within_batch_slopes = _estimate_slopes(training, scores, splits, batch_offset)
    uncentred_scores = compute_scores(training.standardised + training.batch_means)
    return np.minimum(within_batch_slopes, _estimate_slopes(training, uncentred_scores, splits, offset))
