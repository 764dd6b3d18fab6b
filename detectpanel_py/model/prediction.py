"""The stages of a prediction, for samples that have passed the gate or were held out of a checked cohort.

In order: `transform_features`, `add_covariate_terms`, `standardise_inputs`, `compute_linear_predictor` and
`apply_inverse_link`. Inputs have the shape inputs x samples; later arrays have the samples on the first axis.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..preprocessing.pipeline import apply_steps, group_steps
from ..preprocessing.samples import Samples
from ..preprocessing.step import Inputs, MarkerStep, Step
from .accessors import has_several_assays, is_penalised
from .fitting import apply_coefficients
from .parameters import ModelParameters


def apply_sample_steps(steps: Sequence[Step], samples: Samples, features: list[str]) -> Inputs:
    """Return `features` after the sample steps among a model's `steps`."""
    measured = Inputs.from_measurements(samples, samples.get_feature_indices(features))
    return apply_steps([step for step in steps if isinstance(step, MarkerStep)], measured, samples)


def transform_features(model: ModelParameters, samples: Samples, features: list[str] | None = None) -> Inputs:
    """Return the normalised and transformed values of `features`; by default, of the markers."""
    if model.assay_names and not has_several_assays(model):  # A library size must not include other assays.
        samples = samples.select_assay(model.assay_names[0])
    return apply_sample_steps(model.steps, samples, model.features if features is None else features)


def add_covariate_terms(model: ModelParameters, markers: Inputs, samples: Samples) -> Inputs:
    """Return all the inputs before imputation and scaling, given the transformed `markers`."""
    return apply_steps(group_steps(model.steps).term_steps, markers, samples)


def standardise_inputs(model: ModelParameters, inputs: Inputs, samples: Samples) -> np.ndarray:
    """Return the values of `inputs` after imputation, any clipping, and scaling."""
    return apply_steps(group_steps(model.steps).scaling_steps, inputs, samples).values


def compute_standardised_inputs(model: ModelParameters, samples: Samples) -> np.ndarray:
    """Return the inputs after all the model's steps."""
    inputs = add_covariate_terms(model, transform_features(model, samples), samples)
    return standardise_inputs(model, inputs, samples)


def compute_linear_predictor(model: ModelParameters, standardised_inputs: np.ndarray) -> np.ndarray:
    return apply_coefficients(standardised_inputs, model.coefficients)


def apply_inverse_link(model: ModelParameters, linear_predictor: np.ndarray) -> np.ndarray:
    """Return the response: the probabilities of classes, or the risk score of a time to event."""
    return model.outcome.family.apply_inverse_link(linear_predictor, is_penalised(model))


def predict_response(model: ModelParameters, samples: Samples) -> np.ndarray:
    """Return the response after all the stages."""
    linear_predictor = compute_linear_predictor(model, compute_standardised_inputs(model, samples))
    return apply_inverse_link(model, linear_predictor)


def build_predictions(model: ModelParameters, linear_predictor: np.ndarray) -> dict[str, Any]:
    """Return the outcome's predictions by the `type` of `PanelModel.predict`, under a range index."""
    response = apply_inverse_link(model, linear_predictor)
    return model.outcome.predictor.build_predictions(pd.DataFrame(linear_predictor), response, model, None)


def reduce_response(response: np.ndarray) -> np.ndarray:
    """Return one number per sample, by which predictions can be matched: of several, the highest."""
    return response.max(axis=1) if response.ndim > 1 else response
