"""A model's ranges and a report's tables recognise the same columns as ages."""

import pytest

from detectpanel_py.data.age_capping import cap_age, cap_ages_in_text

AGE_COLUMNS = ["age", "AGE_AT_DIAGNOSIS", "patientAge", "DXAge", "Alter", "edad", "leeftijd", "years"]


@pytest.mark.parametrize("column_name", AGE_COLUMNS)
def test_cap_age_lowers_an_extreme_age(column_name):
    assert cap_age(column_name, 97.5) == 89


@pytest.mark.parametrize("column_name", AGE_COLUMNS)
def test_cap_ages_in_text_replaces_only_extreme_ages(column_name):
    assert cap_ages_in_text(column_name, "89.5 (71 to 97)") == "89.5 (71 to >89)"


@pytest.mark.parametrize(("column_name", "value"), [("dosage", 97), ("age_days", 20_000), ("age", 89)])
def test_cap_age_keeps_other_values(column_name, value):
    assert cap_age(column_name, value) == value
