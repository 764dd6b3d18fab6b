"""Outcome labels as users write them."""

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from tests.data.simulated import run_discovery, simulate_noise

PANEL = ["G0", "G2"]


@pytest.fixture
def cohort(make_counts):
    return make_counts(2)


@pytest.mark.parametrize(
    ("negative", "positive"),
    [
        (0, 1),
        (0.0, 1.0),
        ("0", "1"),
        (False, True),
        ("FALSE", "TRUE"),
        ("Control", "AD"),
        ("normal", "abnormal"),
        ("healthy control", "cancer"),
        ("NEGATIVE", "POSITIVE"),
        ("no", "yes"),
    ],
)
def test_encode_binary_infers_positive_class_in_any_sample_order(cohort, negative, positive):
    counts, _ = cohort
    metadata = pd.DataFrame({"group": [negative, positive] * 20}, index=counts.columns)
    for matrix in (counts, counts.iloc[:, ::-1]):
        aligned = dp.validate_assay_data(matrix, metadata, "group")
        assert aligned.positive == positive
        assert aligned.negative == negative
        markers = dp.evaluate_markers(matrix, metadata["group"]).set_index("feature")
        assert markers.loc["G0", "raw_AUC"] > 0.7


@pytest.mark.parametrize(
    "labels", [("A", "B"), (1, 2), ("control", "healthy"), ("ER+", "ER-"), ("case", "other")]
)
def test_encode_binary_requires_positive_for_ambiguous_labels(cohort, quick_discovery, labels):
    counts, _ = cohort
    group = pd.Series(labels * 20, index=counts.columns, name="group")
    for call in (
        lambda: quick_discovery(counts, group),
        lambda: dp.fit_panel(counts, group, PANEL),
        lambda: dp.evaluate_markers(counts, group),
        lambda: dp.search_panels(counts, group, PANEL, 1),
        lambda: dp.confusion_metrics(group, np.linspace(0, 1, 40)),
    ):
        with pytest.raises(dp.InputError) as raised:
            call()
        for label in labels:
            assert f"positive={label!r}" in str(raised.value)


def test_repr_shows_positive_class(cohort, quick_discovery):
    fit = quick_discovery(*cohort)
    aligned = dp.validate_assay_data(*cohort, "group")
    for result in (fit, fit.nested, fit.final_model, fit.nested.searches["R01F01"], aligned):
        assert "Positive class: case" in repr(result)
        assert "Positive class" in result._repr_html_()


@pytest.mark.parametrize("zero", [0, "0", 0.0, False])
def test_encode_binary_accepts_zero_as_positive_class(cohort, quick_discovery, zero):
    counts, metadata = cohort
    y = (metadata["group"] == "case").astype(int)
    fit = quick_discovery(counts, y, positive=zero)
    assert fit.nested.predictions.equals(quick_discovery(counts, 1 - y).nested.predictions)
    for model in (fit.final_model, dp.fit_panel(counts, y, PANEL, zero)):
        assert model.positive == 0
        assert (model.predict(counts, "class") == y).mean() > 0.8
        assert dp.confusion_metrics(y, model.predict(counts), positive=zero)["AUC"][0] > 0.9
    assert dp.evaluate_markers(counts, y, zero).equals(dp.evaluate_markers(counts, 1 - y))
    search = dp.search_panels(counts, y, PANEL, 1, positive=zero)
    assert search.results.equals(dp.search_panels(counts, 1 - y, PANEL, 1).results)


def test_categorize_values_ignores_spelling_variants_and_unused_categories(cohort):
    counts, metadata = cohort
    metadata.loc[["S1", "S2"], "group"] = ["Case ", " CONTROL"]
    metadata["group"] = pd.Categorical(metadata["group"]).add_categories("other")
    aligned = dp.validate_assay_data(counts, metadata, "group", "CASE")
    assert aligned.positive == "case"
    assert aligned.outcome.tolist() == [0, 1] * 20


@pytest.fixture(scope="module")
def noise_fit():
    return run_discovery(*simulate_noise())


@pytest.mark.parametrize("column", ["tags", "G1", "batch", "patient", "date"])
def test_discover_panel_ignores_column_of_lists(noise_fit, column, tmp_path):
    values, metadata = simulate_noise()
    metadata[column] = [["a", number] for number in range(59)] + [None]
    fit = run_discovery(values, metadata)
    pd.testing.assert_frame_equal(fit.nested.predictions, noise_fit.nested.predictions)
    dp.export_results(fit, tmp_path / "out")
