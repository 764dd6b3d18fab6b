"""The refusal of several assays or studies by functions that read one measurement scale."""

from typing import Any

from .._utils.formatting import format_names
from ..errors import InputError
from ..messages import FunctionName, Message
from .assay_names import get_named_assays
from .provenance import is_combined_studies
from .source import get_obs

STUDY_COLUMN = "study"  # in the `obs` of an AnnData from `combine_studies`


def require_one_assay(data: Any, function_name: str) -> None:
    """Raise `InputError` if `data` holds assays by name."""
    assays = get_named_assays(data)
    if assays is not None:
        raise InputError(
            Message(
                FunctionName(function_name),
                f" takes one matrix, but it was given the assays {format_names(assays)}.",
            ),
            "Call it with each assay's matrix in turn.",
        )


def list_combined_studies(data: Any) -> list[str]:
    """Return the studies that have samples in a result of `combine_studies`; empty for any other matrix."""
    if not is_combined_studies(data) or STUDY_COLUMN not in data.obs:
        return []
    return sorted(set(get_obs(data)[STUDY_COLUMN].astype(str)))


def require_one_scale(data: Any, function_name: str) -> None:
    """Raise `InputError` if `data` holds several assays, or several studies that are not harmonised."""
    require_one_assay(data, function_name)
    studies = list_combined_studies(data)
    if len(studies) > 1:
        raise InputError(
            Message(
                FunctionName(function_name),
                " compares values on one scale, but each of these studies has its own: "
                f"{format_names(studies)}.",
            ),
            "Call it with the samples of each study in turn.",
        )
