"""The order of the preprocessing steps, and the functions that fit and apply them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ..config.settings import Settings
from .by_assay import ByAssay
from .clip import Clip
from .covariates import Covariates
from .harmonise import Harmonise
from .impute import Impute
from .library_size import LibrarySize
from .not_detected import NotDetected
from .panel_level import PanelLevel, PlainLog
from .references import ReferenceRatio, ReferenceShift
from .samples import Samples
from .standardise import Standardise
from .step import Inputs, MarkerStep, SampleStep, Step
from .transform import Transform

# In the order of application. Every `SampleStep` must come before the other steps.
STEP_CLASSES: list[type[Step]] = [
    ByAssay,
    NotDetected,
    LibrarySize,
    ReferenceRatio,
    Transform,
    PlainLog,
    ReferenceShift,
    PanelLevel,
    Harmonise,
    Covariates,
    Impute,
    Clip,
    Standardise,
]

StepT = TypeVar("StepT", bound=Step)


class FittedPreprocessing(NamedTuple):
    """Fitted steps, with the inputs of their training samples."""

    steps: list[Step]
    unimputed_inputs: Inputs  # before imputation and scaling
    inputs: Inputs  # standardised

    @property
    def scaling(self) -> Standardise:
        return get_step(self.steps, Standardise)


class StepGroups(NamedTuple):
    """Fitted steps, split at the two points where the intermediate inputs are needed."""

    sample_steps: list[Step]  # These leave one row for each marker.
    term_steps: list[Step]  # These add inputs, such as the covariates' terms.
    scaling_steps: list[Step]  # imputation and all that follows it


def group_steps(steps: Sequence[Step]) -> StepGroups:
    """Split a model's steps after the sample steps and before the imputation."""
    sample_step_count = sum(isinstance(step, MarkerStep) for step in steps)
    impute_index = steps.index(get_step(steps, Impute))
    return StepGroups(
        sample_steps=list(steps[:sample_step_count]),
        term_steps=list(steps[sample_step_count:impute_index]),
        scaling_steps=list(steps[impute_index:]),
    )


def find_step(steps: Iterable[Step], step_class: type[StepT]) -> StepT | None:
    """Return the first step of this class, or None."""
    return next((step for step in steps if isinstance(step, step_class)), None)


def get_step(steps: Iterable[Step], step_class: type[StepT]) -> StepT:
    """Return the first step of this class. Raise `LookupError` if there is none."""
    step = find_step(steps, step_class)
    if step is None:
        raise LookupError(f"The model has no step {step_class.name!r}.")
    return step


def find_step_class(name: object) -> type[Step] | None:
    """Return the class whose key in the model file is `name`, or None."""
    return next((step_class for step_class in STEP_CLASSES if step_class.name == name), None)


def list_step_classes(settings: Settings) -> list[type[Step]]:
    """Return the classes of the steps that these settings require, in order."""
    return [step_class for step_class in STEP_CLASSES if step_class.is_enabled(settings)]


def are_sample_steps_stateless(settings: Settings) -> bool:
    """Return whether a sample's transformed values are the same in every fold."""
    if settings.assays:
        return all(are_sample_steps_stateless(settings.select_assay(name)) for name in settings.assays)
    return not any(
        issubclass(step_class, SampleStep) and step_class.is_stateful
        for step_class in list_step_classes(settings)
    )


def are_marker_steps_stateless(settings: Settings) -> bool:
    """Return whether a sample's values are the same in every fold, after any harmonisation too."""
    return settings.model.study is None and are_sample_steps_stateless(settings)


def apply_steps(steps: Iterable[Step], inputs: Inputs, samples: Samples) -> Inputs:
    """Return the inputs after each of the fitted `steps` in turn."""
    for step in steps:
        inputs = step.apply(inputs, samples)
    return inputs


def fit_sample_steps(
    training: Samples, settings: Settings, initial_steps: list[SampleStep], panel: np.ndarray
) -> list[SampleStep]:
    """Return `initial_steps`, followed by the sample steps fitted on `training`.

    Args:
        training: The training samples.
        settings: The discovery's settings.
        initial_steps: The steps that come from the cohort, and are not fitted.
        panel: The indices of the markers; empty if they are not known yet. They cannot become references.
    """
    steps = list(initial_steps)
    inputs = apply_steps(steps, Inputs.from_measurements(training, panel), training)
    for step_class in list_step_classes(settings):
        if issubclass(step_class, SampleStep):
            step = step_class.fit(inputs, training, settings)
            steps.append(step)
            if len(panel):
                inputs = step.apply(inputs, training)
    return steps


def fit_input_steps(
    inputs: Inputs, training: Samples, settings: Settings, sample_steps: Sequence[MarkerStep]
) -> FittedPreprocessing:
    """Fit the steps that follow `sample_steps`, on `inputs` that have already passed those."""
    steps: list[Step] = list(sample_steps)
    unimputed_inputs = inputs
    for step_class in list_step_classes(settings):
        if issubclass(step_class, SampleStep):
            continue
        if step_class is Impute:
            unimputed_inputs = inputs
        step = step_class.fit(inputs, training, settings)
        steps.append(step)
        inputs = step.apply(inputs, training)
    return FittedPreprocessing(steps, unimputed_inputs, inputs)
