"""Which sample-sheet values may appear in a shareable file."""

import re

MIN_SUBJECT_COUNT = 5
MAX_AGE = 89  # Older ages are rare enough to identify a patient.

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_YEAR = r"(19|20)\d\d"
_MONTH_NUMBER = r"(0[1-9]|1[0-2])"
_DATE_PATTERNS = (
    r"\d{1,4}(?P<separator>[-/._])\d\d?(?P=separator)\d\d",
    rf"{_YEAR}[-/.]\d\d?[-/.]\d",
    rf"(?<!\d){_YEAR}{_MONTH_NUMBER}[0-3]\d(?!\d)",
    rf"(?<!\d){_YEAR}[-/]{_MONTH_NUMBER}(?!\d)",
    rf"\d\d?[-/. ]?{_MONTH}[-/. ]?\d\d",
    rf"\b{_MONTH}[-/. ]\d\d?,?[-/. ]\d\d",
)
_DATE = re.compile("|".join(_DATE_PATTERNS), re.IGNORECASE)


def contains_date(text: str) -> bool:
    """Return whether `text` holds a calendar date that is more precise than a year."""
    return _DATE.search(text) is not None


def is_shareable_value(value: object, subject_count: float) -> bool:
    """Return whether a sample-sheet value that `subject_count` subjects share may be shown."""
    return subject_count >= MIN_SUBJECT_COUNT and not contains_date(str(value))
