"""The severity of a diagnostic whose importance depends on how much of the data it affects."""

from .errors import Severity

MAX_ROUTINE_PROPORTION = 0.1


def grade_by_proportion(affected_count: float, total_count: float) -> Severity:
    """Return "warning" if `affected_count` exceeds `MAX_ROUTINE_PROPORTION` of `total_count`, else "note"."""
    return "warning" if affected_count > MAX_ROUTINE_PROPORTION * total_count else "note"
