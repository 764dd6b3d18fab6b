"""Replicate wells, assay ids and Ct codes in long tables."""

import numpy as np
import pytest

from detectpanel_py import InputError, PanelWarning, read_assay
from detectpanel_py.data.provenance import get_source_preset


def test_read_assay_averages_ct_replicates(write_file):
    content = (
        "* Block Type = 96\n* Chemistry = TAQMAN\n\n[Results]\n"
        "Well,Omit,Sample Name,Target Name,Task,CT,Ct Mean\n"
        "1,false,S1,A,UNKNOWN,20,0\n"
        "2,false,S1,A,UNKNOWN,21,0\n"
        "3,true,S1,A,UNKNOWN,35,0\n"
        "4,false,S1,B,UNKNOWN,Undetermined,0\n"
        "5,false,S1,B,UNKNOWN,36,0\n"
        "6,false,water,A,NTC,38,0\n"
        "7,false,,,,,\n"
    )
    with pytest.warns(PanelWarning, match="only some wells.*'B in S1'"):
        assay = read_assay(write_file(content))
    assert assay.to_dict() == {"S1": {"A": 20.5, "B": 36}}


@pytest.mark.parametrize("code", [999, -1, 0, 40])
def test_read_assay_does_not_average_non_detect_codes(write_file, code):
    content = f"Sample,Target,Ct\nS1,A,25.1\nS1,A,25.3\nS1,A,{code}\nS2,A,{code}\nS2,A,{code}\n"
    np.testing.assert_allclose(read_assay(write_file(content)).loc["A"], [25.2, np.nan])


def test_read_assay_separates_olink_assays_with_one_name(write_file):
    content = (
        "SampleID;OlinkID;Assay;Panel;QC_Warning;LOD;NPX\n"
        "S1;OID1;IL6;INF;Pass;1;2,5\n"
        "S1;OID2;IL6;CVD;Pass;1;4\n"
        "S1;OID3;TNF;INF;Warning;1;-0,5\n"
        "CONTROL_SAMPLE_AS;OID3;TNF;INF;Pass;1;9\n"
    )
    with pytest.warns(PanelWarning, match="flagged 1 sample. This concerns 'S1'"):
        assay = read_assay(write_file(content))
    assert assay.to_dict() == {"S1": {"IL6_OID1": 2.5, "IL6_OID2": 4, "TNF": -0.5}}


def test_read_assay_separates_openarray_assays_with_one_name(write_file):
    content = (
        "Assay.Assay ID,Assay.Assay Name,ThroughHole.Ct,SampleInfo.SampleID\n"
        "01,U6,20,S1\n01,U6,21,S1\n02,U6,30,S1\n03,let-7a,25,S1\n"
    )
    assert read_assay(write_file(content))["S1"].to_dict() == {"U6_01": 20.5, "U6_02": 30, "let-7a": 25}


@pytest.mark.parametrize(
    ("heading", "preset", "value_of_zero"),
    [("Ct", "raw_ct", np.nan), ("ΔCt", "delta_ct", 0), ("dCq", "delta_ct", 0)],
)
def test_read_assay_infers_raw_or_delta_ct_from_heading(write_file, heading, preset, value_of_zero):
    assay = read_assay(write_file(f"Sample,Target,{heading}\nS1,A,0\nS2,A,2.5\nS1,B,2\nS2,B,999\n"))
    assert get_source_preset(assay) == preset
    np.testing.assert_array_equal(assay, [[value_of_zero, 2.5], [2, np.nan]])


def test_read_assay_accepts_negative_values_only_as_delta_ct(write_file):
    rows = "S1,A,-0.3\nS2,A,2.5\n"
    with pytest.raises(InputError, match="name the column 'Delta Ct'"):
        read_assay(write_file("Sample,Target,Ct\n" + rows))
    assay = read_assay(write_file("Sample,Target,Delta Ct\n" + rows))
    assert assay.loc["A"].tolist() == [-0.3, 2.5]
