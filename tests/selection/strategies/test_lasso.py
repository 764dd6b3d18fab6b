from typing import NamedTuple

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.selection.strategies.lasso import _ElasticNetModel
from tests.discovery.simulated import run_quick_discovery, simulate_cohort


class PathCall(NamedTuple):
    sample_indices: np.ndarray
    penalties: np.ndarray


@pytest.fixture
def path_calls(monkeypatch):
    """The arguments of each elastic net path that is fitted: the inner folds', then the subsamples'."""
    calls = []
    fit_path = _ElasticNetModel.fit_path

    def record_call(model, sample_indices, penalties):
        calls.append(PathCall(sample_indices, penalties))
        return fit_path(model, sample_indices, penalties)

    monkeypatch.setattr(_ElasticNetModel, "fit_path", record_call)
    return calls


def test_lasso_keeps_the_markers_that_reach_the_selection_frequency():
    fit = dp.run_lasso_panel(*simulate_cohort(), "y", preset="log", outer_repeats=1, n_subsamples=20)
    assert {"f0", "f1", "f2"} <= set(fit.final_panel)
    coefficients_by_split = fit.nested.split_coefficients.groupby("split_id")
    for split_id, table in fit.nested.candidate_tables.items():
        markers = coefficients_by_split.get_group(split_id)["feature"][1:]
        assert set(markers) == set(table["feature"][table["support"] >= 0.8])
        assert (table["support"] < 0.8).any()


def test_lasso_reports_an_empty_selection_and_predicts_the_prevalence(tmp_path):
    expression, metadata = simulate_cohort(n=40, features=300, shifts=())
    with pytest.warns(dp.PanelWarning, match="no final panel"):
        fit = run_quick_discovery(
            expression, metadata, "lasso", selection_frequency=1.0, subsample_fraction=0.4
        )
    assert fit.final_panel == []
    assert "empty" in repr(fit)
    assert (fit.nested.split_metrics["AUC"] == 0.5).all()
    fit.final_model.save(tmp_path / "panel.json")
    np.testing.assert_allclose(dp.load_model(tmp_path / "panel.json").predict(expression), 0.5)


def test_lasso_class_weight_changes_the_selection_but_not_the_prevalence():
    expression, metadata = simulate_cohort(n=200, positives=20)
    unweighted = run_quick_discovery(expression, metadata, "lasso", class_weight=None)
    weighted = run_quick_discovery(expression, metadata, "lasso", class_weight="balanced")
    assert not unweighted.nested.candidate_tables["R01F01"].equals(weighted.nested.candidate_tables["R01F01"])
    assert weighted.predict(expression).mean() == pytest.approx(0.1)


def test_lasso_subsamples_keep_subjects_whole(path_calls):
    expression, metadata = simulate_cohort()
    subjects = np.arange(100) // 2
    dp.PanelClassifier(strategy="lasso", n_subsamples=8).fit(expression.T, metadata["y"], groups=subjects)
    assert len(path_calls) == 5 + 8
    assert len(path_calls[-1].sample_indices) < 80
    for call in path_calls:
        assert set(np.bincount(subjects[call.sample_indices])) == {0, 2}


def test_lasso_subsample_path_ends_at_the_cross_validated_penalty(path_calls):
    def count_subsample_penalties(shifts):
        expression, metadata = simulate_cohort(shifts=shifts, features=300)
        dp.PanelClassifier(strategy="lasso", n_subsamples=2).fit(expression.T, metadata["y"])
        return path_calls[-1].penalties.size

    assert count_subsample_penalties(shifts=()) <= 2
    full_path_length = path_calls[0].penalties.size
    assert 2 < count_subsample_penalties(shifts=(1.5, 1.5, -1.5)) < full_path_length
