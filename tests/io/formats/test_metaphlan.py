import pytest

from detectpanel_py import InputError, read_assay
from detectpanel_py.data.provenance import get_source_preset

HEADER = "#clade_name\tNCBI_tax_id\trelative_abundance\tadditional_species\n"


def test_read_assay_selects_one_rank_and_fills_absent_taxa(write_file, tmp_path):
    for sample, species in [("S1", "a"), ("S2", "b")]:
        content = (
            f"#mpa_v30\n#SampleID\tMetaphlan_Analysis\n{HEADER}"
            "UNKNOWN\t-1\t0.5\t\n"
            "k__B\t2\t99.5\t\n"
            "k__B|g__G\t2|3\t99.5\t\n"
            f"k__B|g__G|s__{species}\t2|3|4\t99.5\t\n"
        )
        write_file(content, f"{sample}_profile.txt")
    assay = read_assay(tmp_path)
    assert assay.to_dict("list") == {"S1": [99.5, 0], "S2": [0, 99.5]}
    assert get_source_preset(assay) == "proportion"
    assert list(read_assay(tmp_path, rank="genus").index) == ["k__B|g__G"]


@pytest.mark.parametrize("unclassified_id", ["UNKNOWN", "UNCLASSIFIED"])
def test_read_assay_reads_unclassified_sample_as_zeros(write_file, tmp_path, unclassified_id):
    unclassified_path = write_file(f"#mpa_v30\n{HEADER}{unclassified_id}\t-1\t100.0\t\n", "S1.txt")
    taxa = "k__B\t2\t100.0\t\nk__B|s__a\t2|1\t60.5\t\nk__B|s__b\t2|3\t39.5\t\n"
    write_file(f"#mpa_v30\n{HEADER}{taxa}", "S2.txt")
    assay = read_assay(tmp_path)
    assert assay.to_dict("list") == {"S1": [0, 0], "S2": [60.5, 39.5]}
    assert get_source_preset(assay) == "proportion"
    with pytest.raises(InputError, match="No read is classified"):
        read_assay(unclassified_path)
