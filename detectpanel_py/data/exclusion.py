"""Features that the user excludes before anything is computed."""

import re

import numpy as np
import pandas as pd

from .._utils.formatting import format_unknown_names
from ..errors import Diagnostic, InputError, warn
from ..messages import Argument, Message

_POSIX_CLASS = re.compile(r"\[:\w+:\]")


def apply_exclusions(
    features: pd.Index, names: tuple[str, ...], regex: str | None, ignore_case: bool = True
) -> tuple[np.ndarray, pd.DataFrame]:
    """Return the indices of the remaining features, and a table of the excluded ones.

    Args:
        features: The feature ids.
        names: Ids to exclude. An unknown one causes a warning.
        regex: A pattern that excludes every id that contains a match.
        ignore_case: Whether `regex` ignores letter case.

    Returns:
        The indices, and a table with the columns `feature` and `reason`: "exact", "regex" or
        "exact_and_regex".
    """
    is_named = _flag_named_features(features, names)
    is_matched = _flag_matching_features(features, regex, ignore_case)
    is_excluded = is_named | is_matched
    reasons = np.full(len(features), "exact", dtype=object)
    reasons[is_matched] = "regex"
    reasons[is_named & is_matched] = "exact_and_regex"
    excluded = pd.DataFrame({"feature": features[is_excluded], "reason": reasons[is_excluded]})
    return np.flatnonzero(~is_excluded), excluded


def _flag_named_features(features: pd.Index, names: tuple[str, ...]) -> np.ndarray:
    mask = np.zeros(len(features), bool)
    if not names:
        return mask
    indices = features.get_indexer(list(names))
    mask[indices[indices >= 0]] = True
    unknown_names = [name for name, index in zip(names, indices, strict=True) if index < 0]
    if unknown_names:
        suggestions = format_unknown_names(unknown_names, features)
        warn(
            Diagnostic(
                "excluded_feature_not_found",
                f"These features were not excluded, because the data do not have them: {suggestions}.",
                "Check the spelling.",
            )
        )
    return mask


def _flag_matching_features(features: pd.Index, regex: str | None, ignore_case: bool) -> np.ndarray:
    if regex is not None and not isinstance(regex, str):
        raise InputError(
            Message(Argument("exclude_regex"), " must be a single string."), "Join alternatives with |."
        )
    if not regex:
        return np.zeros(len(features), bool)
    if _POSIX_CLASS.search(regex):  # Python would read R's POSIX classes as character sets.
        raise InputError(
            f"The pattern {regex!r} has a POSIX class.", "Write [0-9] for [[:digit:]], and so on."
        )
    try:
        pattern = re.compile(regex, re.IGNORECASE if ignore_case else 0)
    except re.error as error:
        raise InputError(f"The pattern {regex!r} is not a regular expression: {error}.") from None
    return np.array([pattern.search(feature) is not None for feature in features], bool)
