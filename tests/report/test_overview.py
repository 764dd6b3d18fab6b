import detectpanel_py as dp
from tests.report.helpers import load_overview


def test_build_overview_takes_the_strongest_rung(awkward_fit, awkward_results):
    internal_results = [awkward_results.temporal, awkward_results.studies, awkward_results.permutation]
    assert load_overview(awkward_fit, internal_results).rung == "held-out studies"
    assert load_overview(awkward_fit, awkward_results.cohorts).rung == "independent cohort, other platform"


def test_build_overview_gives_no_rung_for_another_endpoint(awkward_fit, make_awkward_cohort):
    counts, metadata = make_awkward_cohort(3)
    cohort = {"counts": counts, "metadata": metadata, "role": "other endpoint"}
    evidence = dp.validate_cohorts(awkward_fit, {"Oslo": cohort})
    assert load_overview(awkward_fit, evidence).rung == "nested cross-validation"
    assert load_overview(awkward_fit.final_model, evidence).rung == "nested cross-validation"


def test_build_overview_notes_that_a_temporal_split_tests_another_model(awkward_fit, awkward_results):
    assert "not the final one" in load_overview(awkward_fit, [awkward_results.temporal]).estimates[0].note
    assert load_overview(awkward_results.temporal).estimates[0].note == ""


def test_build_overview_reports_a_distribution_shift_once(awkward_fit, make_awkward_cohort):
    counts, metadata = make_awkward_cohort(1)
    counts.loc[awkward_fit.final_panel[0]] *= 50
    cohort = {"counts": counts, "metadata": metadata, "role": "same disease"}
    evidence = dp.validate_cohorts(awkward_fit, {"Oslo": cohort})
    shift = evidence.validations["Oslo"].shift
    assert shift
    overview = load_overview(awkward_fit, evidence)
    assert sum(shift in warning for warning in overview.warnings) == 1
