"""Rows with too few cells."""

import numpy as np
import pytest

from detectpanel_py import InputError, read_assay, read_metadata
from detectpanel_py.cli import main

# The content of a file in which one row lost a cell, and the `values` that selects its measurements.
SHIFTED_ASSAYS = {
    "plain": ("gene,S1,S2,S3\nA,1,2,3\nB,10,30\nC,4,5,6\n", "S*"),
    "trailing separators": ("gene,S1,S2,S3,\nA,1,2,3,\nB,10,30,\nC,4,5,6,\n", "S*"),
    "annotation last": ("gene,S1,S2,Length\nA,1,2,900\nB,10,800\nC,4,5,700\n", "S*"),
    "empty notes omitted": ("gene,S1,S2,notes\nA,1,2\nB,20\nC,4,5\n", "S*"),
    "GCT": ("#1.2\n2\t2\nName\tDescription\tS1\tS2\nA\tx\t1\nB\ty\t3\t4\n", "S*"),
    "long": ("SampleID,Assay,NPX,LOD\nS1,A,1,0.5\nS2,A,0.5\nS3,A,3,0.5\n", "NPX"),
}
SHIFTED_SHEETS = {
    "number": "sample,age,bmi\nS1,50,22.5\nS2,24.1\nS3,61,30.2\n",
    "label": "sample,group,sex\nS1,case,m\nS2,f\nS3,control,f\n",
    "new label": "sample,group,site\nS1,case,Kiel\nS2,Bonn\nS3,control,Kiel\n",
    "label below numbers": "sample,age,group\nS1,50,case\nS2,control\nS3,61,case\n",
}


@pytest.mark.parametrize(("content", "values"), SHIFTED_ASSAYS.values(), ids=SHIFTED_ASSAYS)
@pytest.mark.parametrize("passes_values", [False, True])
def test_read_assay_rejects_shifted_row(write_file, content, values, passes_values):
    with pytest.raises(InputError, match=r"cells instead of.*pad_rows=True"):
        read_assay(write_file(content), values=values if passes_values else None)


@pytest.mark.parametrize("content", SHIFTED_SHEETS.values(), ids=SHIFTED_SHEETS)
def test_read_metadata_rejects_shifted_row(write_file, content):
    with pytest.raises(InputError, match=r"Line 3 has 2 cells instead of 3.*pad_rows=True"):
        read_metadata(write_file(content))


def test_read_assay_pad_rows_reads_omitted_cells_as_missing(write_file):
    content, _ = SHIFTED_ASSAYS["plain"]
    assay = read_assay(write_file(content), pad_rows=True)
    np.testing.assert_array_equal(assay.loc["B"], [10, 30, np.nan])


def test_read_metadata_pad_rows_reads_omitted_cells_as_missing(write_file):
    metadata = read_metadata(write_file(SHIFTED_SHEETS["number"]), pad_rows=True)
    np.testing.assert_array_equal(metadata.loc["S2"], [24.1, np.nan])


def test_read_metadata_accepts_omitted_notes(write_file):
    metadata = read_metadata(write_file("sample,age,note\nS1,50\nS2,61,late\nS3,47\nAll gave consent\n"))
    assert metadata.fillna("").to_dict("list") == {"age": [50, 61, 47], "note": ["", "late", ""]}


def test_main_suggests_and_accepts_pad_rows(write_file, capsys):
    rows = "".join(f"S{number},{number % 2},{50 + number}\n" for number in range(20))
    path = write_file("sample,group,age\nS20,1\n" + rows)
    command = ["design", str(path), "--outcome", "group"]
    assert main(command) != 0
    assert "--pad-rows" in capsys.readouterr().err
    assert main([*command, "--pad-rows"]) == 0
