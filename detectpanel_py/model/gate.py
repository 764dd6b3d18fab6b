"""The gate for new data: `admit_samples` is the one function through which a locked model meets samples."""

from collections.abc import Collection
from itertools import compress
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ..config.presets import is_linear_transform
from ..data.assay import Assay
from ..data.assay_labels import UNNAMED_ASSAY
from ..data.assay_names import select_assay_features
from ..data.source import MatrixSource
from ..data.studies import group_by_study
from ..diagnostics.distribution_shift import MIN_BATCH_SIZE, REFERENCE_FEATURE_COUNT, ShiftReference
from ..errors import ScaleError
from ..messages import Message
from ..preprocessing.by_assay import format_assay_status
from ..preprocessing.covariates import Covariates
from ..preprocessing.impute import Impute
from ..preprocessing.levels import NO_MARKER_MEASURED
from ..preprocessing.pipeline import find_step, get_step
from ..preprocessing.samples import Samples
from ..preprocessing.step import Inputs, Step
from .accessors import (
    find_dominant_slopes,
    get_marker_mask,
    get_study_column,
    has_several_assays,
    select_marker_rows,
)
from .loading import label_view_messages, load_samples
from .parameters import ModelParameters
from .prediction import add_covariate_terms, apply_sample_steps, transform_features
from .scale_check import ReferenceValues, ScaleCheck, ScaleShift, check_scale
from .views import list_assay_views, select_study

# The statuses that the gate gives. The steps give further ones.
OK = "ok"
MOSTLY_IMPUTED = "most of the model's weight is missing"
BLANK = "too few features detected"
OTHER_SCALE = "on another scale"
FAR_OUTSIDE = "markers far outside the training range"
NO_VALUES = "no values"  # followed by the assay's name

IMPUTED_WEIGHT_TOLERANCE = 1e-9

# Which shift of a whole batch raises `ScaleError`. "skip" does not compare the samples with training at all.
ScalePolicy: TypeAlias = Literal["refuse_shift", "refuse_other_unit", "report", "skip"]
_SCALE_REMEDY = (
    "Give the values in the units of the training data, with the same logarithm and normalisation."
)
_STUDY_REMEDY = "Check that the samples are from the study that is named. "


class AdmittedSamples(NamedTuple):
    """New samples as a model reads them."""

    samples: Samples
    markers: Inputs  # transformed
    detected: np.ndarray  # a mask of markers x samples
    status: np.ndarray  # for each sample, `OK` or the reason why it gets no call
    shift: ScaleShift

    @property
    def is_called(self) -> np.ndarray:
        return self.status == OK

    def take(self, indices: np.ndarray) -> "AdmittedSamples":
        """Return the samples at these indices."""
        markers = self.markers.with_values(self.markers.values[:, indices])
        return AdmittedSamples(
            self.samples.take(indices), markers, self.detected[:, indices], self.status[indices], self.shift
        )


class _GateOptions(NamedTuple):
    """The arguments of `admit_samples`, and what the check of one view must know of the whole model."""

    scale_policy: ScalePolicy
    scale_remedy: str
    absent_markers: Collection[str]
    is_held_out: bool  # whether the samples are from a checked cohort, so that the steps look for no faults
    has_other_assays: bool


def transform_detected(
    samples: Samples, features: list[str], steps: list[Step], transform_method: str
) -> np.ndarray:
    """Return `get_detected_values` for the `steps` of one assay."""
    values = apply_sample_steps(steps, samples, features).values
    is_zero = samples.get_values(samples.get_feature_indices(features)) == 0
    return np.where(is_zero & is_linear_transform(transform_method), np.nan, values)


def get_detected_values(model: ModelParameters, samples: Samples, features: list[str]) -> np.ndarray:
    """Return the transformed values of `features` x samples, with NaN where they were not detected."""
    if not model.assay_names:
        return transform_detected(samples, features, model.steps, model.transform_method)
    values = np.empty((len(features), len(samples)))
    for name, view in zip(model.assay_names, list_assay_views(model), strict=True):
        assay_features = select_assay_features(features, name)
        rows = np.isin(features, assay_features)
        assay_samples = samples.select_assay(name)
        values[rows] = transform_detected(assay_samples, assay_features, view.steps, view.transform_method)
    return values


def fit_shift_reference(
    assay: Assay, strata: np.ndarray, markers: list[str], steps: list[Step], transform_method: str
) -> ShiftReference:
    """Return the statistics against which the gate checks the scale of later samples.

    Args:
        assay: The recoded measurements.
        strata: Each sample's class code, or other stratum of the case mix.
        markers: The model's markers.
        steps: The model's steps.
        transform_method: The model's transform.
    """
    samples = Samples(assay)
    candidates = assay.features[np.unique(assay.find_well_measured_features(REFERENCE_FEATURE_COUNT))]
    features = candidates[~candidates.isin(markers)].tolist()
    return ShiftReference.fit(
        features,
        transform_detected(samples, features, steps, transform_method),
        transform_detected(samples, markers, steps, transform_method),
        strata,
    )


def find_censored_inputs(model: ModelParameters) -> np.ndarray:
    """Return for each input whether a missing value means "below the detection limit", which is a result."""
    if has_several_assays(model):
        is_censored = np.zeros(len(model.input_markers), bool)
        for view in list_assay_views(model):
            is_censored[list(map(model.input_markers.index, view.features))] = find_censored_inputs(view)
        return is_censored
    may_be_undetected = get_marker_mask(model)
    missing_rates = get_step(model.steps, Impute).missing_rates
    if missing_rates is not None:
        # If training always detected a marker, its absence is more likely a failed well than a result.
        may_be_undetected &= missing_rates > 0
    if model.data_spec.assay.limits is not None or model.self_normalising:
        return may_be_undetected
    is_filled_low = (model.fill <= model.minimum).to_numpy()
    return may_be_undetected & is_filled_low & (not is_linear_transform(model.transform_method))


def compute_input_weights(model: ModelParameters) -> np.ndarray:
    """Return each input's fraction of the model's weight: its absolute coefficient per SD over their sum."""
    weights = np.abs(find_dominant_slopes(model).slopes)
    return weights / (weights.sum() or 1)


def find_missing_value_faults(
    model: ModelParameters,
    inputs: Inputs,
    is_censored: np.ndarray,
    accepts_no_marker: np.ndarray | bool,
    absent_markers: Collection[str] = (),
) -> dict[str, np.ndarray]:
    """Return, by status, the masks of samples that lack too many values for a call.

    Args:
        model: The locked model.
        inputs: The inputs before imputation.
        is_censored: For each input, whether a missing value is a result.
        accepts_no_marker: For each sample, whether a run in which no marker is detected is a result.
        absent_markers: Markers that the whole cohort lacks, which the caller accounts for.
    """
    is_missing = np.isnan(inputs.values)
    has_no_marker = is_missing[inputs.is_marker].all(axis=0) & bool(model.features)
    is_counted = np.array([marker not in absent_markers for marker in inputs.markers], bool)
    weights = compute_input_weights(model) * is_counted
    imputed_weight = (weights * ~is_censored) @ is_missing
    return {
        NO_MARKER_MEASURED: has_no_marker & np.logical_not(accepts_no_marker),
        MOSTLY_IMPUTED: imputed_weight > model.max_imputed_weight * weights.sum() + IMPUTED_WEIGHT_TOLERANCE,
    }


def assign_status(faults: dict[str, np.ndarray]) -> np.ndarray:
    """Return for each sample the first key of `faults` whose mask holds it, or `OK`."""
    return np.select(list(faults.values()), list(faults), OK).astype(object)


def _read_reference_values(model: ModelParameters, samples: Samples) -> ReferenceValues:
    features = [] if model.landmarks is None else model.landmarks.features
    is_present = np.array([name in samples.features for name in features], bool)
    values = np.full((len(features), len(samples)), np.nan)
    values[is_present] = get_detected_values(model, samples, list(compress(features, is_present)))
    return ReferenceValues(values, is_present)


def _add_detection_faults(
    step_faults: dict[str, np.ndarray],
    model: ModelParameters,
    inputs: Inputs,
    is_detected: np.ndarray,
    reference: ReferenceValues,
    options: _GateOptions,
) -> dict[str, np.ndarray]:
    """Return `step_faults` and the faults of missing values, in the order in which they decide a status."""
    is_failed_run = np.zeros(is_detected.shape[1], bool)
    is_blank = np.zeros(is_detected.shape[1], bool)
    if model.landmarks is not None:
        is_failed_run = model.landmarks.find_failed_runs(*reference)
        is_blank = model.landmarks.find_blanks(*reference) & ~is_detected.all(axis=0)
    accepts_no_marker = model.often_undetected & ~is_failed_run
    if options.has_other_assays:  # Their markers can still give a score, if this assay's run worked.
        accepts_no_marker |= ~is_failed_run & ~np.isnan(reference.values).all(axis=0)
        accepts_no_marker |= set(model.features) <= set(options.absent_markers)
    missing_faults = find_missing_value_faults(
        model, inputs, find_censored_inputs(model), accepts_no_marker, options.absent_markers
    )
    return step_faults | {
        NO_MARKER_MEASURED: missing_faults[NO_MARKER_MEASURED] | step_faults.get(NO_MARKER_MEASURED, False),
        BLANK: is_blank,
        MOSTLY_IMPUTED: missing_faults[MOSTLY_IMPUTED],
    }


def _check_scale_of_valid_samples(
    model: ModelParameters,
    samples: Samples,
    marker_values: np.ndarray,
    reference: ReferenceValues,
    is_valid: np.ndarray,
) -> ScaleCheck:
    """Run the scale check without the samples that have a fault, and the markers that have no weight."""
    has_weight = select_marker_rows(model, compute_input_weights(model)) > 0
    measurements = samples.get_values(samples.get_feature_indices(model.features))
    return check_scale(
        model,
        np.where(np.outer(has_weight, is_valid), marker_values, np.nan),
        reference._replace(values=np.where(is_valid, reference.values, np.nan)),
        has_fractions=bool((measurements % 1 > 0).any()),
    )


def _enforce_scale_policy(shift: ScaleShift, policy: ScalePolicy, remedy: str) -> None:
    if policy == "refuse_shift" or (policy == "refuse_other_unit" and shift.is_other_unit):
        raise ScaleError(
            f"The new data are on a different scale from the training data: {shift.finding}.",
            Message(_SCALE_REMEDY, " " if remedy else "", remedy),
        )


def _admit_on_one_scale(model: ModelParameters, samples: Samples, options: _GateOptions) -> AdmittedSamples:
    """Run the checks of a model, or of a view, that reads one assay on one scale."""
    faults: dict[str, np.ndarray] = {}
    if not options.is_held_out:
        for step in model.steps:
            faults |= step.find_faults(samples, model.features)
    markers = transform_features(model, samples)
    marker_values = get_detected_values(model, samples, model.features)
    is_detected = ~np.isnan(marker_values)
    reference = _read_reference_values(model, samples)
    inputs = add_covariate_terms(model, markers, samples)
    faults = _add_detection_faults(faults, model, inputs, is_detected, reference, options)

    shift = ScaleShift()
    is_valid = assign_status(faults) == OK
    if options.scale_policy != "skip" and model.features and is_valid.any():
        scale_check = _check_scale_of_valid_samples(model, samples, marker_values, reference, is_valid)
        shift = scale_check.shift
        if shift.finding and not shift.is_advisory:
            _enforce_scale_policy(shift, options.scale_policy, options.scale_remedy)
        else:
            faults |= {OTHER_SCALE: scale_check.is_on_other_scale, FAR_OUTSIDE: scale_check.is_far_outside}
    return AdmittedSamples(samples, markers, is_detected, assign_status(faults), shift)


def _label_shifts(shifts: list[ScaleShift], label: str) -> list[ScaleShift]:
    """Return those of `shifts` that have a finding, which then starts with the assay or study in `label`."""
    return [shift._replace(finding=f"in {label}, {shift.finding}") for shift in shifts if shift.finding]


def _refuse_misnamed_study(
    view: ModelParameters, study: str, samples: Samples, options: _GateOptions
) -> None:
    """Raise `ScaleError` if a batch that differs from `study` fits the scale of another training study."""
    report_options = options._replace(scale_policy="report", is_held_out=True)
    for other_study in view.studies:
        admitted = _admit_on_one_scale(select_study(view, other_study), samples, report_options)
        if admitted.is_called.sum() >= MIN_BATCH_SIZE and not admitted.shift.finding:
            raise ScaleError(
                f"The new data do not fit the scale of study {study!r}, but fit that of {other_study!r}.",
                Message(_STUDY_REMEDY, options.scale_remedy),
            )


def _admit_study(
    view: ModelParameters, study: str, samples: Samples, options: _GateOptions
) -> AdmittedSamples:
    """Run the checks of one assay on the samples of one study, on that study's own scale."""
    if study not in view.studies:  # A held-out study has no scale yet, so only its non-detects are checked.
        return _admit_on_one_scale(select_study(view), samples, options._replace(scale_policy="skip"))
    study_options = options._replace(scale_remedy=Message(_STUDY_REMEDY, options.scale_remedy))
    try:
        admitted = _admit_on_one_scale(select_study(view, study), samples, study_options)
    except ScaleError as error:
        raise error.within(f"Study {study!r}: ") from None
    if admitted.shift.finding and options.scale_policy == "refuse_shift":
        _refuse_misnamed_study(view, study, samples, options)
    return admitted


def _check_each_study(
    view: ModelParameters, samples: Samples, options: _GateOptions
) -> tuple[np.ndarray, list[ScaleShift]]:
    """Return each sample's status in one assay, and the shift of each study."""
    if not view.studies:
        admitted = _admit_on_one_scale(view, samples, options)
        return admitted.status, [admitted.shift]
    status = np.full(len(samples), OK, object)
    shifts = []
    for study, indices in group_by_study(samples.get_labels(get_study_column(view))).items():
        admitted = _admit_study(view, study, samples.take(indices), options)
        status[indices] = admitted.status
        shifts += _label_shifts([admitted.shift], f"study {study!r}")
    return status, shifts


def _admit_by_view(
    model: ModelParameters, samples: Samples, absent_assays: dict[str, np.ndarray], options: _GateOptions
) -> AdmittedSamples:
    """Check each assay in each study by its view, and then the missing values of the whole panel."""
    faults = {format_assay_status(NO_VALUES, name): mask for name, mask in absent_assays.items()}
    shifts = []
    for view in list_assay_views(model):
        name = next(iter(view.assay_names), UNNAMED_ASSAY)
        indices = np.flatnonzero(~absent_assays.get(name, np.zeros(len(samples), bool)))
        if not len(indices):
            continue
        status = np.full(len(samples), OK, object)
        with label_view_messages(view):
            status[indices], view_shifts = _check_each_study(
                view, samples.select_assay(name).take(indices), options
            )
        for fault in dict.fromkeys(status[status != OK]):
            faults[format_assay_status(fault, name) if has_several_assays(model) else fault] = status == fault
        shifts += _label_shifts(view_shifts, f"assay {name!r}") if name else view_shifts

    markers = transform_features(model, samples)
    if has_several_assays(model):  # Their views have no covariates, and only a part of the weight.
        covariates = find_step(model.steps, Covariates)
        if covariates is not None and not options.is_held_out:
            faults |= covariates.find_faults(samples, model.features)
        inputs = add_covariate_terms(model, markers, samples)
        faults |= find_missing_value_faults(
            model, inputs, find_censored_inputs(model), model.often_undetected, options.absent_markers
        )
    is_detected = ~np.isnan(get_detected_values(model, samples, model.features))
    status = assign_status(faults) if faults else np.full(len(samples), OK, object)
    most_severe_shift = max(
        shifts, key=lambda shift: (shift.is_other_unit, not shift.is_advisory), default=ScaleShift()
    )
    return AdmittedSamples(samples, markers, is_detected, status, most_severe_shift)


def admit_samples(
    model: ModelParameters,
    data: MatrixSource | Assay | Samples,
    metadata: pd.DataFrame | None = None,
    *,
    scale_policy: ScalePolicy,
    scale_remedy: str = "",
    absent_markers: Collection[str] = (),
) -> AdmittedSamples:
    """Apply the model's `DataSpec` to new samples, check their scale and give each a status.

    Args:
        model: The locked model.
        data: The measurements. `Samples` are held out of a cohort, and are already recoded.
        metadata: The covariates and studies, in the order of the samples; not needed with `Samples`.
        scale_policy: Which shift of the whole batch raises `ScaleError`. A tolerated shift is returned
            in `shift`. Unless it is advisory, the samples then get no status for their own scale.
        scale_remedy: What the caller's user can do about a `ScaleError`, besides converting the values.
        absent_markers: Markers that are missing in all samples, and that the caller replaces.
    """
    options = _GateOptions(
        scale_policy, scale_remedy, absent_markers, isinstance(data, Samples), has_several_assays(model)
    )
    absent_assays: dict[str, np.ndarray] = {}
    if isinstance(data, Samples):
        samples = data
    else:
        samples, absent_assays = load_samples(model, data, metadata, absent_markers)
    if model.assay_names or model.studies:
        return _admit_by_view(model, samples, absent_assays, options)
    return _admit_on_one_scale(model, samples, options)
