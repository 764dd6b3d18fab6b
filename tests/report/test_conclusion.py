from dataclasses import replace

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.outcomes import get_metric
from detectpanel_py.report.grades import format_value, get_grade
from tests.report.helpers import get_conclusion, list_warning_codes, render_text, replace_auc


def test_conclusion_of_a_clear_discovery(clean_fit):
    conclusion = get_conclusion(clean_fit)
    auc, low, high = clean_fit.nested.performance.iloc[0][["AUC", "AUC_low", "AUC_high"]]
    assert list(conclusion) == ["Finding", "Expected performance", "Evidence", "Main limitation", "Next step"]
    assert "G0, G1 and G2 can distinguish case from control very well" in conclusion["Finding"]
    assert f"{auc:.2f} (95% CI {low:.2f} to {format_value(high)})" in conclusion["Expected performance"]
    assert "preliminary" in conclusion["Evidence"]
    assert "validate_external" in conclusion["Next step"]


def test_conclusion_of_noise_advises_against_the_panel(noise_fit):
    conclusion = get_conclusion(noise_fit)
    assert "was not shown to distinguish" in conclusion["Finding"]
    assert "classified correctly" not in conclusion["Expected performance"]
    assert "validate_external" not in conclusion["Next step"]
    assert list_warning_codes(noise_fit) == ["interval_reaches_chance"]


def test_conclusion_of_a_confounded_discovery_promises_no_performance(clean_cohort):
    counts, metadata = clean_cohort
    plates = np.where(metadata["group"] == "case", "A", "B")
    fit = dp.discover_panel(counts, metadata.assign(plate=plates), "group", strategy="accurate")
    conclusion = get_conclusion(fit)
    assert "may only be measuring the technical variable 'plate'" in conclusion["Finding"]
    assert "not an estimate for new patients" in conclusion["Expected performance"]
    assert list_warning_codes(fit) == ["confounded"]
    assert "unreliable" in conclusion["Evidence"]
    assert "validate_external" not in conclusion["Next step"]


def test_conclusion_is_conditional_on_forced_markers(clean_cohort):
    fit = dp.discover_panel(*clean_cohort, "group", strategy="accurate", force="G0")
    assert "only if the candidate markers were chosen without" in get_conclusion(fit)["Finding"]


def test_conclusion_follows_the_external_validation(clean_validation):
    fit, validation = clean_validation
    conclusion = get_conclusion(fit, [replace_auc(validation, 0.74, 0.65, 0.82)])
    assert "moderately well" in conclusion["Finding"]
    assert conclusion["Expected performance"].startswith("In the external validation (120 samples)")
    assert "external" in conclusion["Evidence"]


def test_conclusion_reports_a_failed_validation(clean_validation):
    fit, validation = clean_validation
    conclusion = get_conclusion(fit, [replace_auc(validation, 0.52, 0.42, 0.62)])
    assert "not shown to do better than chance in the external validation" in conclusion["Finding"]
    assert conclusion["Next step"].startswith("Do not rely on the panel")


@pytest.mark.parametrize("success_count", [1, 4])
def test_conclusion_does_not_hide_a_failure_among_successes(clean_validation, success_count):
    fit, validation = clean_validation
    validations = {f"site {index}": replace_auc(validation, 0.9, 0.8, 0.95) for index in range(success_count)}
    validations["Oslo"] = replace_auc(validation, 0.52, 0.42, 0.62)
    conclusion = get_conclusion(fit, validations)
    assert conclusion["Finding"].startswith("The results are mixed")
    assert "“Oslo” (120 samples), the AUC was 0.52" in conclusion["Expected performance"]


@pytest.mark.parametrize(
    ("estimate", "expected_phrase"),
    [
        ((0.92, 0.65, 0.99), "too few samples to say how well"),
        ((0.72, 0.55, 0.88), "too few samples to say how well"),
        ((0.72, 0.62, 0.81), "moderately well"),
        ((0.79, 0.45, 0.97), "too few samples to show that it does better than chance"),
        ((0.60, 0.45, 0.75), "was not shown to"),
    ],
)
def test_conclusion_allows_for_the_width_of_the_interval(clean_validation, estimate, expected_phrase):
    _, validation = clean_validation
    assert expected_phrase in get_conclusion(replace_auc(validation, *estimate))["Finding"]


def test_conclusion_claims_nothing_from_training_samples(training_set_validation, awkward_fit):
    for result in (training_set_validation, awkward_fit.final_model):
        conclusion = get_conclusion(result)
        assert "Expected performance" not in conclusion
        assert conclusion["Evidence"].startswith("There is none")


@pytest.mark.parametrize(
    ("permutation_count", "p_value", "is_confirmed", "expected_code"),
    [(99, 0.2, False, "permutation_not_significant"), (9, 0.1, True, "too_few_permutations")],
)
def test_conclusion_follows_a_permutation_test_that_can_be_significant(
    awkward_fit, awkward_results, permutation_count, p_value, is_confirmed, expected_code
):
    test = replace(awkward_results.permutation, n_permutations=permutation_count, p_value=p_value)
    assert (" can distinguish" in get_conclusion(awkward_fit, [test])["Finding"]) is is_confirmed
    assert expected_code in list_warning_codes(awkward_fit, [test])


def test_conclusion_is_the_same_in_the_printout_the_report_and_an_export(tmp_path, no_figures):
    fit = dp.discover_panel(*dp.load_example(), "group", "BCR/ABL", preset="log", strategy="accurate")
    dp.export_results(fit, tmp_path)
    conclusion = get_conclusion(fit)
    assert "median 20 in NEG against 41 in BCR/ABL" in conclusion["Main limitation"]
    assert get_conclusion(tmp_path) == conclusion
    for text in (repr(fit), dp.format_conclusion(fit), render_text(fit)):
        for statement in conclusion.values():
            assert statement in " ".join(text.split())


@pytest.mark.parametrize(
    ("auc", "expected"),
    [(0.69, "weak"), (0.7, "moderate"), (0.796, "good"), (0.9, "very good"), (0.4, "no")],
)
def test_get_grade_agrees_with_the_printed_value(auc, expected):
    assert get_grade(auc, get_metric("AUC")).adjective == expected


def test_format_value_does_not_round_up_to_a_perfect_score():
    assert [format_value(value) for value in (0.994, 0.9997, 1.0)] == ["0.99", "0.999", "1.00"]


def test_conclusion_does_not_send_a_weak_panel_to_an_assay(clean_validation):
    _, validation = clean_validation
    assert "assay" in get_conclusion(replace_auc(validation, 0.85, 0.78, 0.9))["Next step"]
    assert "weak discrimination" in get_conclusion(replace_auc(validation, 0.65, 0.56, 0.73))["Next step"]


def test_conclusion_names_a_class_that_the_mean_hides(make_counts):
    counts, metadata = make_counts(0, 120, effect=3)
    metadata = metadata[["group"]].copy()
    metadata.iloc[:24:2, 0] = "rare"  # These are controls under another label.
    fit = dp.discover_panel(counts, metadata, "group", classes="all", outer_repeats=1)
    conclusion = get_conclusion(fit)
    assert "does not recognise all of them" in conclusion["Finding"]
    assert "of rare samples correctly" in conclusion["Main limitation"]
