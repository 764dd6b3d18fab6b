from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from detectpanel_py.report.characteristics import build_characteristics


def summarise_columns(fit, **columns):
    """Return the "All" cell of each row of the characteristics, with `columns` as the only metadata."""
    nested = replace(fit.nested, metadata=fit.nested.metadata[["group"]].assign(**columns))
    return build_characteristics(nested).set_index("Characteristic")["All"].to_dict()


def test_build_characteristics_does_not_round_a_year(awkward_fit):
    cells = summarise_columns(awkward_fit, diagnosed=2008 + np.arange(60) % 15)
    assert cells["diagnosed, median (quartiles)"] == "2015 (2011 to 2019)"


@pytest.mark.parametrize("date_format", [None, "%Y-%m-%d", "%d/%m/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"])
def test_build_characteristics_omits_dates_that_many_patients_share(awkward_fit, date_format):
    dates = pd.date_range("2020-03-04", periods=3).repeat(20)
    values = dates.strftime(date_format) if date_format else dates
    assert summarise_columns(awkward_fit, admitted=values) == {"Samples": "60"}


def test_build_characteristics_does_not_take_numeric_ranges_for_dates(awkward_fit):
    cells = summarise_columns(awkward_fit, band=np.repeat(["40-49", "50 to 59", "T1.2"], 20))
    assert "band: 40-49" in cells
