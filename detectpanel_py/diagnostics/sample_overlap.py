"""Detection of the samples in a new cohort that repeat samples or subjects of a reference, under any ids."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._utils.formatting import join_words
from .replicates import find_repeats
from .sample_pairing import (
    MIN_PAIR_COUNT,
    correlate_pairs,
    extract_id_numbers,
    find_cross_matches,
    is_id_overlap_improbable,
    is_label_agreement_improbable,
    pair_by_id,
)
from .sample_profiles import MIN_FEATURE_COUNT
from .tied_values import estimate_match_probabilities, find_informative_values, select_improbable_matches

_MIN_INFORMATIVE_COUNT = 8  # Over fewer informative values, different samples are close by chance.
_MIN_REMEASURED_FRACTION = 0.85
_MIN_CROSS_MATCHED_FRACTION = 0.6
_MIN_COPY_CORRELATION = 0.9995
# The fractions of pairs with different labels up to which labels agree, and from which they refute a pairing.
_MAX_AGREEING_MISMATCH_RATE = 0.1
_MIN_REFUTING_MISMATCH_RATE = 0.2
# The values confirm a pairing above these limits.
_MIN_CONFIRMING_CORRELATION = 0.15
_MIN_CONFIRMING_Z_SCORE = 4.5
_MIN_SUPPORTED_Z_SCORE = 3.3  # if the ids and the labels agree too
# The values refute a pairing below these limits.
_MAX_REFUTING_CORRELATION = 0.3
_MAX_REFUTING_Z_SCORE = 3
_PADDED_NUMBER_LENGTH = 30


class SampleSet(NamedTuple):
    """The samples of one cohort.

    Attributes:
        ids: The sample ids.
        values: Untransformed values, as features x samples. A feature that was not measured is NaN.
        y: The class codes, if known.
        subject_ids: The subject ids, if known. An unknown one is empty.
        scores: A model's scores, if known.
    """

    ids: Collection[object]
    values: np.ndarray
    y: ArrayLike | None = None
    subject_ids: Collection[object] | None = None
    scores: ArrayLike | None = None


class Overlap(NamedTuple):
    """The samples that two cohorts share.

    Attributes:
        matches: For each new sample, the index of the reference sample that it repeats, or -1.
        evidence: Phrases for what shows the matches.
        is_remeasured: Whether nearly all new samples are new measurements of reference subjects.
        ambiguous_ids: The ids in both cohorts for which nothing shows whether they are the same subjects.
        feature_count: The number of features that both cohorts measure.
        is_sensitive: Whether those features would reveal a single subject who was measured again.
    """

    matches: np.ndarray
    evidence: list[str]
    is_remeasured: bool
    ambiguous_ids: list[str]
    feature_count: int
    is_sensitive: bool


class _Samples(NamedTuple):
    """A `SampleSet` of the shared features, as arrays. An unknown class is -1, and an unknown score NaN."""

    ids: np.ndarray
    values: np.ndarray
    y: np.ndarray
    subject_ids: np.ndarray
    scores: np.ndarray

    @property
    def has_labels(self) -> bool:
        return bool(self.y.min() >= 0)


class _Pairing(NamedTuple):
    """A hypothesis on which reference sample each new sample repeats.

    Attributes:
        name: What pairs the samples, in words.
        partners: For each new sample, a reference index or -1.
        id_arrays: The reference ids and the new ids, if equal ids pair the samples.
    """

    name: str
    partners: np.ndarray
    id_arrays: tuple[np.ndarray, np.ndarray] | None = None


def find_overlap(reference: SampleSet, new: SampleSet, *, keep_rare: bool = False) -> Overlap:
    """Match new samples to reference samples by their values, their ids and their order.

    With `keep_rare`, the values may also match so few samples that they could not affect an estimate.
    """
    is_shared = ~np.isnan(reference.values).all(axis=1) & ~np.isnan(new.values).all(axis=1)
    reference_samples = _build_samples(reference, is_shared)
    new_samples = _build_samples(new, is_shared)

    matches = match_by_values(reference_samples.values, new_samples.values, keep_rare=keep_rare)
    evidence = ["their values"] if (matches >= 0).any() else []
    paired_evidence, ambiguous_ids = _add_paired_matches(reference_samples, new_samples, matches)
    evidence += paired_evidence
    has_cross_matches, is_nearly_all = _add_cross_matches(reference_samples, new_samples, matches)
    if has_cross_matches:
        evidence.append("values that lie closer than chance allows, though single matches may be wrong")

    is_repeat = matches >= 0
    is_remeasured = False
    if is_nearly_all or is_repeat.mean() >= _MIN_REMEASURED_FRACTION:
        matched_values = reference_samples.values[:, matches[is_repeat]]
        is_remeasured = not _are_same_measurements(matched_values, new_samples.values[:, is_repeat])
    feature_count = int(is_shared.sum())
    informative_count = np.median(find_informative_values(new_samples.values).sum(axis=0))
    is_sensitive = feature_count >= MIN_FEATURE_COUNT and informative_count >= _MIN_INFORMATIVE_COUNT
    return Overlap(matches, evidence, is_remeasured, ambiguous_ids, feature_count, bool(is_sensitive))


def _build_samples(samples: SampleSet, feature_mask: np.ndarray) -> _Samples:
    sample_count = len(samples.ids)
    subject_ids = [""] * sample_count if samples.subject_ids is None else samples.subject_ids
    return _Samples(
        ids=np.array([str(sample_id) for sample_id in samples.ids], object),
        values=samples.values[feature_mask],
        y=np.full(sample_count, -1 if samples.y is None else samples.y, int),
        subject_ids=np.array([str(subject_id) for subject_id in subject_ids], object),
        scores=np.full(sample_count, np.nan if samples.scores is None else samples.scores, float),
    )


def match_by_values(reference: np.ndarray, new: np.ndarray, *, keep_rare: bool = False) -> np.ndarray:
    """Return for each new sample the reference sample that it copies or measures again, or -1.

    Both arguments are features x samples. The new values may be on another scale.
    """
    if len(reference) == 0:
        return np.full(new.shape[1], -1)
    matches = find_repeats(reference, new, keep_rare=keep_rare)
    if (matches >= 0).any():
        is_informative = find_informative_values(reference)[:, matches] & find_informative_values(new)
        matches[is_informative.sum(axis=0) < _MIN_INFORMATIVE_COUNT] = -1
    return np.where(matches >= 0, matches, _find_copies(reference, new))


def _find_copies(reference: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Return for each new sample a reference sample with equal values that ties do not explain, or -1."""
    with np.errstate(over="ignore"):
        # Equal values must have equal bytes, so NaN becomes infinity and adding zero turns -0.0 into 0.0.
        rounded = np.nan_to_num(np.hstack([reference, new]).astype(np.float32), nan=np.inf) + np.float32(0)
    codes, _ = pd.factorize(np.array([sample.tobytes() for sample in rounded.T], object))
    reference_count = reference.shape[1]
    reference_codes, first_indices = np.unique(codes[:reference_count], return_index=True)
    new_codes = codes[reference_count:]
    partner_by_code = np.full(len(codes), -1)
    is_match = np.isin(reference_codes, new_codes)
    if is_match.any():
        chance_probabilities = len(new_codes) * estimate_match_probabilities(reference)[first_indices]
        is_copied = select_improbable_matches(is_match, chance_probabilities)
        partner_by_code[reference_codes[is_copied]] = first_indices[is_copied]
    return partner_by_code[new_codes]


def _iterate_pairings(reference: _Samples, new: _Samples) -> Iterator[_Pairing]:
    for name, reference_ids, new_ids in (
        ("sample ids", reference.ids, new.ids),
        ("subject ids", reference.subject_ids, new.subject_ids),
        ("ids", reference.ids, new.subject_ids),
        ("ids", reference.subject_ids, new.ids),
    ):
        yield _Pairing(name, pair_by_id(reference_ids, new_ids), (reference_ids, new_ids))
    yield _Pairing("ids' numbers", pair_by_id(extract_id_numbers(reference.ids), extract_id_numbers(new.ids)))
    if len(reference.ids) == len(new.ids):
        yield _Pairing("order", np.arange(len(new.ids)))


def _add_paired_matches(
    reference: _Samples, new: _Samples, matches: np.ndarray
) -> tuple[list[str], list[str]]:
    """Add to `matches` the samples that ids or order pair. Return the evidence and the ambiguous ids."""
    evidence = []
    ambiguous_ids = []
    tested_pairs = set()
    for pairing in _iterate_pairings(reference, new):
        candidates = np.flatnonzero((pairing.partners >= 0) & (matches < 0))
        reference_indices, first_indices = np.unique(pairing.partners[candidates], return_index=True)
        new_indices = candidates[first_indices]  # one sample for each subject
        key = (reference_indices.tobytes(), new_indices.tobytes())
        if len(new_indices) == 0 or key in tested_pairs:
            continue
        tested_pairs.add(key)
        confirmations = _confirm_pairing(reference, new, pairing, new_indices)
        if confirmations is None and pairing.id_arrays is not None:
            reference_ids, _ = pairing.id_arrays
            ambiguous_ids += reference_ids[reference_indices].tolist()
        elif confirmations:
            if confirmations == ["values"] and reference.has_labels:  # Only some are the same subjects.
                candidates = candidates[reference.y[pairing.partners[candidates]] == new.y[candidates]]
            matches[candidates] = pairing.partners[candidates]
            evidence.append(f"their {join_words([pairing.name, *confirmations])}")
    return evidence, list(dict.fromkeys(ambiguous_ids))


def _confirm_pairing(
    reference: _Samples, new: _Samples, pairing: _Pairing, new_indices: np.ndarray
) -> list[str] | None:
    """Return what confirms the pairing of `new_indices`: empty if it is refuted, and None if undecided."""
    reference_indices = pairing.partners[new_indices]
    pair_count = len(new_indices)
    mismatch_count = 0
    if reference.has_labels:
        mismatch_count = int((reference.y[reference_indices] != new.y[new_indices]).sum())
    labels_agree = reference.has_labels and mismatch_count <= _MAX_AGREEING_MISMATCH_RATE * pair_count
    shares_ids = pairing.id_arrays is not None

    correlation, z_score = _correlate_paired_values(reference, new, reference_indices, new_indices)
    min_z_score = _MIN_SUPPORTED_Z_SCORE if shares_ids and labels_agree else _MIN_CONFIRMING_Z_SCORE
    if correlation > _MIN_CONFIRMING_CORRELATION and z_score > min_z_score:
        return ["labels", "values"] if labels_agree else ["values"]
    if pairing.id_arrays is not None and is_id_overlap_improbable(*pairing.id_arrays, pair_count):
        return ["labels"] if labels_agree or not reference.has_labels else None

    can_refute = len(reference.values) >= MIN_FEATURE_COUNT and pair_count >= MIN_PAIR_COUNT
    values_differ = can_refute and correlation < _MAX_REFUTING_CORRELATION and z_score < _MAX_REFUTING_Z_SCORE
    if labels_agree and _is_label_agreement_significant(reference, new, pairing, new_indices):
        if not values_differ:
            return ["labels"]
        return None if shares_ids else []
    labels_differ = mismatch_count >= max(2, _MIN_REFUTING_MISMATCH_RATE * pair_count)
    return [] if not shares_ids or values_differ or labels_differ else None


def _correlate_paired_values(
    reference: _Samples, new: _Samples, reference_indices: np.ndarray, new_indices: np.ndarray
) -> tuple[float, float]:
    """Return the pairs' within-class correlation and its z score. With few features, scores are included."""
    reference_values = reference.values
    new_values = new.values
    if len(reference_values) < MIN_FEATURE_COUNT:
        reference_values = np.vstack([reference_values, reference.scores])
        new_values = np.vstack([new_values, new.scores])
    class_pair_codes = (new.y.max() + 1) * reference.y[reference_indices] + new.y[new_indices]
    return correlate_pairs(
        reference_values[:, reference_indices], new_values[:, new_indices], class_pair_codes
    )


def _is_label_agreement_significant(
    reference: _Samples, new: _Samples, pairing: _Pairing, new_indices: np.ndarray
) -> bool:
    """Return whether the labels agree beyond what sorting by position or by id would explain."""
    reference_indices = pairing.partners[new_indices]
    reference_ids = reference.ids if pairing.id_arrays is None else pairing.id_arrays[0]
    id_numbers = extract_id_numbers(reference_ids)[reference_indices]
    padded_numbers = np.array([number.zfill(_PADDED_NUMBER_LENGTH) for number in id_numbers])
    sort_keys = (reference_indices, new_indices, padded_numbers, reference.ids[reference_indices])
    orders = [np.argsort(sort_key) for sort_key in sort_keys]
    return is_label_agreement_improbable(reference.y[reference_indices], new.y[new_indices], orders)


def _add_cross_matches(reference: _Samples, new: _Samples, matches: np.ndarray) -> tuple[bool, bool]:
    """Add to `matches` any excess of nearest neighbours across the cohorts.

    Return whether there is an excess, and whether it shows that nearly all new samples are repeats.
    """
    reference_indices = np.setdiff1d(np.arange(len(reference.y)), matches)
    new_indices = np.flatnonzero(matches < 0)
    y = np.append(reference.y[reference_indices], new.y[new_indices])
    if not reference.has_labels:
        y = np.zeros_like(y)
    partners, cross_proportion = find_cross_matches(
        reference.values[:, reference_indices], new.values[:, new_indices], y
    )
    is_matched = partners >= 0
    matches[new_indices[is_matched]] = reference_indices[partners[is_matched]]
    could_be_all = (
        len(new_indices) <= len(reference_indices) and (matches >= 0).mean() >= _MIN_CROSS_MATCHED_FRACTION
    )
    return cross_proportion > 0, bool(cross_proportion >= _MIN_REMEASURED_FRACTION and could_be_all)


def _are_same_measurements(reference: np.ndarray, new: np.ndarray) -> bool:
    """Return whether paired samples are the same measurements, at most rounded or rescaled."""
    reference_ranks = pd.DataFrame(reference.T).rank()
    new_ranks = pd.DataFrame(new.T).rank()
    is_varying = (reference_ranks.std() > 0) & (new_ranks.std() > 0)
    if not is_varying.any():
        return False
    return bool(reference_ranks.loc[:, is_varying].corrwith(new_ranks).median() > _MIN_COPY_CORRELATION)
