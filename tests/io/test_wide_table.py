"""The ids, rows and columns of wide tables."""

import pandas as pd
import pytest

from detectpanel_py import PanelWarning, read_assay
from tests.io.examples import simulate_counts


def test_read_assay_keeps_ids_as_text(write_file):
    assay = read_assay(write_file("probe,007,1e5,NA\nNA,1,2,3\n0012,4,5,6\n1e5,7,8,9\nMAX,1,1,1\n"))
    assert list(assay.columns) == ["007", "1e5", "NA"]
    assert list(assay.index) == ["NA", "0012", "1e5", "MAX"]


def test_read_assay_feature_id_selects_id_column(write_file):
    assay = read_assay(write_file("gene_id\tgene_name\tS1\nE1\tTP53\t4\n"), feature_id="Gene Name")
    assert assay.to_dict() == {"S1": {"TP53": 4}}


def test_read_assay_drops_total_row_with_any_name(write_file):
    with pytest.warns(PanelWarning, match="'Gesamt'"):
        assay = read_assay(write_file("gene,a,b,c\nA,1,2,3\nB,4,5,6\nC,7,8,9\nGesamt,12,15,18\n"))
    assert list(assay.index) == ["A", "B", "C"]


def test_read_assay_drops_numeric_outcome_column(write_file):
    with pytest.warns(PanelWarning, match="'Group'"):
        assay = read_assay(write_file("sample,Group,IL6,TNF\nS1,0,1.5,2\nS2,1,3,4\n"))
    assert list(assay.columns) == ["IL6", "TNF"]


def test_read_assay_keeps_samples_named_like_annotation(write_file):
    assay = read_assay(write_file("gene,Patient,Reads\nA,1,2\n"))
    assert list(assay.columns) == ["Patient", "Reads"]


@pytest.mark.parametrize("id_heading", ["sample", "", "id"])
def test_read_assay_keeps_markers_named_like_statistics(write_file, id_heading):
    markers = ["IL6", "IL8", "IL10", "TNF", "MAX", "GC", "Total cholesterol", "Mean cell volume"]
    counts = simulate_counts()
    reversed_counts = counts.iloc[::-1].set_axis(counts.index)
    table = pd.concat([counts, reversed_counts], axis=1).set_axis(markers, axis=1)
    assay = read_assay(write_file(table.rename_axis(id_heading).to_csv()))
    assert list(assay.columns) == markers


def test_read_assay_warns_of_gene_names_converted_to_dates(write_file):
    with pytest.warns(PanelWarning, match="'2-Sep'"):
        read_assay(write_file("gene,S1\n2-Sep,1\nTP53,2\n"))
