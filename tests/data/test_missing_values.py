"""Missing measurements in the public functions."""

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp

SAMPLES_WITHOUT_VALUE = ["S1", "S2", "S9"]


@pytest.fixture
def cohort(make_counts):
    """Return log values in which G0 is missing for `SAMPLES_WITHOUT_VALUE`, and their metadata."""
    counts, metadata = make_counts(4, effect=2.2)
    values = np.log2(counts)
    values.loc["G0", SAMPLES_WITHOUT_VALUE] = np.nan
    return values, metadata


@pytest.mark.parametrize("detection_threshold", [10, -np.inf])
def test_score_detectability_counts_missing_as_undetected(make_counts, detection_threshold):
    counts, metadata = make_counts(4, effect=2.2)
    counts.iloc[0, 4:] = np.nan
    row = (
        dp.score_detectability(counts, metadata["group"], detection_threshold).set_index("feature").loc["G0"]
    )
    assert row["detection_rate"] == 0.1
    assert row["min_group_detection_rate"] == 0.1
    assert row["mean_value"] == counts.loc["G0"].mean()


def test_discover_panel_imputes_training_median(cohort, quick_discovery):
    values, metadata = cohort
    marker = values.loc["G0"]
    with pytest.warns(dp.PanelWarning, match="3 missing values"):
        fit = quick_discovery(values, metadata, preset="log", force="G0")
    assert fit.nested.errors.empty
    assert len(fit.nested.predictions) == 40
    assert "3 missing values" in repr(fit)
    fill_values = fit.nested.split_coefficients.query("feature == 'G0'")["fill"]
    assert fill_values.tolist() == [marker.iloc[split.analysis].median() for split in fit.nested.splits]
    assert fit.final_model.fill["G0"] == marker.median()

    with pytest.warns(dp.PanelWarning, match="'G0' were imputed.*'S1', 'S2', 'S9'"):
        table = fit.predict(values, "table")
    assert table["probability"].equals(fit.predict(values.fillna(marker.median())))
    assert table.index[table["imputed"] == 1].tolist() == SAMPLES_WITHOUT_VALUE


def test_search_panels_warns_of_imputation(cohort):
    values, metadata = cohort
    with pytest.warns(dp.PanelWarning, match="each split imputes"):
        search = dp.search_panels(values, metadata["group"], ["G0"], 1)
    assert search.results["valid_repeats"][0] == 10


def test_fit_panel_warns_of_imputation(cohort):
    values, metadata = cohort
    with pytest.warns(dp.PanelWarning, match="imputed"):
        dp.fit_panel(values, metadata["group"], ["G0"], preset="log")


@pytest.mark.parametrize(("feature_count", "sample_count"), [(30, 40), (200, 12), (2, 9)])
def test_flag_pca_outliers_equals_svd_of_complete_varying_features(feature_count, sample_count):
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(feature_count, sample_count))).add_prefix("S")
    standardised = (values.T - values.mean(axis=1)) / values.std(axis=1)
    left_vectors, singular_values, _ = np.linalg.svd(standardised, full_matrices=False)
    expected = np.abs(left_vectors * singular_values)[:, :2]
    values.loc["constant"] = 1.0
    values.loc["incomplete"] = [np.nan, *range(sample_count - 1)]
    table = dp.flag_pca_outliers(values, n_components=2).set_index("sample").loc[values.columns]
    np.testing.assert_allclose(table[["PC1", "PC2"]].abs(), expected, atol=1e-9)
