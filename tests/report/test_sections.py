"""Single cells and sentences of the report's sections, against what they describe."""

from dataclasses import replace

import pandas as pd

import detectpanel_py as dp
from detectpanel_py.report.inputs import load_report_contents
from detectpanel_py.report.sections.cohort import build_marker_section
from detectpanel_py.report.sections.operating_points import build_operating_blocks
from detectpanel_py.report.sections.tripod import build_tripod_section
from detectpanel_py.report.sections.validation import build_validation_section
from tests.outcomes import cohorts
from tests.report.helpers import get_table_rows


def get_tripod_answer(topic, result, validations=()):
    table, _ = build_tripod_section(load_report_contents(result, validations))
    return next(answer for _, row_topic, answer in table.rows if row_topic == topic)


def get_marker_note(result):
    _, note, *_ = build_marker_section(result)
    return note.text


def test_build_validation_section_gives_no_direction_to_a_marker_at_chance(awkward_results):
    validation = awkward_results.external
    markers = validation.markers.assign(AUC=[0.5, 0.4, 0.4], coefficient=[-1.0, -1.0, 1.0])
    rows = get_table_rows(
        build_validation_section(replace(validation, markers=markers)), "Each marker in this cohort"
    )
    assert [row[3] for row in rows] == ["–", "yes", "no"]


def test_build_operating_blocks_keeps_the_digits_of_extreme_thresholds(awkward_fit):
    table = awkward_fit.nested.operating_table.query("target >= 0.8").head(4)
    table = table.assign(cutoff=[0.00149, 0.5421, 0.9876, 0.999963])
    rows = get_table_rows(build_operating_blocks(table), "Alternative thresholds")
    assert [row[1] for row in rows] == ["0.00149", "0.542", "0.9876", "0.9999630"]


def test_build_tripod_section_keeps_the_digits_of_a_small_threshold(awkward_fit):
    model = dp.recalibrate(awkward_fit, prevalence=0.0002)
    assert f"predicts that class at {model.threshold:.3g} or more" in get_tripod_answer("Model output", model)
    assert f"Threshold: {model.threshold:.3g} " in repr(model)


def test_build_tripod_section_mentions_no_classes_for_a_rescaled_survival_cohort():
    fit = cohorts.run_discovery("survival", *cohorts.simulate_cohort())
    validation = dp.validate_external(fit, *cohorts.simulate_cohort(1), platform="different", preset="log")
    answer = get_tripod_answer("Model updating", fit, validation)
    assert "rescaled" in answer
    assert "classes" not in answer


def test_build_marker_section_says_how_the_values_were_normalised(awkward_results):
    assert "as for the model" in get_marker_note(awkward_results.external)
    assert "before they were rescaled" in get_marker_note(awkward_results.cohorts.validations["<u>near</u>"])


def test_build_marker_section_mentions_a_fold_change_only_for_logarithms(
    awkward_results, make_counts, quick_discovery
):
    assert "fold change" in get_marker_note(awkward_results.external)
    assert "fold change" not in get_marker_note(quick_discovery(*make_counts(), transform_method="none"))


def test_write_report_keeps_names_that_start_with_a_sign_in_csv_tables(make_counts, tmp_path, no_figures):
    counts, metadata = make_counts()
    names = {"G0": "+8 gain", "G1": "-7q"}
    fit = dp.discover_panel(counts.rename(names), metadata, "group", force=[*names.values()], min_auc=0.5)
    dp.write_report(fit, tmp_path / "study.html", figures="svg")

    terms = pd.read_csv(next(tmp_path.glob("study_files/table_*_coefficients_*.csv")))
    assert {"'+8 gain", "'-7q"} <= set(terms["Term"])
    comparators = pd.read_csv(next(tmp_path.glob("study_files/table_*_other_models_*.csv")))
    assert comparators.iloc[:, -1].str.match(r"−?\d\.\d{3} \(").all()
