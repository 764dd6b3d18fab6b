"""Sample types and quality flags in long tables."""

import numpy as np
import pytest

from detectpanel_py import PanelWarning, read_assay


@pytest.mark.parametrize("sample_type", ["Control", "Ctrl"])
def test_read_assay_keeps_healthy_controls(write_file, sample_type):
    content = f"SampleID,SampleType,Assay,NPX\nS1,Tumour,A,1\nControl_1,{sample_type},A,2\nS3,Unknown,A,3\n"
    assert list(read_assay(write_file(content)).columns) == ["S1", "Control_1", "S3"]


def test_read_assay_drops_unused_wells_and_warns_of_flagged_assays(write_file):
    content = (
        "SampleID,SampleType,Assay,AssayQC,NPX\n"
        "S1,SAMPLE,IL6,WARN,1\nS1,SAMPLE,TNF,PASS,2\nE1,EMPTY,TNF,PASS,-3\nE2,NOT_USED,TNF,PASS,-4\n"
    )
    with pytest.warns(PanelWarning, match=r"flagged these assays: 'IL6'\."):
        assay = read_assay(write_file(content))
    assert assay.to_dict() == {"S1": {"IL6": 1, "TNF": 2}}


def test_read_assay_warns_of_flagged_assays_in_olink_wide_layout(write_file):
    content = "Assay,IL6,TNF\nOlinkID,OID1,OID2\nS1,1,2\nAssay warning,Pass,Warning\n"
    with pytest.warns(PanelWarning, match=r"flagged these assays: 'TNF'\."):
        assay = read_assay(write_file(content))
    assert assay.to_dict() == {"S1": {"IL6": 1, "TNF": 2}}


@pytest.mark.parametrize("status", ["No Amp", "NO_AMP"])
def test_read_assay_reads_unamplified_wells_as_undetected(write_file, status):
    content = (
        "Well,Sample,Target,Amp Status,Cq\n"
        f"1,S1,A,{status},8.3\n2,S2,A,{status},9\n3,S2,A,Amp,31\n4,S3,A,Inconclusive,36\n"
    )
    with pytest.warns(PanelWarning, match="'Inconclusive' was kept. This concerns 'S3'"):
        assay = read_assay(write_file(content))
    np.testing.assert_array_equal(assay.loc["A"], [np.nan, 31, 36])
