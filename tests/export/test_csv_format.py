"""CSV that a spreadsheet reads as text."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from detectpanel_py.export.csv_format import format_csv


def test_format_csv_escapes_headings_categories_and_index_but_not_numbers():
    table = pd.DataFrame(
        {"@x": [-1.5, np.nan], "class": pd.Categorical(["+", "a;=b"]), "mixed": [-2, " =1"]},
        pd.Index(["-s", "007"], name="sample"),
    )
    original_table = table.copy()
    assert format_csv(table) == "sample,'@x,class,mixed\n'-s,-1.5,'+,-2\n007,,a;'=b,' =1\n"
    pd.testing.assert_frame_equal(table, original_table)


@pytest.mark.parametrize("text", ["a\rb", "a\r\nb", 'a"\r\n"b', "a\nb", "\r"])
def test_format_csv_keeps_line_break_in_its_cell(text):
    table = pd.DataFrame({text: [text, "c"], "value": [1, 2]})
    rows = list(csv.reader(io.StringIO(format_csv(table), newline="")))
    assert rows == [[text, "value"], [text, "1"], ["c", "2"]]
