"""Distinguishing long tables from wide ones, and finding their column of values."""

import itertools

import pytest

from detectpanel_py import read_assay


def test_read_assay_finds_only_measurement_column(write_file):
    content = "Sample,Analyte,Age,LOD,AEB\nS1,A,50,1,2\nS1,B,50,3,4\nS2,A,60,1,6\nS2,B,60,3,8\n"
    assert read_assay(write_file(content)).to_dict("list") == {"S1": [2, 4], "S2": [6, 8]}


def test_read_assay_values_selects_column_of_long_table(write_file):
    path = write_file("Sample,Analyte,Result,MFI\nS1,A,1,5\nS1,B,2,6\nS2,A,3,7\n")
    assert read_assay(path, values="MFI")["S1"].to_dict() == {"A": 5, "B": 6}


@pytest.mark.parametrize(
    ("content", "feature_id"),
    [
        ("Sample,Assay,ALB,CP\nS1,kit,1,2\nS2,kit,3,4\n", None),
        ("ID,Sample,ALB,CP\nP,S1,1,2\nP,S2,3,4\n", "Sample"),
    ],
)
def test_read_assay_reads_cp_as_ceruloplasmin_in_wide_table(write_file, content, feature_id):
    assert read_assay(write_file(content), feature_id=feature_id)["CP"].tolist() == [2, 4]


def test_read_assay_reads_repeated_measures_as_wide_table(write_file):
    rows = [f"{donor}{tissue},{donor},{tissue},1,2\n" for donor, tissue in itertools.product("ABC", "xy")]
    assay = read_assay(write_file("ID,Donor,Tissue,IL6,TNF\n" + "".join(rows)))
    assert assay.shape == (6, 2)
