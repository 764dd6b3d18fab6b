"""The text of the diagnostics about markers that are in effect one measurement."""

from .._utils.formatting import format_names
from ..messages import Argument, Message

MAX_LISTED_PAIRS = 3
DUPLICATE_MARKER_REMEDY = Message(
    "Leave out one marker of each duplicate pair, for example with ", Argument("exclude"), "."
)


def describe_duplicate_markers(pairs: list[str]) -> str:
    """Return the finding for a panel that has `pairs`. A discovery and its model share this text."""
    return (
        f"The panel is redundant, because it has duplicate markers: {format_names(pairs, MAX_LISTED_PAIRS)}."
    )
