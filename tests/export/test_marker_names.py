"""The argument `marker_names` of `write_report`."""

import html
from dataclasses import replace

import pytest

import detectpanel_py as dp
from detectpanel_py.cli import main
from detectpanel_py.errors import Diagnostic
from tests.export.helpers import read_files

pytestmark = pytest.mark.usefixtures("no_figures")
NAMES = {f"G{number}": f"SYM{number}" for number in range(30)}


@pytest.fixture(scope="module")
def discovery(make_counts, quick_discovery):
    return quick_discovery(*make_counts())


@pytest.fixture(scope="module")
def named_discovery(make_counts, quick_discovery):
    return quick_discovery(*make_counts(), marker_names=NAMES)


def test_later_names_give_the_report_of_a_discovery_that_had_them(discovery, named_discovery, tmp_path):
    report = dp.write_report(discovery, tmp_path / "later.html", marker_names=NAMES)
    assert report.read_text() == dp.write_report(named_discovery, tmp_path / "first.html").read_text()
    assert discovery.final_model.marker_names == discovery.nested.marker_names == {}


def test_later_names_replace_only_the_names_that_they_give(named_discovery, tmp_path):
    first, second, _ = named_discovery.final_panel
    report = dp.write_report(named_discovery, tmp_path / "report.html", marker_names={first: "<b>new"})
    text = report.read_text()
    assert f"&lt;b&gt;new ({first})" in text
    assert f"{NAMES[first]} (" not in text
    assert f"{NAMES[second]} ({second})" in text


def test_diagnostic_that_quotes_an_id_gets_its_name(discovery, tmp_path):
    marker = discovery.final_panel[0]
    warned = replace(discovery, warnings=[Diagnostic("example", f"Marker {marker!r} is odd.")])
    text = html.unescape(dp.write_report(warned, tmp_path / "report.html", marker_names=NAMES).read_text())
    assert f"Marker {marker!r} is odd. The feature {marker!r} is {NAMES[marker]}." in text


def test_names_of_other_features_are_refused(discovery, tmp_path):
    with pytest.raises(dp.InputError, match="`marker_names` has none of the feature ids"):
        dp.write_report(discovery, tmp_path / "report.html", marker_names={"other": "SYM"})
    assert not list(tmp_path.iterdir())


def test_report_command_reads_names_and_leaves_the_export_unchanged(discovery, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    directory = dp.export_results(discovery, "results")
    files = read_files(directory)
    (tmp_path / "names.csv").write_text(
        "id,symbol\n" + "".join(f"{key},{name}\n" for key, name in NAMES.items())
    )
    assert main(["report", "results", "--marker-names", "names.csv"]) == 0
    marker = discovery.final_panel[0]
    assert f"{NAMES[marker]} ({marker})" in (tmp_path / "report.html").read_text()
    assert read_files(directory) == files
