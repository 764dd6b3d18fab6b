"""Quantities that other modules read from a locked model's fields."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..data.display_names import format_feature_label
from ..families.family import UNPENALISED_METHODS
from .parameters import ModelParameters, list_harmonise_steps


class DominantSlopes(NamedTuple):
    """For each input, the score that it moves most against the other scores, and its slope on that score."""

    columns: np.ndarray  # indices of columns of the linear predictor; all 0 if it has one column
    slopes: np.ndarray  # per training SD


def find_dominant_slopes(model: ModelParameters) -> DominantSlopes:
    slopes = model.outcome.family.centre_slopes(model.coefficients[1:])
    columns = np.abs(slopes).argmax(axis=1)
    return DominantSlopes(columns, slopes[np.arange(len(slopes)), columns])


def get_marker_mask(model: ModelParameters) -> np.ndarray:
    """Return for each input whether it comes from a marker, and not from a covariate."""
    return np.array([marker is not None for marker in model.input_markers], bool)


def select_marker_rows(model: ModelParameters, values_by_input: ArrayLike) -> np.ndarray:
    """Return the rows that belong to the markers, in the order of `model.features`."""
    return np.asarray(values_by_input)[[model.input_markers.index(marker) for marker in model.features]]


def has_several_assays(model: ModelParameters) -> bool:
    return len(model.assay_names) > 1


def get_study_column(model: ModelParameters) -> str:
    """Return the sample-sheet column that names each sample's study; empty if the model maps no studies."""
    return next((step.column for step in list_harmonise_steps(model.steps)), "")


def is_penalised(model: ModelParameters) -> bool:
    return model.fit_method not in UNPENALISED_METHODS


def get_training_class_counts(model: ModelParameters) -> np.ndarray:
    """Return the number of training samples with each of the outcome's labels."""
    return np.array(model.outcome.evaluator.get_class_sizes(model.training_metrics.iloc[0]), int)


def get_training_prevalence(model: ModelParameters) -> float:
    """Return the fraction of the training samples that have the outcome's second label."""
    class_counts = get_training_class_counts(model)
    return float(class_counts[1] / class_counts.sum())


def format_feature_names(model: ModelParameters, features: Iterable[str]) -> list[str]:
    """Return each feature's id, with its display name if the model has one."""
    return [format_feature_label(feature, model.marker_names) for feature in features]
