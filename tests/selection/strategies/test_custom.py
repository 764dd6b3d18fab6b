"""scikit-learn selectors as strategies, and values that are not strategies."""

import pytest
from sklearn.base import clone
from sklearn.feature_selection import SelectFromModel, SelectKBest, VarianceThreshold
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline

import detectpanel_py as dp

SELECTORS = {
    "k best": SelectKBest(k=3),
    "from a model": SelectFromModel(RidgeClassifier(), max_features=3),
    "pipeline": make_pipeline(VarianceThreshold(), SelectKBest(k=3)),
}


@pytest.mark.parametrize("selector", SELECTORS.values(), ids=SELECTORS)
def test_selector_is_fitted_on_a_copy_in_each_training_split(log_cohort, selector):
    expression, metadata = log_cohort
    expression.iloc[:3] = expression.iloc[3:6].to_numpy()[:, ::-1]  # Noise, so that the splits disagree.
    is_case = metadata["group"] == "case"
    nested = dp.nested_validate_panels(expression, metadata, "group", preset="log", strategy=selector)
    for split, panel in zip(nested.splits, nested.split_selections["panel"], strict=True):
        expected = clone(selector).fit(expression.T.iloc[split.analysis], is_case.iloc[split.analysis])
        assert panel == " + ".join(sorted(expected.get_feature_names_out()))
    assert nested.split_selections["panel"].nunique() > 1
    assert not hasattr(selector, "n_features_in_")


@pytest.mark.usefixtures("no_figures")
def test_selector_is_a_prefilter_if_it_keeps_more_than_the_panel_size(log_cohort, tmp_path):
    fit = dp.discover_panel(
        *log_cohort, "group", preset="log", strategy=SelectKBest(k=10), panel_size=4, force="G20"
    )
    assert fit.final_panel == ["G0", "G1", "G2", "G20"]
    report_path = dp.export_results(fit, tmp_path, report=True) / "report.html"
    assert "SelectKBest()" in report_path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("strategy", "message"), [("lassoo", "Use one of"), (LogisticRegression(), "cannot choose")]
)
def test_resolve_strategy_rejects_other_values(log_cohort, strategy, message):
    with pytest.raises(dp.InputError, match=message):
        dp.discover_panel(*log_cohort, "group", preset="log", strategy=strategy)
