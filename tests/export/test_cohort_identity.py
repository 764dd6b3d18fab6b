"""An export into a directory that holds another."""

import pytest

import detectpanel_py as dp
from detectpanel_py.cli import main
from tests.export.helpers import read_files


@pytest.fixture(scope="module")
def exported_fit(make_counts, quick_discovery):
    return quick_discovery(*make_counts())


@pytest.fixture
def directory(exported_fit, tmp_path):
    return dp.export_results(exported_fit, tmp_path / "out")


def assert_needs_overwrite(result, directory, **options):
    earlier_files = read_files(directory)
    with pytest.raises(dp.InputError, match=r"Nothing was written.*overwrite=True"):
        dp.export_results(result, directory, **options)
    assert read_files(directory) == earlier_files
    dp.export_results(result, directory, overwrite=True, **options)
    assert read_files(directory) != earlier_files


def test_export_results_needs_overwrite_for_other_cohort_with_same_ids(
    directory, make_counts, quick_discovery
):
    assert_needs_overwrite(quick_discovery(*make_counts(1)), directory)


def test_export_results_needs_overwrite_for_other_outcome(directory, make_counts, quick_discovery):
    counts, metadata = make_counts()
    metadata["old"] = metadata["age"] > 62
    assert_needs_overwrite(quick_discovery(counts, metadata, outcome="old"), directory)


def test_export_results_needs_overwrite_for_other_positive_class(directory, make_counts, quick_discovery):
    assert_needs_overwrite(quick_discovery(*make_counts(), positive="control"), directory)


def test_export_results_needs_overwrite_for_result_without_model(exported_fit, directory):
    assert_needs_overwrite(exported_fit.nested, directory)


def test_export_results_needs_overwrite_without_save_model(exported_fit, directory):
    assert_needs_overwrite(exported_fit, directory, save_model=False)


def test_export_results_rejects_validation_of_other_cohort(exported_fit, make_counts, tmp_path):
    validation = dp.validate_external(exported_fit, *make_counts(1))
    dp.export_results(validation, tmp_path)
    dp.export_results(validation, tmp_path)
    with pytest.raises(dp.InputError, match="another cohort"):
        dp.export_results(dp.validate_external(exported_fit, *make_counts(2)), tmp_path)


@pytest.mark.parametrize("name", ["report.html", "summary.html"])
def test_export_results_moves_report_on_replaced_model(
    exported_fit, directory, make_counts, quick_discovery, name, no_figures
):
    report_content = dp.write_report(exported_fit, directory / name).read_bytes()
    dp.export_results(exported_fit, directory)
    assert (directory / name).exists()
    with pytest.warns(dp.PanelWarning, match="earlier model"):
        dp.export_results(quick_discovery(*make_counts(), panel_size=2), directory)
    assert not (directory / name).exists()
    assert (directory / "earlier_reports" / name).read_bytes() == report_content


def test_commands_need_overwrite_and_validate_with_whole_export(
    make_counts, tmp_path, monkeypatch, capsys, no_figures
):
    monkeypatch.chdir(tmp_path)
    counts, metadata = make_counts()
    other_counts, _ = make_counts(1)
    overlapping_counts = other_counts.copy()
    overlapping_counts.iloc[:, :6] = counts.iloc[:, 10:16].to_numpy()
    tables = {
        "training": counts,
        "other": other_counts,
        "overlapping": overlapping_counts,
        "samples": metadata,
    }
    for name, table in tables.items():
        table.to_csv(f"{name}.csv")

    options = ["samples.csv", "--outcome", "group", "--min-auc", "0.6", "--out", "out"]
    assert main(["discover", "other.csv", *options]) == 0
    assert main(["discover", "training.csv", *options]) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert main(["discover", "training.csv", *options, "--overwrite"]) == 0

    for model_path in "out", "out/panel.json":
        for name, expected_rung in ("overlapping", "not independent"), ("other", "independent cohort"):
            capsys.readouterr()
            main(["validate", model_path, f"{name}.csv", "samples.csv", "--outcome", "group"])
            assert f"Level of evidence: {expected_rung}" in capsys.readouterr().out
