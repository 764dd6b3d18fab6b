"""Checks that a cohort is independent of the samples that trained a model, and of those that changed it."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from .._utils.formatting import format_names, pluralize
from ..diagnostics.distribution_shift import ShiftReference
from ..diagnostics.sample_hashes import SampleHashes
from ..diagnostics.sample_overlap import Overlap, SampleSet, find_overlap
from ..diagnostics.training_statistics import TrainingStatistics, matches_extremes, matches_moments
from ..errors import Diagnostic
from ..messages import join_messages
from ..model.history import Change

Ids: TypeAlias = Sequence[str] | np.ndarray | pd.Index

# The rungs of evidence of a cohort that is not shown to be independent.
TECHNICAL = "technical replication"
NOT_INDEPENDENT = "not independent: repeats discovery samples"
REUSED = "not independent: repeats samples that changed the model"
UNVERIFIED = "external cohort, unverified"

_REMEDY_BY_RUNG = {
    TECHNICAL: (
        "Validate the model on other subjects: repeated measurements show how well the assay repeats, not "
        "how the panel performs on new patients."
    ),
    NOT_INDEPENDENT: "Repeat the validation without the discovery samples.",
    REUSED: "Repeat the validation without the samples that were used to change the model.",
}


class TrainingFingerprint(NamedTuple):
    """What is known of the discovery's samples. The vectors and the fingerprint's columns share one order."""

    samples: Ids | None = None
    outcome: Sequence[int] | np.ndarray | None = None  # class codes
    subjects: Ids | None = None  # blank where unknown
    fingerprint: pd.DataFrame | None = None  # untransformed features x samples
    probability: Sequence[float] | np.ndarray | None = None  # the final model's, or else held-out predictions
    statistics: TrainingStatistics | None = None


class ValidationSamples(NamedTuple):
    """The samples whose independence is in question."""

    ids: Ids
    y: np.ndarray
    get_values: Callable[[Ids], np.ndarray]  # from feature ids to untransformed rows; NaN if one is absent
    subject_ids: Ids | None = None
    markers: np.ndarray | None = None  # transformed, with a row for each of the model's markers
    scores: np.ndarray | None = None  # the model's predicted risks


class IndependenceResult(NamedTuple):
    """The result of an independence check."""

    is_independent: bool | None  # None if it could not be established
    rung: str | None  # None if the cohort is independent
    diagnostic: Diagnostic  # to be issued unless `is_independent` is True
    repeats: np.ndarray  # for each new sample, the earlier sample that it repeats, or ""


def _count_repeats(repeats: np.ndarray) -> int:
    return int(np.count_nonzero(repeats != ""))


def _build_dependent_result(
    cohort: ValidationSamples, rung: str, finding: str, repeats: np.ndarray
) -> IndependenceResult:
    repeated_ids = np.asarray(cohort.ids, object)[repeats != ""]
    diagnostic = Diagnostic(
        "samples_not_independent",
        finding,
        _REMEDY_BY_RUNG[rung],
        severity="critical",
        values={"repeat_count": len(repeated_ids)},
        sample_ids=repeated_ids,
    )
    return IndependenceResult(False, rung, diagnostic, repeats)


def _build_independent_result(finding: str, repeats: np.ndarray) -> IndependenceResult:
    diagnostic = Diagnostic("samples_independent", finding, severity="note")
    return IndependenceResult(True, None, diagnostic, repeats)


def _build_unverified_result(
    finding: str, repeats: np.ndarray, *, remedy: str, details: str = ""
) -> IndependenceResult:
    diagnostic = Diagnostic("independence_unverified", finding, remedy, confidential_details=details)
    return IndependenceResult(None, UNVERIFIED, diagnostic, repeats)


def _build_no_match_result(
    overlap: Overlap | None, has_values: bool, repeats: np.ndarray
) -> IndependenceResult:
    """Return the result when no repeat was found. Only a sensitive check then shows independence."""
    remedy = ""
    if overlap is None or not has_values:
        finding = (
            "The cohort's independence could not be verified, because the values of the discovery samples "
            "are not available. No other check found a repeated sample."
        )
        remedy = "Pass the whole discovery or its export directory, instead of the model alone."
    elif not overlap.is_sensitive:
        finding = (
            "The cohort's independence could not be verified, because it shares too few detected values "
            f"with the discovery cohort ({pluralize(overlap.feature_count, 'shared feature')}) to recognise "
            "a subject who was measured again."
        )
        remedy = (
            "Give more of the discovery's features if they were measured, or confirm from your records "
            "that the subjects are new."
        )
    else:
        finding = (
            f"No sample repeats the values of a discovery sample, over {overlap.feature_count} features."
        )

    details = ""
    if overlap is not None and overlap.ambiguous_ids:
        finding = (
            "The cohort may not be independent, because it shares "
            f"{pluralize(len(overlap.ambiguous_ids), 'id')} "
            f"of samples or subjects with the discovery cohort. {finding}"
        )
        remedy = (
            f"Leave out the samples with shared ids if they are from the same subjects. {remedy}".rstrip()
        )
        details = f"The ids are {format_names(overlap.ambiguous_ids, 3)}."
    if remedy:
        return _build_unverified_result(finding, repeats, remedy=remedy, details=details)
    return _build_independent_result(finding, repeats)


def _list_training_ids(training: TrainingFingerprint) -> list[str]:
    """Return the training samples' ids, or serial numbers if only their outcomes are known."""
    if training.samples is not None:
        return [str(sample_id) for sample_id in training.samples]
    if training.fingerprint is not None:
        return [str(sample_id) for sample_id in training.fingerprint.columns]
    if training.outcome is not None:
        return [f"#{index + 1}" for index in range(len(training.outcome))]
    return []


def _find_training_overlap(
    training: TrainingFingerprint, training_ids: list[str], cohort: ValidationSamples
) -> Overlap:
    """Match the cohort's samples to training samples by their ids, values, labels and scores."""
    fingerprint = training.fingerprint
    if fingerprint is None:
        fingerprint = pd.DataFrame(columns=training_ids)
    values = cohort.get_values(fingerprint.index) if len(fingerprint) else np.empty((0, len(cohort.ids)))
    training_set = SampleSet(
        training_ids, fingerprint.to_numpy(float), training.outcome, training.subjects, training.probability
    )
    new_set = SampleSet(cohort.ids, np.asarray(values, float), cohort.y, cohort.subject_ids, cohort.scores)
    return find_overlap(training_set, new_set)


def _compare_statistics(training: TrainingFingerprint, cohort: ValidationSamples) -> str:
    """Return a finding if the markers' summary statistics show that training samples recur, or else ""."""
    if training.statistics is None or cohort.markers is None:
        return ""
    if matches_moments(training.statistics, cohort.markers, cohort.y):
        return (
            "The cohort seems to repeat discovery samples, so the estimates are optimistic. Its markers "
            "reproduce the training means and SDs more closely than new patients could."
        )
    if matches_extremes(training.statistics, cohort.markers):
        return (
            "The cohort repeats discovery samples, so the estimates are optimistic. Some marker values "
            "equal the training minimum or maximum exactly."
        )
    return ""


def check_against_discovery(training: TrainingFingerprint, cohort: ValidationSamples) -> IndependenceResult:
    """Compare a cohort with the discovery's samples: one by one if possible, else by summary statistics."""
    training_ids = _list_training_ids(training)
    overlap = _find_training_overlap(training, training_ids, cohort) if training_ids else None
    if overlap is not None and overlap.evidence:
        repeats = np.array([*training_ids, ""], object)[overlap.matches]  # An index of -1 selects "".
        finding = (
            f"The cohort is not independent, so the estimates are optimistic. {_count_repeats(repeats)} of "
            f"{len(repeats)} samples repeat discovery samples, as shown by "
            f"{', and by '.join(overlap.evidence)}."
        )
        rung = TECHNICAL if overlap.is_remeasured else NOT_INDEPENDENT
        return _build_dependent_result(cohort, rung, finding, repeats)

    no_repeats = np.full(len(cohort.ids), "", object)
    if overlap is None or not overlap.is_sensitive:
        finding = _compare_statistics(training, cohort)
        if finding:
            return _build_dependent_result(cohort, NOT_INDEPENDENT, finding, no_repeats)
    return _build_no_match_result(overlap, training.fingerprint is not None, no_repeats)


def _label_hashed_samples(hash_sets: list[SampleHashes], cohort: ValidationSamples, label: str) -> np.ndarray:
    """Return `label` for each sample that matches a hash, and "" for the others."""
    masks = [hashes.find_matches(cohort.get_values(hashes.features)) for hashes in hash_sets]
    return np.where(np.any(masks, axis=0), label, "").astype(object)


def _matches_feature_moments(
    features: list[str], means: np.ndarray, sds: np.ndarray, cohort: ValidationSamples
) -> bool:
    """Return whether the cohort reproduces earlier samples' `means` and `sds` too closely to be new."""
    values = cohort.get_values(features)
    is_usable = (sds > 0) & ~np.isnan(values).all(axis=1)
    means = means[is_usable]
    # Only the first two fields are compared. The means are placeholders for the others.
    statistics = TrainingStatistics(means, sds[is_usable], means, means, means)
    return matches_moments(statistics, values[is_usable], cohort.y)


def _check_against_change(change: Change, cohort: ValidationSamples) -> IndependenceResult:
    """Compare a cohort with the samples of a transfer or recalibration, by their hashes and any values."""
    repeats = _label_hashed_samples(change.marks, cohort, f"a sample of the {change.kind}")
    is_verified = False
    if change.samples is not None:
        values = change.samples.values
        fingerprint = TrainingFingerprint(
            values.columns, change.samples.outcome, change.samples.subjects, values
        )
        value_result = check_against_discovery(fingerprint, cohort._replace(markers=None, scores=None))
        repeats = np.where(value_result.repeats != "", value_result.repeats, repeats)
        is_verified = bool(value_result.is_independent)

    repeat_count = _count_repeats(repeats)
    hashes = change.marks[0]
    if repeat_count or _matches_feature_moments(
        hashes.features, np.array(hashes.means), np.array(hashes.sds), cohort
    ):
        opening = (
            f"{repeat_count} of {len(repeats)}" if repeat_count else "Their means and SDs show that these"
        )
        finding = f"{opening} samples were used for the model's {change.kind}, so they cannot validate it."
        return _build_dependent_result(cohort, REUSED, finding, repeats)
    if is_verified:
        return _build_independent_result(
            f"No sample repeats one that was used for the {change.kind}.", repeats
        )
    finding = (
        f"No sample has the values of one that was used for the {change.kind}, but a subject who was "
        "measured again cannot be ruled out."
    )
    remedy = f"Confirm from your records that no subject was also used for the {change.kind}."
    return _build_unverified_result(finding, repeats, remedy=remedy)


def _check_against_mapped_study(
    study: str, reference: ShiftReference, cohort: ValidationSamples
) -> IndependenceResult:
    """Compare a cohort with the samples of a study that trained nothing, but that the model maps."""
    no_repeats = np.full(len(cohort.ids), "", object)
    purpose = f"were used, with their outcomes, to map study {study!r} to the model's scale"
    if _matches_feature_moments(reference.features, reference.centres, reference.sds, cohort):
        finding = f"Their means and SDs show that these samples {purpose}, so they cannot validate the model."
        return _build_dependent_result(cohort, NOT_INDEPENDENT, finding, no_repeats)
    finding = f"Earlier samples {purpose}. The model does not record them, so repeats cannot be ruled out."
    remedy = "Confirm from your records that these samples were not in the discovery's data."
    return _build_unverified_result(finding, no_repeats, remedy=remedy)


def _combine_results(first: IndependenceResult, second: IndependenceResult) -> IndependenceResult:
    """Return the less favourable of two results, with the findings that bear on it."""
    if first.is_independent is False and second.is_independent is not False:
        return first
    if second.is_independent is False and first.is_independent is not False:
        return second
    worse, other = (first, second) if second.is_independent else (second, first)
    remedies = dict.fromkeys(filter(None, [first.diagnostic.remedy, second.diagnostic.remedy]))
    diagnostic = worse.diagnostic.replace_fields(
        finding=join_messages(" ", [worse.diagnostic.finding, other.diagnostic.finding]),
        remedy=join_messages(" ", remedies),
        sample_ids=dict.fromkeys(first.diagnostic.sample_ids + second.diagnostic.sample_ids),
        confidential_details=first.diagnostic.confidential_details,
    )
    repeats = np.where(second.repeats != "", second.repeats, first.repeats)
    return worse._replace(diagnostic=diagnostic, repeats=repeats)


def check_independence(
    training: TrainingFingerprint,
    history: list[Change],
    cohort: ValidationSamples,
    mapped_studies: Mapping[str, ShiftReference] | None = None,
) -> IndependenceResult:
    """Compare a cohort with the discovery's samples, and with those of each change in a model's `history`.

    `mapped_studies` has the statistics of those of the cohort's studies that the model maps, although
    their samples are not in `training`.
    """
    result = check_against_discovery(training, cohort)
    for study, reference in (mapped_studies or {}).items():
        result = _combine_results(result, _check_against_mapped_study(study, reference, cohort))
    for change in history:
        if change.origin_marks and result.is_independent is not False:
            repeats = _label_hashed_samples(change.origin_marks, cohort, "a discovery sample")
            repeat_count = _count_repeats(repeats)
            if repeat_count:
                finding = (
                    f"The cohort is not independent, so the estimates are optimistic. {repeat_count} of "
                    f"{len(repeats)} samples have the values of discovery samples."
                )
                result = _build_dependent_result(cohort, NOT_INDEPENDENT, finding, repeats)
        if change.marks:
            result = _combine_results(result, _check_against_change(change, cohort))
    return result
