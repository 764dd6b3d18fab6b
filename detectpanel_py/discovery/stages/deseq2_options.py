"""The options of `run_deseq2`, which keep the names and defaults of R's DESeq2."""

import math
from typing import Any, NamedTuple

from ..._utils.formatting import format_names, format_unknown_names
from ...config.validators import validate_boolean, validate_choice, validate_number, validate_open_proportion
from ...errors import InputError
from ...messages import Argument, Message

_HYPOTHESES = ("greaterAbs", "lessAbs", "greater", "less")
_SIZE_FACTOR_METHODS = ("ratio", "poscounts")
_DEFAULTS: dict[str, Any] = {
    "alpha": 0.1,
    "lfcThreshold": 0.0,
    "altHypothesis": "greaterAbs",
    "sfType": "ratio",
    "cooksCutoff": True,
    "independentFiltering": True,
}


class Deseq2Options(NamedTuple):
    alpha: float
    log2_fold_change_threshold: float
    hypothesis: str
    size_factor_method: str
    uses_cooks_filter: bool
    uses_independent_filter: bool


def validate_deseq2_options(kwargs: dict[str, Any]) -> Deseq2Options:
    """Return the validated options, from keyword arguments under DESeq2's names."""
    unknown_names = [name for name in kwargs if name not in _DEFAULTS]
    if unknown_names:
        raise InputError(
            f"Unknown option {format_unknown_names(unknown_names, _DEFAULTS)}.",
            f"Use {format_names(_DEFAULTS)}.",
        )
    values = _DEFAULTS | kwargs
    options = Deseq2Options(
        alpha=validate_open_proportion("alpha", values["alpha"]),
        log2_fold_change_threshold=validate_number("lfcThreshold", values["lfcThreshold"], 0, math.inf),
        hypothesis=validate_choice("altHypothesis", values["altHypothesis"], _HYPOTHESES),
        size_factor_method=validate_choice("sfType", values["sfType"], _SIZE_FACTOR_METHODS),
        # R also takes a number here, as the cutoff. PyDESeq2 does not.
        uses_cooks_filter=validate_boolean("cooksCutoff", values["cooksCutoff"]),
        uses_independent_filter=validate_boolean("independentFiltering", values["independentFiltering"]),
    )
    if options.hypothesis == "lessAbs" and options.log2_fold_change_threshold == 0:
        raise InputError(
            Message(Argument("altHypothesis", "lessAbs"), " needs a positive ", Argument("lfcThreshold"), ".")
        )
    return options
