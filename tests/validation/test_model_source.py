"""An export directory as the model of a validation."""

import shutil

import pytest

import detectpanel_py as dp
from detectpanel_py.validation.independence import TECHNICAL
from tests.validation.simulated import add_measurement_noise, shuffle_and_rename, simulate_cohort


@pytest.fixture(scope="module")
def original_export(fit, tmp_path_factory):
    return dp.export_results(fit, tmp_path_factory.mktemp("original"))


@pytest.fixture
def export_directory(original_export, tmp_path):
    """A copy of the export that a test may damage."""
    return shutil.copytree(original_export, tmp_path / "export")


@pytest.mark.parametrize("line_ending", [b"\r\n", b"\r"])
def test_validate_external_reads_an_export_with_other_line_endings(export_directory, line_ending):
    for path in export_directory.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", line_ending))
    values, metadata = simulate_cohort(0)
    remeasured_cohort = shuffle_and_rename(add_measurement_noise(values), metadata)
    assert dp.validate_external(export_directory, *remeasured_cohort).rung == TECHNICAL


@pytest.mark.parametrize("file_name", ["fingerprint.json", "panel.json", "run.json"])
def test_validate_external_names_a_truncated_file(export_directory, file_name):
    path = export_directory / file_name
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(dp.InputError, match=file_name):
        dp.validate_external(export_directory, *simulate_cohort(1), "group")


@pytest.mark.parametrize("file_names", [["fingerprint.json"], ["run.json", "result.json"]])
def test_validate_external_warns_of_a_deleted_file(export_directory, file_names):
    for file_name in file_names:
        (export_directory / file_name).unlink()
    with pytest.warns(dp.PanelWarning, match=file_names[0]):
        result = dp.validate_external(export_directory, *simulate_cohort(1), "group")
    assert result.independent is None
