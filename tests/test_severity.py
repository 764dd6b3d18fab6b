"""A diagnostic's severity follows the proportion of the data that it affects."""

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.severity import grade_by_proportion

pytestmark = pytest.mark.filterwarnings("ignore::detectpanel_py.PanelWarning")


def get_severity(result, code):
    [severity] = {diagnostic.severity for diagnostic in result.warnings if diagnostic.code == code}
    return severity


@pytest.fixture(scope="module")
def log_cohort(make_counts):
    counts, metadata = make_counts()
    return np.log2(counts), metadata


@pytest.fixture(scope="module")
def model(log_cohort):
    values, metadata = log_cohort
    return dp.fit_panel(values, metadata["group"], ["G0", "G1", "G2"], positive="case", preset="log")


@pytest.fixture
def new_cohort(make_counts):
    counts, metadata = make_counts(seed=0, n=60)
    return np.log2(counts), metadata


@pytest.mark.parametrize(("affected_count", "expected"), [(2, "note"), (20, "note"), (21, "warning")])
def test_more_than_a_tenth_is_a_warning(affected_count, expected):
    assert grade_by_proportion(affected_count, 200) == expected


@pytest.mark.parametrize(("missing_count", "expected"), [(1, "note"), (12, "warning")])
def test_missing_covariate_values(make_counts, quick_discovery, missing_count, expected):
    counts, metadata = make_counts()
    metadata.loc[metadata.index[:missing_count], "age"] = np.nan
    fit = quick_discovery(counts, metadata, covariates="age")
    assert get_severity(fit, "missing_covariate_values") == expected


@pytest.mark.parametrize(("feature_count", "expected"), [(6, "warning"), (25, "note")])
def test_only_a_short_feature_list_is_a_preselection(make_counts, quick_discovery, feature_count, expected):
    counts, metadata = make_counts()
    fit = quick_discovery(counts, metadata, features=counts.index[:feature_count])
    assert get_severity(fit, "markers_preselected") == expected


@pytest.mark.parametrize(("copy_count", "expected"), [(1, "note"), (8, "warning")])
def test_undeclared_replicates(make_counts, quick_discovery, copy_count, expected):
    counts, metadata = make_counts(features=200)
    counts.iloc[:, -copy_count:] = counts.iloc[:, 8 - copy_count : 8].to_numpy()
    assert get_severity(quick_discovery(counts, metadata), "samples_merged_into_subjects") == expected


@pytest.mark.parametrize(("missing_count", "expected"), [(2, "note"), (30, "warning")])
def test_imputation_in_a_validation(model, new_cohort, missing_count, expected):
    values, metadata = new_cohort
    weakest_marker = model.coefficient_table.set_index("feature").iloc[1:, -1].abs().idxmin()
    values.loc[weakest_marker, values.columns[:missing_count]] = np.nan
    assert get_severity(dp.validate_external(model, values, metadata, "group"), "values_imputed") == expected


def test_reversed_ranking_is_critical(model, new_cohort):
    values, metadata = new_cohort
    metadata["group"] = metadata["group"].map({"case": "control", "control": "case"})
    validation = dp.validate_external(model, values, metadata, "group")
    assert get_severity(validation, "ranking_reversed") == "critical"


def test_validation_without_most_markers_is_critical(model, new_cohort):
    values, metadata = new_cohort
    validation = dp.validate_external(model, values.drop(["G0", "G1"]), metadata, "group")
    assert get_severity(validation, "most_markers_absent") == "critical"
