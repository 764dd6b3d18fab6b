import pytest

from detectpanel_py import PanelWarning, read_assay


def test_read_assay_suggests_strand_of_stranded_library(write_file, tmp_path):
    write_file("N_unmapped\t5\t5\t5\nN_noFeature\t5\t5\t5\nA\t90\t1\t95\n", "S1/ReadsPerGene.out.tab")
    write_file("not counts", "S1/Log.final.out")
    with pytest.warns(PanelWarning, match="strand='reverse'"):
        assay = read_assay(tmp_path)
    assert assay.to_dict() == {"S1": {"A": 90}}
    assert read_assay(tmp_path, strand="reverse").to_dict() == {"S1": {"A": 95}}


@pytest.mark.parametrize(("strand", "expected"), [(None, 5), ("forward", 2), ("reverse", 3)])
def test_read_assay_finds_strand_by_heading(write_file, strand, expected):
    path = write_file("gene,reverse,unstranded,forward\nA,3,5,2\n", "S1.csv")
    assert read_assay(path, strand=strand).to_dict("list") == {"S1": [expected]}
