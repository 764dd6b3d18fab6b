"""Decimal marks and missing-value codes among numbers."""

import numpy as np
import pytest

from detectpanel_py import read_assay, read_metadata

MISSING_CODES = ["[Not Available]", "'--", "Not Reported", "#NULL!"]


@pytest.mark.parametrize(("decimal", "expected"), [(",", 1234), (".", 1.234)])
def test_read_assay_decimal_resolves_ambiguous_mark(write_file, decimal, expected):
    path = write_file("gene;S1;S2\nA;1.234;987\n")
    assert read_assay(path, decimal=decimal).loc["A", "S1"] == expected


def test_read_assay_infers_decimal_comma_of_ct_values(write_file):
    assay = read_assay(write_file("gene;S1;S2\nA;32,563;40\n"))
    assert assay.loc["A"].tolist() == [32.563, 40]


@pytest.mark.parametrize("code", MISSING_CODES)
def test_read_assay_reads_code_as_missing(write_file, code):
    assay = read_assay(write_file(f"gene,S1,S2\nA,1,{code}\nB,2,3\n"))
    np.testing.assert_array_equal(assay["S2"], [np.nan, 3])


@pytest.mark.parametrize("code", MISSING_CODES)
def test_read_metadata_reads_code_as_missing_only_among_numbers(write_file, code):
    metadata = read_metadata(write_file(f"sample,months,status\nS1,10.5,alive\nS2,{code},{code}\n"))
    np.testing.assert_array_equal(metadata["months"], [10.5, np.nan])
    assert metadata["status"].tolist() == ["alive", code]
