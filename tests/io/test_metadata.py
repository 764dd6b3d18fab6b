import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from detectpanel_py import InputError, PanelWarning, read_metadata
from tests.io.examples import LAYOUTS_DIRECTORY

CSV = "sample,group,age\n01,Contrôle,53.5\nNA,Cas,\n1e5,Cas,40\n"
EXPECTED = pd.DataFrame({"group": ["Contrôle", "Cas", "Cas"], "age": [53.5, np.nan, 40]}, ["01", "NA", "1e5"])

EQUIVALENT_FILES = {
    "plain": CSV,
    "Windows": CSV.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("cp1252"),
    "decomposed accents": CSV.replace("ô", "o\u0302"),
    "title": "Study 12\nExported by,Ann\n\n" + CSV,
    "extra spaces": CSV.replace(",", "\u00a0, "),
    "missing-value code": CSV.replace("Cas,\n", "Cas,unknown\n"),
    "ids in the middle": "group,Sample ID,age\nContrôle,01,53.5\nCas,NA,\nCas,1e5,40\n",
    "write.table": "group\tage\n01\tContrôle\t53.5\nNA\tCas\tNA\n1e5\tCas\t40\n",
    "row numbers": ",sample,group,age\n0,01,Contrôle,53.5\n1,NA,Cas,\n2,1e5,Cas,40\n",
    "total": CSV + "Total,,93.5\n",
}


@pytest.mark.parametrize("content", EQUIVALENT_FILES.values(), ids=EQUIVALENT_FILES)
def test_read_metadata_equivalent_files(write_file, content):
    assert_frame_equal(read_metadata(write_file(content)), EXPECTED, check_names=False)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sample,group\nA,x\nA,y\n", "repeats 'A'"),
        ("sample,group,group\nA,x,y\n", "repeats 'group'"),
        ("group,age\nx,1\nx,2\n", "sample_id="),
        ("weight,tube\n50,a\n60,b\n", "sample_id="),
        ("S1,Case\nS2,Control\nS3,Case\n", "rather than a header"),
        ("sample,age\n,years\nA,3\n", "Line 2 has no id"),
        ('sample,reads\nA,"1,200"\nB,900\n', "decimal="),
    ],
)
def test_read_metadata_error_names_cause(write_file, content, message):
    with pytest.raises(InputError, match=message):
        read_metadata(write_file(content))


def test_read_metadata_converts_only_plain_numbers(write_file):
    content = (
        "sample,sick,zip,well,donor_id,date,er,dose\n"
        "A,0,01,1E5,7,20200102,+,None\n"
        "B,1,12,2E3,8,20200103,-,5\n"
    )
    metadata = read_metadata(write_file(content))
    assert metadata.loc["A"].tolist() == [0, "01", "1E5", "7", "20200102", "+", "None"]


def test_read_metadata_warns_of_text_among_numbers(write_file):
    rows = "".join(f"S{number},{50 + number}\n" for number in range(9))
    with pytest.warns(PanelWarning, match="line 11 holds '>89'"):
        metadata = read_metadata(write_file(f"sample,age\n{rows}S9,>89\n"))
    assert metadata["age"].iloc[0] == "50"


def test_read_metadata_does_not_use_repeated_label_as_header(write_file):
    path = write_file("kind,tube,site\nPatient,T1,x\nPatient,T2,y\nDonor,T3,y\n")
    assert list(read_metadata(path, sample_id="tube").index) == ["T1", "T2", "T3"]


def test_read_metadata_does_not_transpose_sheet_of_labels(write_file):
    metadata = read_metadata(write_file("sample,a,b,c,d,e\nS1,yes,no,yes,no,\nS2,no,no,yes,no,5\n"))
    assert list(metadata.index) == ["S1", "S2"]


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("qiime2_metadata.tsv", "days", [0, 7, 14, 21]),
        ("metaboanalyst_columns.csv", "Label", ["well", "ill", "well", "ill"]),
        ("somascan.adat", "PlateId", ["p1"] * 4),
    ],
)
def test_read_metadata_vendor_layouts(name, column, expected):
    metadata = read_metadata(LAYOUTS_DIRECTORY / name)
    assert metadata.index.tolist() == ["K01", "K02", "K03", "K04"]
    assert metadata[column].tolist() == expected
