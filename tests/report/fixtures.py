"""A discovery and its validations, with names that a page, a spreadsheet or a plot could misinterpret."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp

# The true markers of `make_counts`, renamed.
AWKWARD_MARKER_NAMES = {
    "G0": "_a$b^$ </title><script>document.title='run'</script>",
    "G1": "=HYPERLINK(1)",
    "G2": "k__Bacteria|p__Firmicutes|c__Clostridia|g__Parvimonas|s__Parvimonas_micra_基因",
}
AWKWARD_MARKERS = list(AWKWARD_MARKER_NAMES.values())
_SETTINGS = {
    "outcome": "group",
    "positive": "<i>case</i>",
    "candidate_n": 5,
    "min_auc": 0.5,
    "outer_repeats": 2,
    "inner_repeats": 1,
}


@pytest.fixture(scope="session")
def make_awkward_cohort(make_counts):
    """A function from a seed to counts and metadata with awkward marker, class, site and sample names."""

    def make_cohort(seed, n=60):
        counts, metadata = make_counts(seed, n)
        sample_ids = [f"-{seed}.{index}x" for index in range(n)]
        metadata = metadata.replace({"case": _SETTINGS["positive"], "north": "_$north$"}).set_axis(sample_ids)
        metadata["date"] = pd.date_range("2020-01-01", periods=n)
        return counts.rename(AWKWARD_MARKER_NAMES).set_axis(sample_ids, axis=1), metadata

    return make_cohort


@pytest.fixture(scope="session")
def run_awkward_discovery(make_awkward_cohort):
    """A function that runs a small discovery on cohort 0, with any further settings."""

    def run_discovery(**settings):
        return dp.discover_panel(*make_awkward_cohort(0), **_SETTINGS | settings)

    return run_discovery


@pytest.fixture(scope="session")
def awkward_fit(run_awkward_discovery):
    return run_awkward_discovery()


@pytest.fixture(scope="session")
def awkward_results(awkward_fit, make_awkward_cohort):
    """One validation, test or check of each type for `awkward_fit`."""
    training_counts, training_metadata = make_awkward_cohort(0)
    cohorts = {}
    for name, seed, role in [("<u>near</u>", 2, "other platform"), ("far", 3, "other endpoint")]:
        counts, metadata = make_awkward_cohort(seed)
        cohorts[name] = {"counts": counts, "metadata": metadata, "role": role}
    return SimpleNamespace(
        external=dp.validate_external(awkward_fit, *make_awkward_cohort(1), subgroup="site", prevalence=0.1),
        temporal=dp.validate_temporal(training_counts, training_metadata, date="date", **_SETTINGS),
        studies=dp.leave_one_study_out(training_counts, training_metadata, study="site", **_SETTINGS),
        cohorts=dp.validate_cohorts(awkward_fit, cohorts),
        permutation=dp.permutation_test(training_counts, training_metadata, n_permutations=20, **_SETTINGS),
        design=dp.check_design(training_metadata, "group"),
    )


@pytest.fixture(scope="session")
def training_set_validation(awkward_fit, make_awkward_cohort):
    """The model of `awkward_fit`, applied to its own training samples."""
    return dp.validate_external(awkward_fit, *make_awkward_cohort(0))


@pytest.fixture(scope="session")
def empty_panel_fit(make_awkward_cohort):
    """A lasso discovery on permuted labels, which selects nothing."""
    counts, metadata = make_awkward_cohort(0)
    permuted_metadata = metadata.assign(group=np.random.default_rng(1).permutation(metadata["group"]))
    lasso_settings = {
        "outer_repeats": 1,
        "outer_v": 2,
        "n_subsamples": 20,
        "selection_frequency": 1,
        "subsample_fraction": 0.4,
    }
    fit = dp.run_lasso_panel(counts, permuted_metadata, **_SETTINGS | lasso_settings)
    assert not fit.final_panel
    return fit


@pytest.fixture(scope="session")
def clean_cohort(make_counts):
    """A cohort with a strong signal, whose sample sheet holds only the outcome."""
    counts, metadata = make_counts(0, 120)
    return counts, metadata[["group"]]


@pytest.fixture(scope="session")
def clean_fit(clean_cohort):
    return dp.discover_panel(*clean_cohort, "group", strategy="accurate")


@pytest.fixture(scope="session")
def noise_fit(make_counts):
    counts, metadata = make_counts(0, 60, effect=0)
    return dp.discover_panel(counts, metadata[["group"]], "group", strategy="accurate")


@pytest.fixture(scope="session")
def clean_validation(make_counts):
    """A discovery on half of a cohort, and its external validation on the other half."""
    counts, metadata = make_counts(0, 240)
    halves = [(counts[half.index], half[["group"]]) for half in (metadata[:120], metadata[120:])]
    fit = dp.discover_panel(*halves[0], "group", strategy="accurate")
    return fit, dp.validate_external(fit, *halves[1])
