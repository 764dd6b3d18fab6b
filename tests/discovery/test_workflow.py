"""`discover_panel` honours the settings that shape its model, and the public functions reject bad input."""

import pandas as pd
import pytest

import detectpanel_py as dp


@pytest.fixture
def cohort(make_counts):
    return make_counts(6)


def test_discover_panel_applies_max_combinations_to_the_actual_candidates(cohort, quick_discovery):
    fit = quick_discovery(*cohort, candidate_n=1000, min_auc=0.72, max_combinations=35)
    assert fit.nested.errors.empty
    with pytest.raises(dp.InputError, match=r"4,060 panels.*max_combinations"):
        quick_discovery(*cohort, candidate_n=1000, max_combinations=35)


@pytest.mark.parametrize("strategy", ["original", "accurate", "lasso"])
def test_discover_panel_keeps_forced_markers_and_covariates_in_every_model(cohort, quick_discovery, strategy):
    fit = quick_discovery(*cohort, strategy=strategy, force="G20", covariates=["age", "site"])
    term_counts = fit.nested.split_coefficients["feature"].value_counts()
    assert term_counts[["G20", "age", "site=south", "site=west"]].tolist() == [5] * 4
    assert "G20" in fit.final_panel
    covariates_alone = fit.nested.comparators.set_index("model").loc["covariates alone"]
    panel_auc = fit.nested.performance["AUC"][0]
    assert covariates_alone["AUC"] + covariates_alone["added_AUC"] == pytest.approx(panel_auc)
    assert covariates_alone["added_AUC"] > 0.1
    assert "Covariates alone" in repr(fit)


def test_discover_panel_chooses_the_smallest_of_equally_good_sizes(make_counts, quick_discovery):
    counts, metadata = make_counts(0, effect=0)
    counts.iloc[0, 1::2] *= 20
    fit = quick_discovery(counts, metadata, panel_size=range(1, 4), preset="intensity")
    assert fit.final_panel == ["G0"]
    assert fit.nested.size_table["times_chosen"].tolist() == [5, 0, 0]
    assert "AUC by panel size: 1: 1.000" in repr(fit)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["AA", "Aa", "aa", "Aa"] * 10, "letter case only"),
        ([None] * 40, "blank for every sample"),
        ([*range(39), ">89"], "holds '>89'"),
        ([f"ward {index}" for index in range(40)], "40 categories"),
    ],
)
def test_discover_panel_rejects_an_unusable_covariate(cohort, quick_discovery, values, message):
    counts, metadata = cohort
    with pytest.raises(dp.InputError, match=message):
        quick_discovery(counts, metadata.assign(covariate=values), covariates="covariate")


@pytest.mark.parametrize(
    "call",
    [
        lambda counts, y: dp.transform_assay(counts, "log"),
        lambda counts, y: dp.transform_assay(counts, prior_count="1"),
        lambda counts, y: dp.exclude_features(counts, regex=["a"]),
        lambda counts, y: dp.flag_pca_outliers(counts, threshold="high"),
        lambda counts, y: dp.flag_pca_outliers(counts, n_components=None),
        lambda counts, y: dp.flag_pca_outliers(counts[:1]),
        lambda counts, y: dp.score_detectability(counts, stability_transform="log"),
        lambda counts, y: dp.score_detectability(counts, [None] * 40),
        lambda counts, y: dp.evaluate_markers(counts, "group"),
        lambda counts, y: dp.preselect_markers(counts, counts),
        lambda counts, y: dp.preselect_markers(
            dp.score_detectability(counts), dp.evaluate_markers(counts, y), min_auc=80
        ),
        lambda counts, y: dp.search_panels(counts, y, ["G0"]),
        lambda counts, y: dp.fit_panel(counts, y, []),
        lambda counts, y: dp.fit_panel(counts, y, ["G0"], threshold_method="fixed", fixed_threshold=2),
        lambda counts, y: dp.fit_panel(counts, y, ["G0"]).predict(counts, "probability"),
        lambda counts, y: dp.discover_panel(counts, "group"),
        lambda counts, y: dp.discover_panel(counts, pd.concat([y, y], axis=1), "group"),
    ],
)
def test_public_function_rejects_an_invalid_argument(cohort, call):
    counts, metadata = cohort
    with pytest.raises(dp.InputError):
        call(counts, metadata["group"])
