"""A report accepts only results of its own analysis."""

from pathlib import Path

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.cli import main
from detectpanel_py.report.inputs import load_report_contents
from tests.report.helpers import load_overview
from tests.validation.simulated import simulate_cohort

SETTINGS = {"outcome": "group", "preset": "log", "strategy": "accurate", "outer_repeats": 1, "n_jobs": 1}
STORED_DIRECTORY = Path(__file__).parents[1] / "stored" / "02d6b33"


def run_discovery(values, metadata, **settings):
    return dp.discover_panel(values, metadata, **SETTINGS | settings)


def run_study_validation(values, metadata, **settings):
    return dp.leave_one_study_out(values, metadata, study="site", **SETTINGS | settings)


def run_temporal_validation(values, metadata, **settings):
    return dp.validate_temporal(values, metadata, date="year", **SETTINGS | settings)


def run_permutation_test(values, metadata, **settings):
    return dp.permutation_test(values, metadata, n_permutations=1, **SETTINGS | settings)


def run_learning_curve(values, metadata, **settings):
    return dp.learning_curve(values, metadata, fractions=[0.5], **SETTINGS | settings)


def run_validation_plan(values, metadata, **settings):
    return dp.plan_validation(run_discovery(values, metadata, **settings), prevalence=0.5, min_auc=0.6)


def run_comparison(values, metadata, **settings):
    panel = run_discovery(values, metadata, **settings)
    single_marker = run_discovery(values, metadata, **settings | {"panel_size": 1})
    return dp.compare_panels({"panel": panel, "one marker": single_marker})


ANALYSIS_FUNCTIONS = [
    run_study_validation,
    run_temporal_validation,
    run_permutation_test,
    run_learning_curve,
    run_validation_plan,
    run_comparison,
]


def list_consistency_codes(result, validations):
    return [warning.code for warning in load_report_contents(result, validations).consistency_warnings]


@pytest.fixture(scope="module")
def cohort():
    values, metadata = simulate_cohort(0, n=60, n_features=15)
    return values, metadata.assign(site=np.repeat(["A", "B"], 30), year=1960 + np.arange(60))


@pytest.fixture(scope="module")
def discovery(cohort):
    return run_discovery(*cohort)


@pytest.mark.parametrize("run_analysis", ANALYSIS_FUNCTIONS)
def test_check_consistency_accepts_the_same_analysis_and_its_export(
    run_analysis, cohort, discovery, tmp_path, no_figures
):
    result = run_analysis(*cohort, progress=False, prevalence=0.3)
    assert list_consistency_codes(discovery, [result]) == []
    discovery_directory = dp.export_results(discovery, tmp_path / "discovery")
    result_directory = dp.export_results(result, tmp_path / "result")
    assert list_consistency_codes(discovery_directory, result_directory) == []


@pytest.mark.parametrize("run_analysis", ANALYSIS_FUNCTIONS)
def test_check_consistency_names_the_difference_from_another_analysis(run_analysis, cohort, discovery):
    values, metadata = cohort
    swapped_labels = metadata["group"].to_numpy()[[1, 0, *range(2, 60)]]
    results_by_difference = {
        "`panel_size` is 2, not 3": run_analysis(values, metadata, panel_size=2),
        "`covariates` is 'age', not unset": run_analysis(values, metadata, covariates=["age"]),
        "measurements or follow-up times differ": run_analysis(values * 1.01, metadata),
        "outcome differs for 2 samples": run_analysis(values, metadata.assign(group=swapped_labels)),
        "14 features, not 15": run_analysis(values[:14], metadata),
        "0 are among the discovery's 60": run_analysis(
            values.add_prefix("x"), metadata.add_prefix("x", axis=0)
        ),
    }
    for difference, result in results_by_difference.items():
        with pytest.raises(dp.InputError, match=difference):
            load_report_contents(discovery, [result])


def test_compare_holdout_accepts_a_subset_only_for_a_temporal_split(cohort, discovery):
    values, metadata = cohort
    subset = (values.iloc[:, 4:], metadata[4:])
    overview = load_overview(discovery, [run_temporal_validation(*subset)])
    assert "56 of the 60 samples" in overview.estimates[0].note
    with pytest.raises(dp.InputError, match="56 samples"):
        load_report_contents(discovery, [run_study_validation(*subset)])


def test_compare_holdout_requires_the_same_final_model_without_a_discovery(cohort, discovery):
    model = discovery.final_model
    assert load_overview(model, [run_study_validation(*cohort)]).rung == "held-out studies"
    with pytest.raises(dp.InputError, match="another model"):
        load_report_contents(model, [run_study_validation(*cohort, panel_size=2)])


def test_compare_permutation_warns_of_other_folds(cohort, discovery):
    values, metadata = cohort
    reordered_test = run_permutation_test(values.iloc[:, ::-1], metadata[::-1])
    assert list_consistency_codes(discovery, [reordered_test]) == ["analysis_unverified"]


def test_compare_design_accepts_a_sheet_with_more_samples(cohort, discovery):
    _, metadata = cohort
    larger_metadata = metadata.iloc[[*range(60), 0]].set_axis([*metadata.index, "unmeasured"])
    assert list_consistency_codes(discovery, [dp.check_design(larger_metadata, "group")]) == []


def test_compare_design_warns_of_a_sheet_without_sample_ids(cohort, discovery):
    _, metadata = cohort
    design = dp.check_design(metadata.reset_index(drop=True), "group")
    assert list_consistency_codes(discovery, [design]) == ["analysis_unverified"]


def test_compare_design_refuses_other_samples_and_other_labels(cohort, discovery):
    _, other_metadata = simulate_cohort(1, n=60)
    with pytest.raises(dp.InputError, match="0 of the discovery's 60 sample ids"):
        load_report_contents(discovery, [dp.check_design(other_metadata, "group")])
    _, metadata = cohort
    with pytest.raises(dp.InputError, match="labels"):
        load_report_contents(discovery, [dp.check_design(metadata, "sex", "F")])


def test_compare_validation_refuses_another_panel(
    run_awkward_discovery, awkward_results, make_awkward_cohort
):
    other_validation = dp.validate_external(run_awkward_discovery(panel_size=2), *make_awkward_cohort(1))
    with pytest.raises(dp.InputError, match="another model"):
        load_report_contents(awkward_results.external, [other_validation])


def test_compare_validation_refuses_another_threshold(run_awkward_discovery, awkward_results):
    with pytest.raises(dp.InputError, match="another model"):
        load_report_contents(run_awkward_discovery(threshold_method="midpoint"), [awkward_results.external])


def test_check_consistency_tells_apart_two_models_of_one_panel(cohort, discovery):
    clipped_discovery = run_discovery(*cohort, clip=0.1)
    assert clipped_discovery.final_panel == discovery.final_panel
    training_values, _ = cohort
    new_cohort = simulate_cohort(1, n_features=15)
    for fit, other_fit in [(discovery, clipped_discovery), (clipped_discovery, discovery)]:
        validation = dp.validate_external(fit, *new_cohort)
        results = [
            dp.substitutes(fit, training_values),
            dp.compare_panels({"panel": fit, "age": "age"}, *new_cohort),
            validation,
            dp.plan_validation(validation, prevalence=0.5, min_auc=0.6),
        ]
        for result in results:
            assert list_consistency_codes(fit.final_model, [result]) == []
            with pytest.raises(dp.InputError, match="another analysis"):
                load_report_contents(other_fit, [result])


def test_check_consistency_matches_exports_of_the_last_release(discovery):
    names = ("studies", "temporal", "permutation", "learning_curve")
    directories = [STORED_DIRECTORY / f"export_{name}" for name in names]
    assert list_consistency_codes(STORED_DIRECTORY / "export_original", directories) == []
    for directory in directories:
        with pytest.raises(dp.InputError, match="another analysis"):
            load_report_contents(discovery, [directory])


def test_compare_permutation_accepts_a_command_with_the_discovery_options(
    cohort, tmp_path, monkeypatch, no_figures
):
    monkeypatch.chdir(tmp_path)
    values, metadata = cohort
    values.to_csv("counts.csv")
    metadata.to_csv("samples.csv")
    options = (
        "counts.csv samples.csv --outcome group --preset log --batch sex --min-auc 0.7 --outer-repeats 1"
    )
    assert main(f"discover {options} --out discovery".split()) == 0
    assert main(f"permutation --n-permutations 2 {options} --out permutation".split()) == 0

    contents = load_report_contents("discovery", ["permutation"])
    observed = contents.additional_results["Permutation test"].observed
    assert observed == pytest.approx(contents.nested_performance["AUC"], abs=1e-12)
