from detectpanel_py import read_assay


def test_read_assay_prefers_maxlfq_and_drops_contaminants(write_file):
    content = (
        "Protein\tProtein Probability\tTop Peptide Probability\tS1 Intensity\tS1 MaxLFQ Intensity\n"
        "A\t1\t1\t500\t600\n"
        "contam_B\t1\t1\t700\t800\n"
    )
    assert read_assay(write_file(content)).to_dict() == {"S1": {"A": 600}}
