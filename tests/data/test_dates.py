import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.data.dates import parse_cutoff, parse_dates

MONTHS = pd.Series(pd.date_range("2018-11-01", periods=26, freq="MS"))
DAYS = pd.Series(pd.date_range("2018-12-13", periods=30, freq="23D"))


def format_as_text_and_numbers(dates, date_format):
    """Return a column of dates as text, and as the numbers that pandas would read from a file."""
    text = dates.dt.strftime(date_format)
    return text, pd.to_numeric(text)


@pytest.mark.parametrize(
    "date_format",
    ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%m/%d/%y", "%d-%b-%Y", "%B %d, %Y", "%Y%m%d", "%Y-%m-%dT09:30Z"],
)
def test_parse_dates_reads_common_formats(date_format):
    dates = pd.Series(pd.to_datetime(["1998-01-25", "1999-12-03", "2001-02-01"]))
    assert parse_dates(dates.dt.strftime(date_format), "Date").tolist() == dates.tolist()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/02/2020", "03/04/2020"], "ambiguous"),
        (["21/05/19", "22/06/20"], "ambiguous"),
        (["13/02/2020", "02/13/2020"], "one date format"),
        (["2020-01-01", "soon"], "'soon'"),
        (["2020-01-01", None], "empty"),
    ],
)
def test_parse_dates_rejects_ambiguous_or_invalid_text(values, message):
    with pytest.raises(dp.InputError, match=message):
        parse_dates(pd.Series(values), "Date")


@pytest.mark.parametrize("date_format", ["%m.%Y", "%m%Y", "%Y%m", "%Y.%m"])
def test_parse_dates_reads_months_that_look_like_numbers(date_format):
    text, numbers = format_as_text_and_numbers(MONTHS, date_format)
    for values in (text, numbers, text.str.lstrip("0")):
        assert parse_dates(values, "Date").tolist() == MONTHS.tolist()
        assert parse_cutoff(values[11], values) == pd.Timestamp("2019-10-01")


@pytest.mark.parametrize("date_format", ["%d%m%Y", "%m%d%Y", "%Y%m%d", "%m%d%y"])
def test_parse_dates_reads_days_that_look_like_numbers(date_format):
    for values in format_as_text_and_numbers(DAYS, date_format):
        assert parse_dates(values, "Date").tolist() == DAYS.tolist()


@pytest.mark.parametrize("values", [[130398, 250199], [980313, 990125]])
def test_parse_dates_reads_six_digits_if_only_one_order_fits(values):
    expected = pd.to_datetime(["1998-03-13", "1999-01-25"]).tolist()
    assert parse_dates(pd.Series(values), "Date").tolist() == expected


@pytest.mark.parametrize("time_of_day", [0, 0.4])
def test_parse_dates_reads_spreadsheet_serial_numbers(time_of_day):
    values = (DAYS - pd.Timestamp("1899-12-30")).dt.days + time_of_day
    assert parse_dates(values, "Date").tolist() == DAYS.tolist()
    assert parse_cutoff(43_537, values) == pd.Timestamp("2019-03-13")
    assert parse_cutoff("2019-03-13", values) == pd.Timestamp("2019-03-13")


@pytest.mark.parametrize(
    "date_format", ["%d%m%y", "%y%m%d", "%d.%m", "%m.%d", "%m.%y", "%y.%m", "%d%m", "%m%y"]
)
def test_parse_dates_rejects_ambiguous_numbers_with_a_remedy(date_format):
    for values in format_as_text_and_numbers(DAYS, date_format):
        with pytest.raises(dp.InputError, match=r"ambiguous.*YYYY-MM-DD"):
            parse_dates(values, "Date")


@pytest.mark.parametrize(
    "values", [[2019.3, 2019.11, 2019.1], [130319, 140319, 999999], [3.2019, 4.2019, 13.2019], [13.3, 2.11]]
)
def test_parse_dates_rejects_numbers_that_may_be_malformed_dates(values):
    with pytest.raises(dp.InputError, match="YYYY-MM-DD"):
        parse_dates(pd.Series(values), "Date")


@pytest.mark.parametrize(
    "numbers",
    [
        range(1995, 2020),
        range(2001, 2013),
        [2019.25, 2019.5, 2020.0],
        [2019.137, 2020.862],
        [2019.1, 2019.5, 2020.9],
        range(1, 400, 7),
        range(100, 1500, 90),
        [-14, 0, 28],
        [1.1, 1.2, 2.1],
        [0.5, 1.25, 6.75],
        range(17_000, 19_000, 37),
    ],
)
def test_parse_dates_keeps_plain_numbers(numbers):
    values = pd.Series(numbers)
    assert parse_dates(values, "Date").tolist() == values.tolist()
    assert parse_cutoff(values[1], values) == values[1]


def test_parse_cutoff_uses_the_format_of_the_column():
    assert parse_cutoff("01/02/2020", DAYS.dt.strftime("%d/%m/%Y")) == pd.Timestamp("2020-02-01")
    assert parse_cutoff("01/02/2020", DAYS.dt.strftime("%m/%d/%Y")) == pd.Timestamp("2020-01-02")
    assert parse_cutoff(10.2020, MONTHS.dt.strftime("%m.%Y")) == pd.Timestamp("2020-10-01")
