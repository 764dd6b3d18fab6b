from pathlib import Path

import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse

import detectpanel_py as dp
from detectpanel_py.cli.inputs import read_cohort, read_feature_map

pytestmark = pytest.mark.usefixtures("no_figures")

WORKBOOK_COMMAND = "discover book.xlsx book.xlsx --outcome group --min-auc 0.6 --out out"


@pytest.fixture
def h5ad_file(project):
    matrix = sparse.csr_matrix(project.counts.T)
    features = pd.DataFrame(index=project.counts.index)
    AnnData(matrix * 2, project.metadata.copy(), features, layers={"raw": matrix}).write("data.h5ad")
    return "data.h5ad"


@pytest.fixture
def workbook(project):
    with pd.ExcelWriter("book.xlsx") as writer:
        project.counts.to_excel(writer, sheet_name="reads")
        project.metadata.to_excel(writer, sheet_name="patients")


def test_read_cohort_leaves_an_h5ad_file_on_disk(h5ad_file):
    counts, _ = read_cohort({"counts": h5ad_file})
    assert counts.isbacked


def test_read_cohort_reads_a_layer_of_an_h5ad_file(project, h5ad_file, run_command):
    run_command(f"discover {h5ad_file} --outcome group --min-auc 0.6 --layer raw --out out")
    assert dp.load_model("out/panel.json").formula() == project.fit.final_model.formula()
    assert run_command(f"predict out {h5ad_file}").out == run_command("predict out counts.csv").out


def test_read_cohort_reads_both_tables_from_one_workbook(project, workbook, run_command):
    run_command(f"{WORKBOOK_COMMAND} --sheet reads --metadata-sheet patients")
    assert Path("out/panel.json").read_text() == project.fit.final_model.to_json()


@pytest.mark.parametrize(
    ("typed_option", "missing_option"),
    [("--sheet reads", "--metadata-sheet"), ("--metadata-sheet patients", "--sheet")],
)
def test_read_cohort_names_the_missing_sheet_option(workbook, run_command, typed_option, missing_option):
    assert missing_option in run_command(f"{WORKBOOK_COMMAND} {typed_option}", 2).err


@pytest.mark.parametrize(
    "content",
    [
        pytest.param("entrez,symbol\n2,A2M\n1,A1BG\n", id="plain"),
        pytest.param('"","entrez","symbol"\n"1",2,"A2M"\n"2",1,"A1BG"\n', id="row numbers"),
        pytest.param("2,A2M\n1,A1BG\n", id="no header"),
    ],
)
def test_read_feature_map_pairs_each_id_with_its_symbol(tmp_path, content):
    path = tmp_path / "map.csv"
    path.write_text(content)
    probes = pd.DataFrame({"S1": [10.0, 20.0]}, ["1", "2"])
    genes = dp.collapse_probes(probes, read_feature_map(str(path)))
    assert genes["S1"].to_dict() == {"A1BG": 10, "A2M": 20}
