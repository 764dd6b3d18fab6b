import pytest

from detectpanel_py import InputError, read_assay
from detectpanel_py.data.provenance import get_source_preset


def test_read_assay_reads_report_only_with_values(write_file):
    path = write_file("R.FileName\tPG.ProteinGroups\tPG.Quantity\nS1\tA\t500\nS1\tA\t500\nS2\tA\t700\n")
    with pytest.raises(InputError, match=r"Spectronaut report.*values='PG.Quantity'"):
        read_assay(path)
    assay = read_assay(path, values="PG.Quantity")
    assert assay.to_dict() == {"S1": {"A": 500}, "S2": {"A": 700}}
    assert get_source_preset(assay) == "intensity"
