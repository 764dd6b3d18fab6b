import pytest

from detectpanel_py import InputError
from detectpanel_py.data.columns import select_columns

NAMES = ["age", "PC 34:1", "PC 34:2", "PC 36:1", "bmi"]


@pytest.mark.parametrize(("selector", "expected"), [("PC 34:1", [1]), ("PC 34:2:PC 36:1", [2, 3])])
def test_select_columns_accepts_colons_in_names(selector, expected):
    assert select_columns(NAMES, selector, "markers") == expected


def test_select_columns_suggests_nearest_name_for_end_of_range():
    with pytest.raises(InputError, match=r"'bmj' \(nearest: 'bmi'\)"):
        select_columns(NAMES, "age:bmj", "markers")
