"""Tokens are planted in ids and in the sample sheet, and every written file is searched for them."""

import base64
import json
import re
import warnings
from dataclasses import fields
from importlib import import_module
from inspect import formatannotation
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.cli import main
from detectpanel_py.export.policy import get_file_declaration
from detectpanel_py.export.report_file import build_report_header
from detectpanel_py.records import STORED_CLASSES
from detectpanel_py.registry import RESULT_TYPES
from detectpanel_py.serialization.result_file import read_result

STORED_DIRECTORY = Path(__file__).parents[1] / "stored" / "02d6b33"
SHAREABLE_NAMES = {
    "panel.json",
    "report.html",
    "run.json",
    "assay_sheet.csv",
    "assay_sheet.txt",
    "README.txt",
}
DATE_PATTERN = r"20\d\d-\d\d-\d\d"
# Subject ids, rare values of unused columns and dates may be in no file.
CONFIDENTIAL_PATTERN = rf"SUBJ\w*|UNUSED\w*|{DATE_PATTERN}"
NOT_SHAREABLE_PATTERN = rf"{CONFIDENTIAL_PATTERN}|SMPL\w*|RARE\w*|(?<![\d.])103\.25"
SETTINGS = {"preset": "log", "strategy": "accurate", "outer_v": 3, "outer_repeats": 1, "n_jobs": 1}
SAMPLE_COUNT = 72


def build_cohort(seed):
    """Return values and metadata in which everything confidential starts with an upper-case token."""
    rng = np.random.default_rng(seed)
    index = np.arange(SAMPLE_COUNT)
    is_case = index % 2
    sample_ids = [f"SMPL{seed}x{number}" for number in index]
    values = rng.normal(8, 1, (24, SAMPLE_COUNT)) + np.linspace(0, 4, 24)[:, None]
    values[:3] += 1.6 * is_case
    values[3:5] += 1.5 * np.array([index % 3 == 1, index % 3 == 2])
    values[1:, 20] = np.nan  # The quality check flags this sample.
    subjects = index // 4 * 2 + is_case
    is_rare = np.isin(index, [0, 2, 1, 3, 5, 7])  # six samples, but three subjects
    metadata = {
        "group": np.where(is_case, "case", "control"),
        "subtype": np.array(["luminal", "basal", "her2"])[index % 3],
        "months": rng.exponential(30 * np.exp(8 - values[0]) + 1).round(3) + 0.001,
        "dead": (rng.random(SAMPLE_COUNT) < 0.7).astype(int),
        "patient": [f"SUBJ{seed}x{subject}" for subject in subjects],
        "age": np.where(index == 3, 103.25, rng.normal(60, 8, SAMPLE_COUNT).round(1)),
        "site": np.where(is_rare, "RAREsite", np.array(["north", "south", "west"])[index // 4 % 3]),
        "collected": pd.date_range("2019-01-03", periods=SAMPLE_COUNT, freq="9D").strftime("%Y-%m-%d"),
        "run_day": np.array(["2020-02-03", "2020-03-04", "2020-04-05"])[index // 4 % 3],
        "remark": [f"UNUSED{number}" for number in index],
        "exposure": np.where(is_rare, "UNUSEDlevel", "none"),
        "ward": np.where((index < 16) & (is_case == 1), "UNUSEDward", "outpatient"),
    }
    metadata = pd.DataFrame(metadata, pd.Index(sample_ids, name="sample"))
    metadata.loc[sample_ids[30], ["group", "subtype", "dead"]] = None
    metadata.loc[f"SMPL{seed}xUnmeasured"] = metadata.iloc[-1]
    return pd.DataFrame(values, [f"G{number}" for number in range(24)], sample_ids), metadata


@pytest.fixture(scope="module")
def results():
    """One result of each kind, by name."""
    training = build_cohort(1)
    values, metadata = training
    new = build_cohort(2)
    new_values, new_metadata = new
    with warnings.catch_warnings(action="ignore", category=dp.PanelWarning):
        fit = dp.discover_panel(*training, "group", **SETTINGS)
        survival = dp.discover_panel(*training, "dead", time="months", covariates=["age", "site"], **SETTINGS)
        cohort = {"counts": new_values, "metadata": new_metadata, "role": "same disease"}
        return {
            "discovery": fit,
            "nested": fit.nested,
            "classes": dp.discover_panel(*training, "subtype", classes="all", **SETTINGS),
            "survival": survival,
            "external": dp.validate_external(fit, *new, subgroup="site"),
            "external_by_day": dp.validate_external(survival, *new, subgroup="run_day"),
            "external_by_subject": dp.validate_external(fit, *new, subgroup="patient"),
            "repeated": dp.validate_external(fit, *training),
            "cohorts": dp.validate_cohorts(fit, {"second": cohort}),
            "temporal": dp.validate_temporal(*training, "group", date="collected", **SETTINGS),
            "studies": dp.leave_one_study_out(*training, "group", study="site", **SETTINGS),
            "studies_by_day": dp.leave_one_study_out(*training, "group", study="run_day", **SETTINGS),
            "permutation": dp.permutation_test(*training, "group", n_permutations=3, **SETTINGS),
            "design": dp.check_design(metadata, "group"),
            "recalibrated": dp.recalibrate(fit, *new),
            "transferred": dp.transfer_model(fit, new_values + 1, new_metadata),
            "paired": dp.transfer_model(fit, values.iloc[:, 21:60] + 1, paired_with=values),
            "swapped": dp.swap_markers(fit, values, {fit.final_panel[0]: "G5"}),
            "substitutes": dp.substitutes(fit, values, top=1),
            "comparison": dp.compare_panels({"panel": fit, "G0": "G0"}, *new),
            "plan": dp.plan_validation(fit, prevalence=0.2, min_auc=0.6),
            "learning_curve": dp.learning_curve(*training, "group", fractions=(0.7, 1), **SETTINGS),
        }


def read_text(path):
    """Return a file's text, with the figures of a report decoded."""
    text = path.read_text("utf-8")
    return re.sub(r"base64,([\w+/=]+)", lambda match: base64.b64decode(match[1]).decode(), text)


def find_leaks(directory, not_shareable=NOT_SHAREABLE_PATTERN, confidential=CONFIDENTIAL_PATTERN):
    """Return the first forbidden token of each file, with its context."""
    file_classes = json.loads((directory / "run.json").read_text("utf-8"))["file_classes"]
    assert set(file_classes) == {path.name for path in directory.iterdir()}
    leaks = {}
    for name, file_class in file_classes.items():
        if name in SHAREABLE_NAMES:
            assert file_class == "shareable"
        text = read_text(directory / name)
        if match := re.search(not_shareable if file_class == "shareable" else confidential, text):
            leaks[f"{directory.name}/{name}"] = text[max(0, match.start() - 80) : match.end()]
    return leaks


def test_export_results_leaks_no_token(results, tmp_path, no_figures):
    leaks = {}
    for name, result in results.items():
        report = dp.export_results(result, tmp_path / name, report=True) / "report.html"
        leaks |= find_leaks(report.parent)
        if read_text(dp.write_report(tmp_path / name, tmp_path / "again.html")) != read_text(report):
            leaks[name] = "The report from the export differs."
    assert not leaks, json.dumps(leaks, indent=1)


def test_find_leaks_detects_planted_token(results, tmp_path):
    directory = dp.export_results(results["discovery"], tmp_path)
    assert "SMPL1x30" in (directory / "dropped_samples.csv").read_text()
    (directory / "assay_sheet.txt").write_text("SMPL1x30")
    (directory / "final_panel.csv").write_text("SUBJ1x3")
    assert len(find_leaks(directory)) == 2


def test_write_report_leaks_no_token_in_figures_or_tables(results, tmp_path):
    assert "SMPL1x20" in [text.get_text() for text in dp.plot(results["discovery"], "quality").texts]
    validations = [results["external"], results["studies"]]
    report = dp.write_report(results["discovery"], tmp_path / "study.html", validations, figures="svg")
    text = read_text(report)
    assert "Sample quality</text>" in text
    assert "study 1 (name withheld)" in text
    assert "north" in text
    assert not re.findall(NOT_SHAREABLE_PATTERN, text)
    assert find_leaks(tmp_path / "study_files", confidential=NOT_SHAREABLE_PATTERN) == {}


def test_discover_command_leaks_no_token_or_path(tmp_path, capsys, no_figures):
    input_directory = tmp_path / "UNUSEDdirectory"
    input_directory.mkdir()
    for name, table in zip(("values.csv", "samples.csv"), build_cohort(1), strict=True):
        table.to_csv(input_directory / name)
    options = ["--outcome", "group", "--preset", "log", "--strategy", "accurate", "--outer-repeats", "1"]
    files = [str(input_directory / "values.csv"), str(input_directory / "samples.csv")]
    assert main(["discover", *files, *options, "--out", str(input_directory / "out")]) == 0
    assert find_leaks(input_directory / "out") == {}
    output = capsys.readouterr()
    assert output.err.count("'SMPL1x30'") == 1
    assert "SMPL1x30" not in output.out


@pytest.mark.parametrize("directory", sorted(STORED_DIRECTORY.glob("export_*")), ids=lambda path: path.name)
def test_export_results_removes_ids_from_result_of_earlier_release(directory, tmp_path, no_figures):
    exported = dp.export_results(read_result(directory), tmp_path / "again", report=True)
    confidential = rf"MRN\d+|{DATE_PATTERN}"
    not_shareable = rf"{confidential}|\bS\d_\d+"
    assert find_leaks(exported, not_shareable, confidential) == {}
    assert not re.findall(not_shareable, read_text(dp.write_report(directory, tmp_path / "report.html")))


def test_export_results_writes_dates_as_ranks(results, tmp_path):
    temporal = results["temporal"]
    exported = pd.read_csv(dp.export_results(temporal, tmp_path) / "temporal_samples.csv")
    assert exported["date"].tolist() == list(range(1, SAMPLE_COUNT))
    assert exported["side"].tolist() == temporal.samples["side"].tolist()
    assert re.fullmatch(DATE_PATTERN, temporal.cutoff)


def test_export_results_keeps_rare_subgroup_name_in_patient_level_table(results, tmp_path):
    table = pd.read_csv(dp.export_results(results["external"], tmp_path) / "validation_subgroups.csv")
    assert table["subgroup"].tolist() == ["RAREsite", "north", "south", "west"]


def test_index_lists_every_file_under_its_class(results, tmp_path):
    for name, result in results.items():
        directory = dp.export_results(result, tmp_path / name)
        sections = (directory / "README.txt").read_text().split("Patient-level files")
        listed_classes = {
            file_name: file_class
            for file_class, text in zip(("shareable", "patient-level"), sections, strict=True)
            for file_name in re.findall(r"(?m)^(\w+\.\w+)  +[a-z].+\.$", text)
        }
        assert listed_classes == json.loads((directory / "run.json").read_text())["file_classes"]


def test_export_results_writes_detection_rates_and_calibration_of_a_change(results, tmp_path):
    directory = dp.export_results(results["discovery"], tmp_path / "discovery")
    detection_table = pd.read_csv(directory / "marker_detection.csv")
    assert len(detection_table) == len(results["discovery"].marker_detection)
    directory = dp.export_results(results["recalibrated"], tmp_path / "model")
    assert set(pd.read_csv(directory / "history_1_calibration.csv")["stage"]) == {"before", "after"}


def test_every_table_field_of_a_result_is_declared():
    """A table that has rows only for unusual data is missing from the exports of the other tests."""
    for storage_key, result_type in RESULT_TYPES.items():
        if result_type.export is None or result_type.export.tables is None:
            continue
        import_module(f"detectpanel_py.{result_type.module}")
        for field in fields(STORED_CLASSES[storage_key]):
            is_table = re.fullmatch(r"[\w.]*DataFrame( \| None)?", formatannotation(field.type).strip("'"))
            if is_table and field.name in result_type.allowed_fields - {"metadata", "marker_values"}:
                assert get_file_declaration(f"{result_type.export.kind}_{field.name}.csv").description


def test_write_report_shows_later_marker_names_everywhere(results, tmp_path):
    names = {f"G{number}": f"SYM{number}" for number in range(24)}
    result_names = ["discovery", "cohorts", "temporal", "studies", "paired", "swapped", "substitutes"]
    main_export, *exports = [dp.export_results(results[name], tmp_path / name) for name in result_names]
    text = read_text(dp.write_report(main_export, tmp_path / "named.html", exports, marker_names=names))
    assert "SYM0 (G0) was replaced by SYM5 (G5)" in text
    assert text.startswith(build_report_header(results["discovery"].final_model))
    # The formula and the assay sheet use the ids, which the sheet's table pairs with the names.
    text = re.sub(r'(?s)<p class="formula">.*?</p>|Assays to order.*?Worked example.*?</table>', "", text)
    unnamed_ids = re.findall(r".{0,40}(?<![('\w])G\d+\b.{0,40}", re.sub(r"<td>G\d+</td>", "", text))
    assert unnamed_ids == []


def test_get_file_declaration_rejects_undeclared_file():
    with pytest.raises(LookupError, match="sample_sheet"):
        get_file_declaration("sample_sheet.csv")
