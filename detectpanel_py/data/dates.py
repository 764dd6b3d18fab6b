"""Parsing of dates in any common format, and the choice of the date for a temporal split.

A column is parsed in every format that it could have. It is accepted only if all complete interpretations
agree, so that days and months are never swapped silently.
"""

from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..errors import InputError
from ..messages import InterfaceText, Message

# For text whose separators have all been replaced by "-".
_FORMATS = (
    "%Y-%m-%d",
    "%Y-%m",
    "%m-%Y",
    "%b-%Y",
    "%B-%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d-%m-%y",
    "%m-%d-%y",
    "%y-%m-%d",
    "%d-%b-%Y",
    "%d-%B-%Y",
    "%b-%d-%Y",
    "%B-%d-%Y",
    "%d-%b-%y",
    "%d%b%Y",
)
_FORMATS_BY_DIGIT_COUNT = {
    6: ("%Y-%m", "%m-%Y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d"),
    8: ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y"),
}
_YEAR_RANGE = (1900, 2100)
_SERIAL_DAY_RANGE = (30_000, 60_000)  # a spreadsheet's serial numbers for the years 1982 to 2064
_SERIAL_DAY_ORIGIN = "1899-12-30"
_MIN_PARSED_FRACTION = 0.8
_REMEDY = Message(
    "Write the dates as YYYY-MM-DD",
    InterfaceText(
        python=", or convert them with pandas.to_datetime(..., format=...).",
        r=", or convert them with as.Date(..., format = ...).",
        cli=".",
    ),
)
_DISCOVERY_FRACTION = 2 / 3
_DISCOVERY_FRACTION_TOLERANCE = 0.15


def parse_dates(values: pd.Series, description: str) -> pd.Series:
    """Return `values` as dates without their time of day, or as plain numbers such as years or visits.

    Args:
        values: Dates, text or numbers.
        description: The subject of error messages, such as "The split date".

    Raises:
        InputError: If a value is empty, or the values do not have exactly one interpretation.
    """
    text = values.astype(str).str.strip()
    is_empty = values.isna() | (text == "")
    if is_empty.any():
        raise InputError(
            f"{description} is empty for {format_names(values.index[is_empty])}.",
            "Fill it in, or leave these samples out.",
        )
    date_text = text.str.replace(r"[T ]+\d{1,2}:\d{2}.*", "", regex=True)
    numbers = pd.to_numeric(date_text, errors="coerce")
    if not np.isfinite(numbers).all():
        interpretations = _interpret_text(date_text)
    elif numbers.min() < 0 or numbers.max() >= 1e8:
        interpretations = []  # They are days from an event, or seconds since an epoch.
    elif (numbers % 1 == 0).all():
        interpretations = _interpret_integers(numbers, date_text, description)
    else:
        interpretations = _interpret_decimals(numbers, date_text, description)
    return _select_interpretation(interpretations, text, description) if interpretations else numbers


def format_date(value: pd.Timestamp | float) -> str:
    """Return a value from `parse_dates` as an ISO date or a plain number."""
    return f"{value:%Y-%m-%d}" if isinstance(value, pd.Timestamp) else f"{value:.12g}"


def _parse_format(text: pd.Series, date_format: str) -> pd.Series:
    """Return the dates, with NaT where the text does not fit `date_format` or the year is implausible."""
    dates = pd.to_datetime(text, format=date_format, errors="coerce")
    return dates.where(dates.dt.year.between(*_YEAR_RANGE))


def _matches_format(text: str, date_format: str) -> bool:
    try:
        datetime.strptime(text, date_format)
    except ValueError:
        return False
    return True


def _parse_serial_days(numbers: pd.Series) -> pd.Series:
    return pd.to_datetime(numbers // 1, unit="D", origin=_SERIAL_DAY_ORIGIN)


def _interpret_text(text: pd.Series) -> list[pd.Series]:
    """Return the dates in each format that fits the first value, or in every format if none does."""
    text = text.str.replace(r"[-/., ]+", "-", regex=True)
    formats = [date_format for date_format in _FORMATS if _matches_format(text.iloc[0], date_format)]
    return [_parse_format(text, date_format) for date_format in formats or _FORMATS]


def _interpret_digits(numbers: pd.Series, digit_count: int) -> list[pd.Series]:
    """Return the dates in each format of six or eight digits without separators."""
    digits = numbers.astype("int64").astype(str).str.zfill(digit_count)
    interpretations = []
    for date_format in _FORMATS_BY_DIGIT_COUNT[digit_count]:
        fields = date_format.split("-")
        pattern = "".join(r"(\d{4})" if field == "%Y" else r"(\d\d)" for field in fields)
        replacement = "-".join(rf"\{number}" for number in range(1, len(fields) + 1))
        interpretations.append(
            _parse_format(digits.str.replace(pattern, replacement, regex=True), date_format)
        )
    return interpretations


def _interpret_integers(numbers: pd.Series, text: pd.Series, description: str) -> list[pd.Series]:
    """Return the interpretations of integers as dates, or none if they are years, days or visits."""
    if numbers.max() >= 1e6:
        return _interpret_digits(numbers, 8)
    if numbers.max() >= 1e4:
        interpretations = _interpret_digits(numbers, 6)
        if numbers.between(*_SERIAL_DAY_RANGE).all():
            return [_parse_serial_days(numbers), *interpretations]
        max_parsed_count = max(dates.count() for dates in interpretations)
        are_dates = max_parsed_count > _MIN_PARSED_FRACTION * len(numbers) or numbers.max() >= 1e5
        return interpretations if are_dates else []
    if _could_be_four_digit_dates(numbers, text):
        raise _build_number_or_date_error(text, description)
    return []


def _could_be_four_digit_dates(numbers: pd.Series, text: pd.Series) -> bool:
    """Return whether integers could be dates such as 1303 for 13 March, or 0319 for March 2019."""
    first_field = numbers // 100
    second_field = numbers % 100
    has_leading_zero = text.str.fullmatch(r"0[1-9]\d\d").any()
    both_fields_vary = min(first_field.nunique(), second_field.nunique()) > 1
    if first_field.min() < 1 or not both_fields_vary or not (has_leading_zero or text.nunique() > 5):
        return False
    could_be_day_and_month = first_field.max() <= 31 and second_field.between(1, 12).all()
    could_be_month_and_year = first_field.max() <= 12 and np.ptp(second_field) <= 10
    return bool(could_be_day_and_month or could_be_month_and_year)


def _interpret_decimals(numbers: pd.Series, text: pd.Series, description: str) -> list[pd.Series]:
    """Return the interpretations of decimals as dates. Trailing zeros may be lost: 10.2020 is 10.202."""
    if numbers.between(*_SERIAL_DAY_RANGE).all():
        return [_parse_serial_days(numbers)]
    integer_part = (numbers // 1).astype("int64")
    decimals = numbers.map(lambda number: f"{number:.10f}".partition(".")[2].rstrip("0"))
    decimal_counts = decimals.str.len()
    months = _parse_format(integer_part.astype(str) + "-" + decimals.str.ljust(4, "0"), "%m-%Y")
    if months.count() > len(months) / 2 and decimal_counts[months.notna()].max() > 2:
        return [months]
    if decimal_counts.max() > 2 or decimal_counts.min() == 0:
        return []

    # The decimals of 3.1 are 10 if a trailing zero was lost, and otherwise 1.
    padded_field = decimals.str.ljust(2, "0").astype(int)
    unpadded_field = decimals.astype(int)
    if integer_part.between(*_YEAR_RANGE).all():
        if padded_field.max() <= 12 and decimal_counts.max() == 2:
            return [_parse_format(integer_part.astype(str) + "-" + padded_field.astype(str), "%Y-%m")]
        # With 2019.11 beside 2019.3, 2019.1 may be January or October.
        has_late_month = text.str.contains(r"\.1[012]$").any()
        has_unpadded_month = text.str.contains(r"\.[2-9]$").any()
        is_ambiguous = unpadded_field.max() <= 12 and has_late_month and has_unpadded_month
    else:
        has_two_decimals = decimal_counts.max() == 2 or text.str.contains(r"\.\d0$").any()
        could_end_with_month = unpadded_field.max() <= 12 and (
            has_two_decimals or 12 < integer_part.max() <= 31
        )
        # The month would be followed by a day, or by a year from 1980 to 2031.
        could_start_with_month = (
            integer_part.max() <= 12 and has_two_decimals and not padded_field.between(32, 79).any()
        )
        is_ambiguous = integer_part.between(1, 99).all() and (could_end_with_month or could_start_with_month)
    if is_ambiguous:
        raise _build_number_or_date_error(text, description)
    return []


def _build_number_or_date_error(text: pd.Series, description: str) -> InputError:
    return InputError(
        f"{description} is ambiguous: {format_names(text.unique(), 3)} could be plain numbers, or dates that "
        f"sort in another order.",
        Message(_REMEDY, " If they are numbers, give their ranks instead."),
    )


def _select_interpretation(interpretations: list[pd.Series], text: pd.Series, description: str) -> pd.Series:
    """Return the interpretation that parses every value. Raise `InputError` if none or several do."""
    complete = [dates for dates in interpretations if dates.notna().all()]
    if not complete:
        unparsed = text[max(interpretations, key=pd.Series.count).isna()]
        raise InputError(
            f"{description} does not follow one date format: see {format_names(unparsed.unique())}.", _REMEDY
        )
    if text.nunique() > 2 and text.str.fullmatch(r"\d{5,6}(\.0)?").all():
        # 032019 is also 20 March 2019, but not every sample was taken on the 20th of a month.
        complete = [dates for dates in complete if not dates.dt.day.isin([19, 20]).all()] or complete
    dates, *alternatives = complete
    for alternative in alternatives:
        conflicts = np.flatnonzero(alternative != dates)
        if len(conflicts):
            index = conflicts[0]
            raise InputError(
                f"{description} is ambiguous in its order of day, month and year: {text.iloc[index]!r} "
                f"could be {format_date(dates.iloc[index])} or {format_date(alternative.iloc[index])}.",
                _REMEDY,
            )
    return dates


def parse_cutoff(cutoff: object, values: pd.Series) -> pd.Timestamp | float:
    """Parse `cutoff` in the format of the date column `values`, or else in any unambiguous format."""
    dates = parse_dates(values, "The dates")
    if dates.dtype.kind == "M":
        cutoff_series = pd.Series([cutoff], index=["cutoff"], dtype=object)
        with suppress(InputError):
            combined = parse_dates(pd.concat([values.astype(str), cutoff_series]), "The split date")
            if combined.iloc[:-1].tolist() == dates.tolist():
                return combined.iloc[-1]
        parsed = parse_dates(cutoff_series, "The split date")
        if parsed.dtype.kind == "M":
            return parsed.iloc[0]
    else:
        number = pd.to_numeric(str(cutoff), errors="coerce")
        if np.isfinite(number):
            return number
    raise InputError(
        f"The split date {str(cutoff)!r} is not of the same type as the dates.",
        f"Give one such as {format_date(dates.iloc[0])}.",
    )


def choose_cutoff(dates: pd.Series, subjects: np.ndarray) -> pd.Timestamp | float:
    """Return the last date of the discovery set, which holds about two thirds of the samples.

    A date that splits no subject is preferred, if its fraction is within `_DISCOVERY_FRACTION_TOLERANCE`.
    """
    date_ranks, unique_dates = pd.factorize(dates, sort=True)
    if len(unique_dates) < 2:
        raise InputError(
            f"Every sample is dated {format_date(unique_dates[0])}. A temporal split needs two dates."
        )
    candidate_ranks = np.arange(len(unique_dates) - 1)
    discovery_fractions = np.bincount(date_ranks).cumsum()[:-1] / len(date_ranks)
    deviations = np.abs(discovery_fractions - _DISCOVERY_FRACTION)
    ranks_by_subject = pd.Series(date_ranks).groupby(subjects)
    started_counts = np.sort(ranks_by_subject.min()).searchsorted(candidate_ranks, "right")
    finished_counts = np.sort(ranks_by_subject.max()).searchsorted(candidate_ranks, "right")
    is_preferred = (started_counts == finished_counts) & (deviations <= _DISCOVERY_FRACTION_TOLERANCE)
    return unique_dates[np.lexsort((deviations, ~is_preferred))[0]]
