import pytest

from detectpanel_py import PanelWarning, read_assay


def format_rcc(correction_factor, positive_count):
    return (
        "<Header>\n</Header>\n<Code_Summary>\nCodeClass,Name,Accession,Count\n"
        f"Positive,POS_A(128),E1,{positive_count}\n"
        "Positive,POS_B(32),E2,500\n"
        f"Endogenous1,hsa-miR-1|{correction_factor},M1,300\n"
        "Endogenous1,hsa-miR-2|0,M2,500\n"
        "</Code_Summary>\n"
    )


def test_read_assay_joins_lots_after_background_correction(write_file):
    paths = [write_file(format_rcc(0.01, 10_000), "a.RCC"), write_file(format_rcc(0.05, 20_000), "b.RCC")]
    with pytest.warns(PanelWarning, match="background was subtracted"):
        assay = read_assay(paths)
    assert assay.to_dict("index") == {"hsa-miR-1": {"a": 200, "b": 0}, "hsa-miR-2": {"a": 500, "b": 500}}


def test_read_assay_warns_of_factor_without_positive_control(write_file):
    with pytest.warns(PanelWarning, match="include the background"):
        assay = read_assay(write_file("CodeClass,Name,S1\nEndogenous1,hsa-miR-1|0.05,300\n"))
    assert assay.to_dict() == {"S1": {"hsa-miR-1": 300}}
