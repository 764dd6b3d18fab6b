"""What the locking of a model adds for several studies: their mappings, scale statistics and sources."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from .._utils.formatting import format_names
from ..cohort import Cohort
from ..data.source import MAIN_MATRIX
from ..data.studies import group_by_study
from ..diagnostics.distribution_shift import ShiftReference
from ..errors import InputError
from ..preprocessing.centred_step import CentredStep
from ..preprocessing.harmonise import Harmonise
from ..preprocessing.pipeline import apply_steps, get_step
from ..preprocessing.samples import Samples
from ..preprocessing.step import Inputs, Step
from ..preprocessing.study_source import StudySource
from .derivation import ModelT
from .gate import fit_shift_reference, transform_detected
from .loading import list_features_read
from .views import select_study, select_study_steps


def _list_sample_steps(marker_steps: Sequence[Step]) -> list[Step]:
    return [step for step in marker_steps if not isinstance(step, Harmonise)]


def _group_samples(cohort: Cohort | None) -> dict[str, np.ndarray]:
    return {} if cohort is None or cohort.studies is None else group_by_study(cohort.studies)


def add_uninformative_studies(marker_steps: Sequence[Step], cohort: Cohort) -> list[Step]:
    """Return one assay's steps, with a mapping for each study that had one class or no event."""
    others = cohort.uninformative_studies
    if others is None:
        return list(marker_steps)
    step = get_step(marker_steps, Harmonise)
    other_samples = Samples(others.assay, others.metadata)
    sample_steps = [
        entry.add_studies(other_samples, step.column) if isinstance(entry, CentredStep) else entry
        for entry in _list_sample_steps(marker_steps)
    ]
    # Null residuals compare each sample with the others, so they must be computed on all outcomes together.
    y_true = np.concatenate([cohort.y_true, others.y_true])
    residuals = cohort.outcome.family.compute_null_residuals(y_true).reshape(len(y_true), -1)
    training_residuals, other_residuals = np.split(residuals, [len(cohort.y)])
    for study, indices in _group_samples(others).items():
        samples = other_samples.take(indices)
        measured = Inputs.from_measurements(samples, np.arange(len(step.features)))
        case_mix = other_residuals[indices].mean(axis=0) - training_residuals.mean(axis=0)
        step = step.add_study(study, apply_steps(sample_steps, measured, samples).values, case_mix)
    return [*sample_steps, step]


def remove_unmapped_studies(steps_by_assay: list[list[Step]], cohort: Cohort) -> list[list[Step]]:
    """Return each assay's locked steps without the uninformative studies that have no value of a marker.

    Raises:
        InputError: If a study that trained the model has no value of a marker.
    """
    mappings = [get_step(steps, Harmonise) for steps in steps_by_assay]
    markers = np.array([marker for step in mappings for marker in step.features], object)
    is_unmapped = np.isnan(np.vstack([step.offsets for step in mappings]))
    training_studies = _group_samples(cohort)
    mapped_studies = []
    for study, is_missing in zip(mappings[0].studies, is_unmapped.T, strict=True):
        if not is_missing.any():
            mapped_studies.append(study)
        elif study in training_studies:
            raise InputError(
                f"Study {study!r} has no value of {format_names(markers[is_missing])}, so the model cannot "
                "map it to the scale of the other studies.",
                "Use markers that every study measured, or leave that study out.",
            )
    return [
        [*_list_sample_steps(steps), step.select_studies(mapped_studies)]
        for steps, step in zip(steps_by_assay, mappings, strict=True)
    ]


def fit_study_references(
    cohort: Cohort, strata: np.ndarray, markers: list[str], steps: list[Step], transform_method: str
) -> dict[str, ShiftReference]:
    """Return `fit_shift_reference` for each study that one assay's locked `steps` map, on its own scale.

    The markers' class statistics are those of all the training samples, because a study may lack a class.
    """
    step = get_step(steps, Harmonise)
    harmonised = transform_detected(Samples(cohort.assay, cohort.metadata), markers, steps, transform_method)
    pooled = ShiftReference.fit([], harmonised[:0], harmonised, strata)
    samples_by_study = {
        study: (cohort.assay, indices, strata[indices]) for study, indices in _group_samples(cohort).items()
    }
    others = cohort.uninformative_studies
    if others is not None:
        for study, indices in _group_samples(others).items():
            samples_by_study[study] = (others.assay, indices, np.zeros(len(indices), int))

    references = {}
    for study in step.studies:
        assay, indices, study_strata = samples_by_study[study]
        reference = fit_shift_reference(
            assay.take(samples=indices),
            study_strata,
            markers,
            select_study_steps(steps, study),
            transform_method,
        )
        offsets, factor = step.get_mapping(study)
        references[study] = replace(
            reference,
            marker_means=offsets + factor * pooled.marker_means,
            marker_sds=factor * pooled.marker_sds,
        )
    return references


def attach_study_sources(model: ModelT, sources: Mapping[str, StudySource]) -> ModelT:
    """Return the model with the source of each of its studies, restricted to the features that it reads."""
    if model.data_spec.assay.layer not in (None, MAIN_MATRIX):  # The sources describe the main matrix.
        return model
    model_sources = {
        study: sources[study].select_features(list_features_read(select_study(model, study)))
        for study in model.studies
        if study in sources
    }
    return replace(model, study_sources=model_sources) if model_sources else model
