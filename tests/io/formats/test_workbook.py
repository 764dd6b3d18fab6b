import datetime
import zipfile
from pathlib import Path

import openpyxl
import pytest
from pandas.testing import assert_frame_equal

from detectpanel_py import InputError, PanelWarning, read_assay, read_metadata
from tests.io.examples import SMALL_ASSAY

WORKBOOKS_DIRECTORY = Path(__file__).parents[1] / "workbooks"
NOTE_ROWS = [["Read me first"]]
ASSAY_ROWS = [["A title"], [], ["gene", "S1", "S2"], ["A", 1234.5, 2], ["B", "-3"], ["C", 7, 8]]


@pytest.fixture
def write_workbook(tmp_path):
    """Return a function that saves rows by sheet title. A sheet with the title "hidden" is hidden."""

    def write_sheets(**rows_by_title):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for title, rows in rows_by_title.items():
            worksheet = workbook.create_sheet(title)
            worksheet.sheet_state = "hidden" if title == "hidden" else "visible"
            for row in rows:
                worksheet.append(row)
        path = tmp_path / "book.xlsx"
        workbook.save(path)
        return path

    return write_sheets


def test_read_assay_skips_sheet_of_notes(write_workbook):
    assert_frame_equal(read_assay(write_workbook(Notes=NOTE_ROWS, Counts=ASSAY_ROWS)), SMALL_ASSAY)


def test_read_assay_requires_sheet_for_several_tables(write_workbook):
    path = write_workbook(Notes=NOTE_ROWS, Counts=ASSAY_ROWS, Other=[["gene", "S9"], ["Z", 9]])
    with pytest.raises(InputError, match="sheet="):
        read_assay(path)
    assert_frame_equal(read_assay(path, sheet="counts"), SMALL_ASSAY)


@pytest.mark.parametrize(("ignored_title", "title"), [("hidden", "Plate"), ("Multicomponent", "Results")])
def test_read_assay_selects_visible_or_results_sheet(write_workbook, ignored_title, title):
    sheets = {
        ignored_title: [["gene", "S9"], ["Z", 9]],
        title: [["Well", "Sample", "Target", "Cq"], [1, "S1", "A", 20.5]],
    }
    assert read_assay(write_workbook(**sheets)).to_dict() == {"S1": {"A": 20.5}}


def test_read_assay_reports_date_ids_and_formula_errors(write_workbook):
    rows = [["gene", "S1", "S2"], [datetime.date(2020, 9, 2), 1234.5, 2], ["B", "#DIV/0!"], ["C", 7, 8]]
    path = write_workbook(Counts=rows)
    with pytest.raises(InputError, match="'#DIV/0!'"), pytest.warns(PanelWarning, match="2020-09-02"):
        read_assay(path)


def test_read_assay_rejects_ambiguous_number_stored_as_text(write_workbook):
    path = write_workbook(Counts=[["gene", "S1", "S2"], ["A", "7.653", 596]])
    with pytest.raises(InputError, match="decimal="):
        read_assay(path)


def test_read_assay_accepts_stored_fraction_beside_text(write_workbook):
    path = write_workbook(Counts=[["gene", "S1", "S2"], ["A", 7.653, "596"]])
    assert read_assay(path).loc["A", "S1"] == 7.653


def test_read_assay_rejects_distant_cell_before_allocation(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = "gene"
    workbook.active["XFD1048576"] = 1
    workbook.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="spreadsheet cells"):
        read_assay(tmp_path / "book.xlsx")


def test_read_assay_rejects_other_zip_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "table.qza", "w") as archive:
        archive.writestr("data/feature-table.biom", "")
    with pytest.raises(InputError, match=r"zip archive of 'data/feature-table\.biom'"):
        read_assay(tmp_path / "table.qza")


def test_read_metadata_formats_dates_as_iso(write_workbook):
    path = write_workbook(Samples=[["sample", "drawn"], [1005, datetime.date(2020, 3, 4)]])
    assert read_metadata(path).to_dict() == {"drawn": {"1005": "2020-03-04"}}


@pytest.mark.parametrize("name", ["book.xls", "book.ods"])
def test_read_metadata_xls_and_ods(name):
    assert read_metadata(WORKBOOKS_DIRECTORY / name).to_dict("index") == {
        "1005": {"drawn": "2020-03-04", "IL6": 1.5},
        "S2": {"drawn": "2021-12-31", "IL6": 2},
    }
