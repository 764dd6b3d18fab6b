"""Calls to the installed original, R's detectPanel."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .embedded import Sexp, call_r
from .from_r import from_r
from .signals import route_sigint_to_r
from .to_r import to_r
from .vectors import to_character_vector

# These stay lists even if they hold a single name.
_NAME_LIST_FIELDS = ("final_panel", "best_panel", "features")


def require_original() -> None:
    """Raise `InputError` unless R's detectPanel is installed."""
    if not call_r("is_original_installed")[0]:
        raise InputError("R's detectPanel is not installed.", 'In R, run: install.packages("detectPanel")')


def call_original(arguments: dict[str, Any], code_point_order: bool) -> Sexp:
    """Run the original's `discover_panel`, and return an R list of its `result` and the `seconds` it took.

    With `code_point_order`, R sorts names as Python does, whatever its locale.
    """
    r_arguments = to_r(arguments)
    with route_sigint_to_r():
        reply = call_r("run_original", r_arguments, code_point_order)
    if not reply:
        raise KeyboardInterrupt
    return reply


def run_original(arguments: dict[str, Any], code_point_order: bool = False) -> tuple[dict[str, Any], float]:
    """Return the original's result as nested dicts, or {"error": message}, and its run time in seconds."""
    reply = _unwrap_vectors(from_r(call_original(arguments, code_point_order)))
    return reply["result"], reply["seconds"]


def sorts_by_code_point(names: Sequence[str]) -> bool:
    """Return whether R's locale sorts these names as Python does."""
    return bool(call_r("sorts_by_code_point", to_character_vector(names))[0])


def _unwrap_vectors(value: Any, name: str = "") -> Any:
    """Return a converted R list with scalars for vectors of length 1, and without row names."""
    if isinstance(value, dict):
        return {key: _unwrap_vectors(item, key) for key, item in value.items()}
    if isinstance(value, pd.DataFrame):
        return value.reset_index(drop=True)
    if not isinstance(value, np.ndarray):
        return value
    if name in _NAME_LIST_FIELDS:
        return value.tolist()
    return value.item() if value.size == 1 else value.copy()
