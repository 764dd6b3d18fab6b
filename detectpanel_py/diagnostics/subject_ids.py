"""Detection of subjects from sample ids, such as P1_rep0 and TCGA barcodes."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from .groupings import count_groups
from .sample_profiles import Neighbours
from .subject_columns import (
    MAX_GROUP_SIZE,
    MIN_GROUP_COUNT,
    SUBJECT_NOUN,
    WELL,
    has_many_small_groups,
    has_non_subject_word,
    has_similar_profiles,
)

# Each pattern is applied to lower-case ids whose separators are "_". R writes "." for "-".
_REGISTRY_BARCODE = re.compile(
    r"(?<![a-z])(tcga_[a-z\d]{2}_[a-z\d]{4}|target_\d\d_[a-z\d]{6}|gtex_[a-z\d]{4,5}|c3[ln]_\d{5})"
    r"(?![a-z\d])"
)
_NUMBERED_SUBJECT = re.compile(rf"^(?:.*_)?{SUBJECT_NOUN}_?\d+(?!\d)")
_ILLUMINA_SUFFIX = r"(?:_s\d+(?:_l00\d)?(?:_r[12])?(?:_001)?$)?"
_REPLICATE_TOKEN = re.compile(
    r"(?<![a-z])(?:(?:tech(?:nical)?_?)?rep(?:l|licate|eat)?|tech|dup(?:licate)?|rerun|aliquot|inj(?:ection)?)"
    rf"(?:_?\d+|_?[a-f])?(?![a-z\d]){_ILLUMINA_SUFFIX}"
)
_OCCASION_TOKEN = re.compile(
    r"_(?:(?:visit|timepoint|time|tp|day|week|wk|month|run|lane)_?\d+|[rtvw]\d{1,2}|l00\d"
    r"|pre|post|before|after|baseline|followup|tumou?r|normal|adjacent|left|right|[tn]$)(?![a-z\d])"
)
_LAST_TOKEN = re.compile(r"_[a-z\d]+$|(?<=\d)[a-z]$")
_SEPARATORS = re.compile(r"[^\w\n]+")
_MAX_UNLABELLED_GROUP_SIZE = 6
_MAX_SCANNED_IDS = 200


def _encode_stems(stems: list[str]) -> np.ndarray:
    return pd.factorize(np.array([stem.strip("_") for stem in stems], object))[0]


def _group_by_match(pattern: re.Pattern[str], ids: list[str]) -> np.ndarray:
    """Return codes that are equal where `pattern` matches the same text."""
    stems = []
    for sample_id in ids:
        match = pattern.search(sample_id)
        stems.append(match[0] if match else sample_id)
    return _encode_stems(stems)


def _group_by_remainder(pattern: re.Pattern[str], ids: list[str]) -> np.ndarray:
    """Return codes that are equal where ids differ only in the text that `pattern` matches."""
    return _encode_stems([pattern.sub("", sample_id) for sample_id in ids])


def _could_be_subjects(codes: np.ndarray, y: np.ndarray) -> bool:
    """Return False if the stems look like conditions, as in Control_rep1, Control_rep2, Treated_rep1."""
    if count_groups(codes) < MIN_GROUP_COUNT or np.bincount(codes).max() > MAX_GROUP_SIZE:
        return False
    return all(len(np.unique(codes[y == code])) > 1 for code in np.unique(y))


def _are_batch_positions(sample_ids: pd.Index) -> bool:
    """Return whether the ids begin with a word such as "plate", or end in wells."""
    token_lists = [re.split(r"[\W_]+", sample_id) for sample_id in sample_ids[:_MAX_SCANNED_IDS]]
    if all(has_non_subject_word(tokens[0]) for tokens in token_lists):
        return True
    last_tokens = [tokens[-1].upper() for tokens in token_lists]
    are_days = all(token.startswith("D") for token in last_tokens)  # such as D0 and D7
    return all(map(WELL.fullmatch, last_tokens)) and not are_days


def _join_ids(sample_ids: pd.Index) -> str:
    """Return the ids as the patterns expect them, one on each line."""
    return _SEPARATORS.sub("_", "\n".join(sample_ids.str.replace("\n", " ")).lower())


def extract_participant_barcodes(sample_ids: pd.Index) -> np.ndarray:
    """Return the participant part of each id that is a registry's barcode, and "" for any other id."""
    matches = map(_REGISTRY_BARCODE.search, _join_ids(sample_ids).split("\n"))
    return np.array([match[0] if match else "" for match in matches], object)


def infer_id_groupings(
    sample_ids: pd.Index, y: np.ndarray, neighbours: Neighbours | None
) -> Iterator[tuple[np.ndarray, str]]:
    """Yield the codes of each grouping that the sample ids show, with a description of the evidence."""
    if sample_ids.inferred_type != "string":
        return
    # One search of the joined ids is faster than a search of each id.
    joined_ids = _join_ids(sample_ids)
    ids = joined_ids.split("\n")
    if _REGISTRY_BARCODE.search(joined_ids):
        yield _group_by_match(_REGISTRY_BARCODE, ids), "share the participant part of their barcodes"
        return
    if _REPLICATE_TOKEN.search(joined_ids):
        codes = _group_by_remainder(_REPLICATE_TOKEN, ids)
        if _could_be_subjects(codes, y):
            yield codes, "have ids that differ only in a replicate label"
    if not _LAST_TOKEN.search(ids[-1]) and "_" not in joined_ids:
        return
    if re.search(SUBJECT_NOUN, joined_ids):
        codes = _group_by_match(_NUMBERED_SUBJECT, ids)
        if _could_be_subjects(codes, y):
            yield codes, "have ids that name the same subject"
    if _are_batch_positions(sample_ids):
        return
    codes = _group_by_remainder(_OCCASION_TOKEN, ids)
    if _could_be_subjects(codes, y):
        yield codes, "have ids that differ only in a visit, tissue or run label"
    # A bare suffix, as in S1_0, may number the subjects of a site, so the values must confirm the groups.
    codes = _group_by_remainder(_LAST_TOKEN, ids)
    is_plausible = has_many_small_groups(codes, _MAX_UNLABELLED_GROUP_SIZE)
    if is_plausible and neighbours is not None and has_similar_profiles(codes, y, neighbours):
        yield codes, "have similar profiles, and ids that differ only in a suffix"
