"""README.txt, the index of an export."""

import json
import re
import shutil
import warnings
from fnmatch import fnmatch
from pathlib import Path

import pytest

import detectpanel_py as dp
from detectpanel_py.cli import main
from detectpanel_py.export.table_descriptions import TABLE_DESCRIPTIONS
from detectpanel_py.serialization.manifest import is_intact
from detectpanel_py.serialization.result_file import read_result
from tests.export.helpers import read_files

pytestmark = pytest.mark.usefixtures("no_figures")
STORED_DIRECTORY = Path(__file__).parents[1] / "stored" / "02d6b33"


@pytest.fixture(scope="module")
def discovery(make_counts, quick_discovery):
    return quick_discovery(*make_counts())


@pytest.mark.parametrize(("report", "expected"), [(True, "report.html"), (False, "nested_performance.csv")])
def test_index_names_the_file_to_open_first(discovery, tmp_path, report, expected):
    dp.export_results(discovery, tmp_path, report=report)
    assert f"Open {expected} first." in (tmp_path / "README.txt").read_text()
    assert is_intact(tmp_path, "README.txt")


def test_index_is_replaced_and_still_lists_an_earlier_attachment(discovery, tmp_path):
    script_path = tmp_path / "analysis.py"
    script_path.write_text("pass")
    directory = dp.export_results(discovery, tmp_path / "out", report=True, attachments=script_path)
    dp.export_results(discovery, directory)
    assert [path.name for path in directory.glob("README*")] == ["README.txt"]
    shareable_text, patient_level_text = (directory / "README.txt").read_text().split("Patient-level files")
    assert "report.html" not in shareable_text
    assert "\nanalysis.py " in patient_level_text


@pytest.mark.parametrize("name", ["README.txt", "readme.TXT"])
def test_index_takes_another_name_than_a_users_file(discovery, tmp_path, name):
    (tmp_path / name).write_text("my notes")
    for _ in range(2):
        dp.export_results(discovery, tmp_path)
    assert (tmp_path / name).read_text() == "my notes"
    file_classes = json.loads((tmp_path / "run.json").read_text())["file_classes"]
    assert {key: value for key, value in file_classes.items() if "README" in key.upper()} == {
        "README_2.txt": "shareable"
    }


def test_index_gives_its_name_to_an_attachment(discovery, tmp_path):
    (tmp_path / "README.txt").write_text("my notes")
    directory = dp.export_results(discovery, tmp_path / "out")
    dp.export_results(discovery, directory, attachments=tmp_path / "README.txt")
    dp.export_results(discovery, directory)
    assert (directory / "README.txt").read_text() == "my notes"
    assert is_intact(directory, "README_2.txt")
    assert json.loads((directory / "run.json").read_text())["file_classes"]["README.txt"] == "patient-level"


def test_edited_index_is_kept_and_does_not_block_a_command(tmp_path, make_counts, capsys):
    make_counts()[1].to_csv(tmp_path / "samples.csv")
    directory = tmp_path / "out"
    arguments = ["design", str(tmp_path / "samples.csv"), "--outcome", "group", "--out", str(directory)]
    assert main(arguments) == 0
    assert capsys.readouterr().out.endswith(f"{directory / 'README.txt'}\n")
    (directory / "README.txt").write_text("my notes")
    assert main(arguments) == 0
    assert capsys.readouterr().out.endswith(f"{directory / 'README_2.txt'}\n")
    assert (directory / "README.txt").read_text() == "my notes"


def test_export_of_an_earlier_release_gets_an_index(tmp_path):
    stored_export = min(STORED_DIRECTORY.glob("export_*"))
    directory = shutil.copytree(stored_export, tmp_path / "out")
    assert "README.txt" not in read_files(directory)
    with warnings.catch_warnings(action="error", category=dp.PanelWarning):
        dp.export_results(read_result(directory), directory)
    assert is_intact(directory, "README.txt")


def test_reference_page_lists_every_table():
    page = (Path(__file__).parents[2] / "docs/reference/export-files.md").read_text(encoding="utf-8")
    patterns = [name.replace("_N_", "_*_") for name in re.findall(r"(?m)^\| `(\S+)\.csv` \| It", page)]
    assert [name for name in TABLE_DESCRIPTIONS if not any(fnmatch(name, item) for item in patterns)] == []
