"""The table of characteristics counts subjects, and shows no date or extreme age."""

import re
from dataclasses import replace

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.data.disclosure import contains_date
from detectpanel_py.report.characteristics import build_characteristics

SAMPLE_INDICES = np.arange(40)


@pytest.fixture(scope="module")
def nested(make_counts, quick_discovery):
    """A cross-validation of 40 samples, with two from each subject."""
    return replace(quick_discovery(*make_counts()).nested, subjects=SAMPLE_INDICES // 2)


def describe_columns(nested, **columns):
    table = build_characteristics(replace(nested, metadata=nested.metadata[["group"]].assign(**columns)))
    return table.set_index("Characteristic")["All"].drop("Samples").to_dict()


def test_build_characteristics_shows_only_levels_of_five_subjects(nested):
    levels = np.select([SAMPLE_INDICES < 8, SAMPLE_INDICES < 18], ["four", "five"], "rest")
    expected = {"ward: five": "10 (25%)", "ward: rest": "22 (55%)", "ward: other": "8 (20%)"}
    assert describe_columns(nested, ward=levels) == expected


def test_build_characteristics_caps_age_quartile(nested):
    ages = 65.5 + SAMPLE_INDICES
    assert describe_columns(nested, age_years=ages, dosage=ages) == {
        "age_years, median (quartiles)": "85 (75.2 to >89)",
        "dosage, median (quartiles)": "85 (75.2 to 94.8)",
    }


def test_build_characteristics_omits_number_that_identifies_subject(nested):
    assert describe_columns(nested, accession=7_654_000 + SAMPLE_INDICES // 2) == {}


def test_build_characteristics_counts_missing_code_as_missing(nested):
    rows = describe_columns(nested, age=np.where(SAMPLE_INDICES < 10, 999, 30 + SAMPLE_INDICES))
    assert rows == {"age, median (quartiles)": "54.5 (47.2 to 61.8)", "age: missing": "10 (25%)"}


@pytest.mark.parametrize(
    "text", ["run 2020-03-04", "4.3.20", "20200304", "2020-03", "04MAR2020", "Mar 4, 2020"]
)
def test_contains_date_recognises_date(text):
    assert contains_date(text)


@pytest.mark.parametrize(
    "text", ["2020", "2015-2019", "40-49", "(40.5, 60.25]", "12.5-25.0", "GSE20194", "T1.2"]
)
def test_contains_date_ignores_year_range_and_accession(text):
    assert not contains_date(text)


def test_build_characteristics_describes_cohort_and_identifies_nobody(
    make_counts, quick_discovery, tmp_path, no_figures
):
    counts, metadata = make_counts(0, 80)
    metadata = metadata.assign(
        MRN=7_654_000 + np.arange(80),
        surname=[f"Secret{number}" for number in range(80)],
        serial=7_654_000 + np.arange(80),
        smoker=["Secret habit", None] + ["yes"] * 18 + ["no"] * 60,
    )
    fit = quick_discovery(counts, metadata, groups=False)
    table = (
        build_characteristics(fit.nested).set_index("Characteristic").drop(columns="Standardised difference")
    )
    assert table.loc["Samples"].to_dict() == {"All": "80", "control": "40", "case": "40"}
    assert table.loc["smoker: yes"].tolist() == ["18 (22%)", "9 (22%)", "9 (22%)"]
    assert table.loc[["smoker: other", "smoker: missing"], "All"].tolist() == ["1 (1%)"] * 2
    median_age = float(table.loc["age, median (quartiles)", "case"].split()[0])
    assert median_age == pytest.approx(metadata["age"][1::2].median(), abs=0.051)
    for path in dp.export_results(fit, tmp_path, report=True).iterdir():
        assert not re.search(r"Secret|\b7654\d{3}\b|7.65e", path.read_text("utf-8")), path.name
