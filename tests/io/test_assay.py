"""`read_assay` on every layout of one table, and on invalid files."""

import gzip
import json

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from detectpanel_py import InputError, read_assay
from detectpanel_py.data.provenance import get_source_preset
from tests.io.examples import LAYOUTS_DIRECTORY, SMALL_ASSAY, SMALL_ASSAY_LONG_CSV

CSV = "gene,S1,S2\nA,1234.5,2\nB,-3,\nC,7,8\n"
GCT_1_2 = "#1.2\n3\t2\nName\tDescription\tS1\tS2\nA\t1\t1234.5\t2\nB\t2\t-3\t\nC\t3\t7\t8\n"
SERIES_MATRIX = (
    '!Series_title\t"x"\n!series_matrix_table_begin\n"ID_REF"\t"S1"\t"S2"\n'
    '"A"\t1234.5\t2\n"B"\t-3\tnull\n"C"\t7\t8\n!series_matrix_table_end\n'
)

# Each of these holds SMALL_ASSAY.
EQUIVALENT_FILES = {
    "plain": CSV,
    "gzip": gzip.compress(CSV.encode()),
    "BOM and CRLF": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": CSV.replace("\n", "\r"),
    "Excel's Unicode text": CSV.replace(",", "\t").encode("utf-16"),
    "decimal commas": CSV.replace(",", ";").replace(".", ","),
    "thousands points": "gene;S1;S2\nA;1.234,5;2\nB;-3;\nC;7;8\n",
    "thousands commas": CSV.replace("1234.5", '"1,234.5"'),
    "thousands spaces": CSV.replace("1234.5", "1\u00a0234.5"),
    "minus sign": CSV.replace("-", "−"),
    "title": "Counts, batch 2\n\n" + CSV,
    "padded title": "Counts,,\n,,\n" + CSV,
    "export details": "Exported by,Ann\nRun,12\n" + CSV,
    "sep line": "sep=,\n" + CSV,
    "comments": "# made with a, b, c\n" + CSV + "# end\n",
    "commented header": "# from biom\n" + CSV.replace("gene", "#OTU ID"),
    "group names above": ",Case,Control\n" + CSV,
    "empty rows": CSV.replace("\nB", "\n\n , ,\nB") + ",,\n",
    "extra spaces": CSV.replace(",", " , "),
    "trailing separator": CSV.replace("\n", ",\n"),
    "footnote": CSV + "Values are raw counts,,\n",
    "missing-value code": CSV.replace("-3,", "-3,Undetermined"),
    "write.table": '"S1" "S2"\n"A" 1234.5 2\n"B" -3 NA\n"C" 7 8\n',
    "write.csv with row numbers": '"","gene","S1","S2"\n"1","A",1234.5,2\n"2","B",-3,NA\n"3","C",7,8\n',
    "filtered row numbers": ",gene,S1,S2\n3,A,1234.5,2\n17,B,-3,\n20,C,7,8\n",
    "row of outcomes": CSV.replace("A,", "Label,0,1\nA,"),
    "ids last": "S1,S2,gene\n1234.5,2,A\n-3,,B\n7,8,C\n",
    "annotation": "gene,Entrez ID,S1,Length,hint,S2,Sum\nA,1,1234.5,9,x,2,5\nB,2,-3,9,,,5\nC,3,7,9,z,8,5\n",
    "summary rows": CSV + "__no_feature,5,5\nTotal,1238.5,10\n",
    "GCT 1.2": GCT_1_2,
    "GCT 1.3": "#1.3\n3\t2\t1\t1\nid\tn\tS1\tS2\nage\t-\t50\t60\nA\t1\t1234.5\t2\nB\t2\t-3\t\nC\t3\t7\t8\n",
    "series matrix": SERIES_MATRIX,
    "long": SMALL_ASSAY_LONG_CSV,
}

# The content of a file, and a pattern for its error message.
INVALID_FILES = {
    "text cell": (CSV.replace(",8", ",<LOD"), r"row 'C' \(line 4\), column 'S2' holds '<LOD'"),
    "censored column": ("gene,S1,S2\nA,<LOD,1\nB,<LOD,2\n", "'<LOD'"),
    "infinity": (CSV.replace(",8", ",inf"), "not a finite number"),
    "Python literal": (CSV.replace(",8", ",1_0"), "'1_0'"),
    "duplicate sample": (CSV.replace("S2", "S1"), "repeats 'S1'"),
    "duplicate feature": (CSV.replace("C,", "A,"), r"repeats 'A' \(lines 2 and 4\)"),
    "duplicate NPX": (SMALL_ASSAY_LONG_CSV + "S1,A,3\n", "Line 7 gives a second value"),
    "unnamed column": ("gene,,S2\nA,1,2\n", "Column 2 has values but no name"),
    "short header": ("gene,S1\nA,1,2\nB,3,4\n", "one name short"),
    "long header": ("gene,S1,S2\nA,1\nB,2\n", "No row has a cell for the column 'S2'"),
    "truncated row": (CSV[:-3], "Line 4 has 2 cells"),
    "short row between spaces": ("gene S1 S2\nA 1\nB 2 3\nC 2 3\n", "Line 2 has 2 cells"),
    "long row": (CSV + "D,1,2,5\n", "cells"),
    "no id": (CSV + ",1,2\n", "Line 5 has no id"),
    "no header": ("A,1,2\nB,3,4\n", "looks like values"),
    "no id column": ("S1,S2\n1,2\n3,4\n", "feature_id="),
    "ambiguous comma": ('gene,S1,S2\nA,"1,234",12\n', "decimal="),
    "ambiguous point": ("gene\tS1\tS2\nA\t1.234\t987\n", "decimal="),
    "mixed decimal marks": ("gene\tS1\tS2\nA\t31.2\t32,563\n", "'32,563'"),
    "unclosed quote": (CSV.replace("B", '"B'), "Line 3 has a quotation mark"),
    "truncated gzip": (gzip.compress(CSV.encode())[:-9], "truncated"),
    "truncated GCT": (GCT_1_2.rsplit("C\t", 1)[0], "states 3 rows"),
    "truncated series matrix": (SERIES_MATRIX.rsplit("!", 1)[0], "truncated"),
    "series matrix without values": (
        "!series_matrix_table_begin\nID_REF\tG1\n!series_matrix_table_end\n",
        "supplementary file",
    ),
    "empty": ("\n", "empty"),
    "only a header": ("gene,S1\n", "no rows"),
    "binary": (bytes(range(256)), "not plain text"),
    "sample sheet": ("sample,group\nS1,Case\n", "sample sheet"),
    "test results": ("gene,logFC,t,P.Value,B\nA,1,2,0.1,3\n", "results of a test"),
    "several quantities": ("gene,Coverage,FPKM,TPM\nA,1,2,3\n", "quantities for one sample: 'FPKM', 'TPM'"),
    "no targets": ("Well,Fluor,Target,Sample,Cq\nA1,SYBR,,S1,20\nA2,SYBR,,S1,30\n", "'Target' is empty"),
    "QuantStudio setup": (
        "[Sample Setup]\nWell\tSample Name\n1\tS1\n",
        r"QuantStudio export without \[Results\]",
    ),
    "PlexSet": ("CodeClass,Name,Count\nEndogenous1s,A,1\nEndogenous2s,A,2\n", "PlexSet"),
    "DIA-NN main report": ("Run\tProtein.Group\tPrecursor.Id\nS1\tA\tx\n", "DIA-NN's main report.*pg_matrix"),
    "QIIME 2 sheet": ("id\tsite\n#q2:types\tcategorical\nS1\ta\n", "QIIME 2 sample sheet"),
    "Matrix Market": ("%%MatrixMarket matrix\n1 1 1\n", "Matrix Market"),
    "FASTQ": ("@read\nACGT\n+\nFFFF\n", "FASTQ"),
    "HDF5": (b"\x89HDF\r\n", "HDF5"),
    "corrupt xls": (b"\xd0\xcf\x11\xe0", "not a readable workbook"),
}

# Each of these holds the value 1 for feature A in sample S1, and controls.
FILES_WITH_CONTROLS = {
    "Olink sample type": "SampleID,Sample_Type,Assay,NPX\nS1,SAMPLE,A,1\nC1,CONTROL,A,2\nC1,CONTROL,A,3\n",
    "Olink sample name": "SampleID,Assay,NPX\nS1,A,1\nCONTROL,A,2\n",
    "Olink assay": "SampleID,Assay,NPX\nS1,A,1\nS1,Incubation control 1,2\n",
    "Olink wide": "Assay,A,Inc Ctrl 1,Plate ID\nOlinkID,OID1,OID2,\nS1,1,2,p\nPlate LOD,1,1,p\n",
    "Bio-Rad": "Well,Target,Content,Sample,Cq\nA1,A,Unkn-01,S1,1\nA2,A,Pos Ctrl-01,S1,9\nA3,A,Neg Ctrl,,9\n",
    "named well": "Sample,Target,Cq\nS1,A,1\nPos Ctrl,A,9\nH2O,A,38\n",
    "NanoString": "Name,S1\nA,1\nPOS_A(128),9\nPOS_B(32),3\nNEG_A(0),0\n",
    "nSolver": "Probe Name,Class Name,Avg Count,%CV,S1\nA,Endogenous,4,5,1\nB,SpikeIn,4,5,6\n",
    "wide Ct": "Target,S1,NTC\nA,1,39\n",
    "SomaScan": (
        "^HEADER\n^TABLE_BEGIN\n\t\tSeqId\tA\tB\n\t\tType\tProtein\tSpuriomer\nSampleId\tSampleType\n"
        "S1\tSample\t\t1\t2\nC\tCalibrator\t\t3\t4\nC\tQC\t\t3\t4\n"
    ),
}

LAYOUT_SUMMARIES = json.loads((LAYOUTS_DIRECTORY / "expected.json").read_text())
UNSUPPORTED_LAYOUTS = {
    "lightcycler.txt": "LightCycler.*no target column",
    "matrix.rds": r"\.rds",
    "tenx": "10x",
}
ASSAY_LAYOUTS = sorted(LAYOUT_SUMMARIES.keys() - {*UNSUPPORTED_LAYOUTS, "qiime2_metadata.tsv"})
LAYOUT_PRESETS = {
    "quantstudio_sections.txt": "raw_ct",
    "cfx_no_target.csv": "raw_ct",
    "openarray.csv": "raw_ct",
    "ct_codes.csv": "raw_ct",
    "olink_wide.xlsx": "log",
    "olink_long.parquet": "log",
    "maxquant_proteinGroups.txt": "intensity",
    "diann_short_rows.tsv": "intensity",
    "somascan.adat": "intensity",
    "metaphlan3.txt": "proportion",
}


@pytest.mark.parametrize("content", EQUIVALENT_FILES.values(), ids=EQUIVALENT_FILES)
def test_read_assay_equivalent_files(write_file, content):
    assert_frame_equal(read_assay(write_file(content)), SMALL_ASSAY, check_exact=True)


@pytest.mark.parametrize(("content", "message"), INVALID_FILES.values(), ids=INVALID_FILES)
def test_read_assay_error_names_file_and_cause(write_file, content, message):
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        read_assay(write_file(content))


@pytest.mark.parametrize("content", FILES_WITH_CONTROLS.values(), ids=FILES_WITH_CONTROLS)
def test_read_assay_drops_controls(write_file, content):
    assert read_assay(write_file(content)).to_dict() == {"S1": {"A": 1}}


@pytest.mark.parametrize("name", ASSAY_LAYOUTS)
def test_read_assay_vendor_layouts(name):
    expected = LAYOUT_SUMMARIES[name]
    assay = read_assay(LAYOUTS_DIRECTORY / name)
    assert get_source_preset(assay) == LAYOUT_PRESETS.get(name)
    if expected.get("samples_in_rows"):
        assay = assay.T
    assert assay.shape == (expected["features"], expected["samples"])
    assert np.nansum(assay.to_numpy()) == pytest.approx(expected["sum"], abs=1e-6)
    if "first_feature" in expected:
        assert assay.index[0] == expected["first_feature"]
        assert assay.columns[0] == expected["first_sample"]


@pytest.mark.parametrize(("name", "message"), UNSUPPORTED_LAYOUTS.items())
def test_read_assay_names_unsupported_layout(name, message):
    with pytest.raises(InputError, match=message):
        read_assay(LAYOUTS_DIRECTORY / name)


@pytest.mark.parametrize("path", ["no such file.csv", "", "x" * 5000, None, 3, [], SMALL_ASSAY])
def test_read_assay_rejects_invalid_path(path):
    with pytest.raises(InputError):
        read_assay(path)
