"""The argument `attachments` of `export_results`."""

import pytest

import detectpanel_py as dp

pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.fixture(scope="module")
def discovery(make_counts, quick_discovery):
    return quick_discovery(*make_counts())


def test_export_results_copies_an_attachment_and_keeps_it_in_later_exports(discovery, tmp_path):
    script_path = tmp_path / "analysis.py"
    script_path.write_bytes(b"\xff any bytes")
    directory = dp.export_results(discovery, tmp_path / "out", attachments=script_path)
    assert (directory / "analysis.py").read_bytes() == b"\xff any bytes"

    dp.export_results(discovery, directory)
    assert (directory / "analysis.py").read_bytes() == b"\xff any bytes"


@pytest.mark.parametrize(("name", "message"), [("absent", "Cannot read"), ("out/panel.json", "already has")])
def test_export_results_refuses_a_missing_or_clashing_attachment(discovery, tmp_path, name, message):
    directory = dp.export_results(discovery, tmp_path / "out")
    with pytest.raises(dp.InputError, match=message):
        dp.export_results(discovery, directory, attachments=[tmp_path / name])


@pytest.mark.parametrize("attachment_directory", ["out", "elsewhere"])
def test_export_results_never_removes_a_preexisting_file(discovery, tmp_path, attachment_directory):
    output_directory = tmp_path / "out"
    for directory in (output_directory, tmp_path / "elsewhere"):
        directory.mkdir()
        (directory / "counts.csv").write_text("the only copy")
    discovery.final_model.save(output_directory / "panel.json")
    attachment = tmp_path / attachment_directory / "counts.csv"

    dp.export_results(discovery, output_directory, attachments=attachment)
    dp.export_results(discovery, output_directory, attachments=attachment)
    dp.export_results(discovery.nested, output_directory, overwrite=True)

    assert (output_directory / "counts.csv").read_text() == "the only copy"
    assert dp.load_model(output_directory / "panel.json").features == discovery.final_panel
