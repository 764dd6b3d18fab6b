"""Reading, predicting and evaluating several classes."""

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, confusion_matrix
from statsmodels.discrete.discrete_model import Logit

import detectpanel_py as dp
from tests.outcomes.cohorts import run_discovery, simulate_cohort

VALUES, METADATA = simulate_cohort()
NEW_VALUES, NEW_METADATA = simulate_cohort(1, n=300)


@pytest.fixture(scope="module")
def fit(size_range_fits):
    return size_range_fits["classes"]


@pytest.fixture(scope="module")
def validation(fit):
    return dp.validate_external(fit, NEW_VALUES, NEW_METADATA)


@pytest.mark.parametrize(
    ("arguments", "pattern"),
    [
        ({"classes": ["lung", "colom"]}, "nearest: 'colon'"),
        ({"classes": ["lung"]}, "Name 2 to 20"),
        ({"classes": "all", "positive": "lung"}, "`positive` has no meaning for a multiclass outcome"),
        ({"classes": "all", "negative": "lung"}, "`negative` has no meaning"),
        ({"classes": "all", "strategy": "original"}, "no method for a multiclass outcome"),
        ({"classes": "all", "grey_zone": 0.9}, "`grey_zone` has no meaning"),
    ],
)
def test_discover_panel_rejects_conflicting_arguments(arguments, pattern):
    with pytest.raises(dp.InputError, match=pattern):
        dp.discover_panel(VALUES, METADATA, "kind", preset="log", **arguments)


def test_read_never_makes_stray_label_a_class():
    metadata = METADATA.assign(kind=["QC", "QC", *METADATA["kind"][2:]])
    with pytest.raises(dp.InputError, match="'QC' has 2"):
        run_discovery("classes", VALUES, metadata)
    fit = run_discovery("classes", VALUES, metadata, classes=["lung", "breast", "colon"])
    assert fit.predict(VALUES).columns.tolist() == ["lung", "breast", "colon"]
    assert fit.nested.dropped_samples["reason"].tolist() == ["of another class"] * 2


@pytest.mark.parametrize("strategy", ["accurate", "lasso"])
def test_discover_panel_ignores_class_names_and_order(strategy):
    values, metadata = simulate_cohort(n=60, effect=0.5)
    renamed = metadata.replace({"kind": {"lung": "a", "colon": "z", "breast": "m"}})
    settings = {"strategy": strategy, "panel_size": range(1, 6)}
    expected = run_discovery("classes", values, metadata, **settings)
    for classes in ("all", ["z", "a", "m"]):
        fit = run_discovery("classes", values, renamed, classes=classes, **settings)
        assert fit.final_panel == expected.final_panel
        np.testing.assert_allclose(
            fit.nested.predictions["probability_z"],
            expected.nested.predictions["probability_colon"],
            rtol=1e-6,
        )


def test_discover_panel_does_not_mask_middle_class():
    values, metadata = simulate_cohort(n=150)
    values.loc["f0"] = values.loc["f5"] + 4 * (np.arange(150) % 3)
    fit = run_discovery("classes", values.drop(["f1", "f5"]), metadata, panel_size=1)
    assert fit.nested.details["per_class"]["sensitivity"].min() > 0.85


def test_predict_calls_most_probable_class(fit):
    probability = fit.predict(NEW_VALUES)
    assert np.allclose(probability.sum(axis=1), 1)
    assert (probability.idxmax(axis=1) == fit.predict(NEW_VALUES, "class")).all()


def test_compute_performance_matches_scikit_learn(fit, validation):
    observed = NEW_METADATA["kind"]
    calls = fit.predict(NEW_VALUES, "class")
    assert np.array_equal(validation.details["confusion"].iloc[:, 1:], confusion_matrix(observed, calls))
    expected = balanced_accuracy_score(observed, calls)
    assert validation.performance["balanced_accuracy"][0] == pytest.approx(expected)


def test_compute_details_calibration_slopes_match_statsmodels(fit, validation):
    probabilities = fit.predict(NEW_VALUES)
    for row in validation.details["per_class"].to_dict("records"):
        probability = probabilities[[row["class"]]]
        design = np.log(probability / (1 - probability)).assign(constant=1)
        regression = Logit(NEW_METADATA["kind"] == row["class"], design).fit(disp=False)
        assert row["calibration_slope"] == pytest.approx(regression.params.iloc[0])


def test_compute_details_agrees_with_nested_performance(fit):
    nested = fit.nested
    assert nested.details["per_class"]["AUC"].mean() == pytest.approx(nested.performance["AUC"][0])
    assert nested.details["confusion"].iloc[:, 1:].sum(axis=1).tolist() == [40, 40, 40]


def test_panel_classifier_accepts_several_classes():
    classifier = dp.PanelClassifier(panel_size=2).fit(VALUES.T, METADATA["kind"])
    assert classifier.panel_ == ["f0", "f1"]
    assert classifier.score(NEW_VALUES.T, NEW_METADATA["kind"]) > 0.75
    most_probable = classifier.classes_[classifier.predict_proba(NEW_VALUES.T).argmax(axis=1)]
    assert (most_probable == classifier.predict(NEW_VALUES.T)).all()
