"""A second export loses nothing, and an export is read whatever its newlines."""

import csv
import io
import json
import shutil
import stat
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.cli import main
from detectpanel_py.export import transaction
from detectpanel_py.serialization.manifest import is_intact
from tests.export.helpers import read_files

STORED_DIRECTORY = Path(__file__).parents[1] / "stored"

needs_permission_bits = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")


@pytest.fixture(scope="module")
def fits(make_counts, quick_discovery):
    """Discoveries of one cohort, with different panels."""
    with warnings.catch_warnings(action="ignore", category=dp.PanelWarning):
        return [quick_discovery(*make_counts(), panel_size=size) for size in (3, 2, 1)]


@pytest.fixture(scope="module")
def template_directory(fits, tmp_path_factory):
    return dp.export_results(fits[0], tmp_path_factory.mktemp("template"))


@pytest.fixture
def directory(template_directory, tmp_path):
    """An export of `fits[0]` that the test may modify."""
    return shutil.copytree(template_directory, tmp_path / "out")


def read_manifest(directory):
    return json.loads((directory / "run.json").read_text("utf-8"))


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def is_complete(directory):
    return all(is_intact(directory, name) for name in read_manifest(directory)["files"])


@pytest.mark.parametrize("options", [{}, {"overwrite": True}, {"overwrite": True, "save_model": False}])
def test_export_results_backs_up_replaced_model_with_its_files(fits, directory, make_counts, options):
    earlier_files = read_files(directory)
    with pytest.warns(dp.PanelWarning, match=r"another model.*earlier_exports.1"):
        dp.export_results(fits[1], directory, **options)
    backup = directory / "earlier_exports" / "1"
    assert read_files(backup) == earlier_files
    assert dp.validate_external(backup, *make_counts()).independent is False


def test_export_results_backs_up_each_replaced_model(fits, directory):
    for fit in fits[0], fits[1], fits[1], fits[2]:
        dp.export_results(fit, directory)
    backups = sorted(directory.glob("earlier_exports/*/panel.json"))
    assert [dp.load_model(path).features for path in backups] == [fit.final_panel for fit in fits[:2]]


def test_export_results_completes_backup_of_killed_export(fits, directory, monkeypatch):
    earlier_files = read_files(directory)
    with monkeypatch.context() as patch:
        patch.setattr(transaction, "finish_transaction", lambda directory: None)
        dp.export_results(fits[1], directory)
    dp.export_results(fits[1], directory)
    assert read_files(directory / "earlier_exports" / "1") == earlier_files


def test_export_results_keeps_and_updates_attachment(fits, tmp_path):
    script = tmp_path / "validation_notes.csv"  # A generated file could have such a name.
    script.write_text("first")
    directory = dp.export_results(fits[0], tmp_path / "out", attachments=script)
    for fit in fits:
        dp.export_results(fit, directory)
    assert (directory / script.name).read_text() == "first"
    assert read_manifest(directory)["attachments"] == [script.name]
    script.write_text("second")
    dp.export_results(fits[2], directory, attachments=script)
    assert (directory / script.name).read_text() == "second"


@needs_permission_bits
def test_export_results_keeps_permissions(fits, directory):
    (directory / "fingerprint.json").chmod(0o600)
    (directory / "panel.json").chmod(0o444)
    default_mode = get_mode(directory / "run.json")
    dp.export_results(fits[1], directory)
    assert get_mode(directory / "fingerprint.json") == 0o600
    assert get_mode(directory / "panel.json") == 0o444
    assert get_mode(directory / "run.json") == default_mode


@needs_permission_bits
def test_export_results_keeps_attachment_private(fits, tmp_path):
    private_file = tmp_path / "private.txt"
    private_file.touch(0o600)
    directory = dp.export_results(fits[1], tmp_path / "out", attachments=private_file)
    assert get_mode(directory / "private.txt") == 0o600


def test_export_results_serializes_concurrent_writers(fits, tmp_path, monkeypatch):
    barrier = threading.Barrier(len(fits))

    def lock_after_barrier(directory):
        barrier.wait()
        return transaction.lock_directory(directory)

    monkeypatch.setattr("detectpanel_py.export.results.lock_directory", lock_after_barrier)
    with ThreadPoolExecutor(len(fits)) as executor:
        list(executor.map(lambda fit: dp.export_results(fit, tmp_path), fits))
    exports = [path.parent for path in tmp_path.rglob("panel.json")]
    assert sorted(len(dp.load_model(path / "panel.json").features) for path in exports) == [1, 2, 3]
    assert all(map(is_complete, exports))
    assert not list(tmp_path.glob(".*"))


def test_export_results_times_out_on_locked_directory(fits, directory, monkeypatch):
    monkeypatch.setattr(transaction, "LOCK_TIMEOUT_SECONDS", 0)
    with transaction.lock_directory(directory), pytest.raises(dp.InputError, match="Another export"):
        dp.export_results(fits[1], directory)
    assert dp.load_model(directory / "panel.json").features == fits[0].final_panel


@pytest.mark.parametrize(
    "convert",
    [
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: content.replace(b"\n", b"\r"),
        lambda content: b"\xef\xbb\xbf" + content.rstrip(b"\n"),
    ],
    ids=["crlf", "cr", "bom"],
)
def test_export_stays_intact_after_newline_conversion(fits, tmp_path, make_counts, convert, no_figures):
    dp.export_results(fits[0], tmp_path, report=True)
    for path in tmp_path.iterdir():
        path.write_bytes(convert(path.read_bytes()))
    counts, metadata = make_counts()
    assert dp.validate_external(tmp_path, counts + 1, metadata).independent is False
    assert dp.recalibrate(tmp_path).formula() == dp.recalibrate(fits[0]).formula()
    dp.write_report(tmp_path, tmp_path / "report.html")
    assert is_complete(dp.export_results(fits[0], tmp_path, report=True))


@pytest.mark.parametrize("name", ["panel.json", "fingerprint.json", "result.json", "run.json"])
@pytest.mark.parametrize("length", [0, 300])
def test_reading_export_names_truncated_file(directory, make_counts, name, length):
    (directory / name).write_bytes((directory / name).read_bytes()[:length])
    with pytest.raises(dp.InputError, match=name):
        dp.validate_external(directory, *make_counts(1))
        dp.recalibrate(directory)


@pytest.mark.parametrize("value", [None, 1.5, [[]]])
@pytest.mark.parametrize("field", ["format", "kind", "cohort", "settings", "files", "already_there"])
def test_read_manifest_rejects_invalid_field(fits, directory, make_counts, field, value):
    (directory / "run.json").write_text(json.dumps(read_manifest(directory) | {field: value}))
    with pytest.raises(dp.InputError, match=r"run\.json is damaged"):
        dp.validate_external(directory, *make_counts(1))
    with pytest.raises(dp.InputError, match=r"run\.json is damaged"):
        dp.export_results(fits[0], directory)


def test_read_manifest_asks_for_upgrade_on_newer_version(fits, directory):
    manifest = read_manifest(directory)
    manifest["format_version"] += 1
    (directory / "run.json").write_text(json.dumps(manifest))
    with pytest.raises(dp.InputError, match="Upgrade"):
        dp.export_results(fits[0], directory, overwrite=True)


def test_validate_external_rejects_other_model_in_export(fits, directory, make_counts):
    fits[1].final_model.save(directory / "panel.json")
    with pytest.raises(dp.InputError, match=r"panel\.json was changed.*load_model"):
        dp.validate_external(directory, *make_counts(1))
    validation = dp.validate_external(dp.load_model(directory / "panel.json"), *make_counts(1), "group")
    assert validation.identity == fits[1].final_model.identity


def test_validate_external_needs_only_shareable_files(directory, make_counts):
    for name, file_class in read_manifest(directory)["file_classes"].items():
        if file_class != "shareable":
            (directory / name).unlink()
    with pytest.warns(dp.PanelWarning, match=r"fingerprint\.json is missing"):
        assert len(dp.validate_external(directory, *make_counts(1)).predictions) == 40


def read_stored_cohort(release):
    return [
        pd.read_csv(STORED_DIRECTORY / release / name, index_col=0) for name in ("counts.csv", "samples.csv")
    ]


def test_validate_external_recognises_samples_of_earlier_model_saved_again(tmp_path):
    directory = Path(shutil.copytree(STORED_DIRECTORY / "02d6b33/export_original", tmp_path / "out"))
    dp.load_model(directory / "panel.json").save(directory / "panel.json")
    counts, metadata = read_stored_cohort("02d6b33")
    assert dp.validate_external(directory, counts + 1, metadata).independent is False


@pytest.mark.parametrize("release", ["b678b24", "02d6b33"])
def test_export_results_replaces_earlier_release_only_for_same_cohort(release, tmp_path):
    directory = Path(shutil.copytree(STORED_DIRECTORY / release / "export_original", tmp_path / "out"))
    settings = dp.load_settings(directory)
    counts, metadata = read_stored_cohort(release)
    other_counts = counts.mul(range(10, 10 + len(counts)), axis=0)
    with pytest.raises(dp.InputError, match="another cohort"):
        dp.export_results(dp.discover_panel(other_counts, metadata, **settings), directory)
    dp.export_results(dp.discover_panel(counts, metadata, **settings), directory)
    manifest = read_manifest(directory)
    assert manifest["attachments"] == ["samples.csv"]
    assert is_complete(directory)
    assert set(read_files(directory)) == set(manifest["file_classes"])


def test_predict_command_quotes_carriage_return(directory, make_counts, tmp_path, capsys):
    counts = make_counts(1)[0].rename(columns={"S0": "S0\rretest"})
    counts.to_csv(tmp_path / "new.csv", quoting=csv.QUOTE_NONNUMERIC)
    assert main(["predict", str(directory), str(tmp_path / "new.csv")]) == 0
    assert len(pd.read_csv(io.StringIO(capsys.readouterr().out, newline=""))) == 40
