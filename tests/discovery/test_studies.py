"""A discovery on several studies: harmonisation, agreement, and held-out studies."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import detectpanel_py as dp
from detectpanel_py.data.dropped_samples import ONE_OUTCOME_STUDY_REASON, SMALL_STUDY_REASON
from detectpanel_py.discovery.study_splits import widen_across_studies
from detectpanel_py.preprocessing.harmonise import Harmonise
from detectpanel_py.preprocessing.study_statistics import StudyStatistics
from detectpanel_py.selection.ridge import predict_leave_one_study_out
from detectpanel_py.selection.study_agreement import shrink_to_common_effect

from .simulated_studies import OUTCOME_ARGUMENTS, join_studies, simulate_studies, simulate_study

pytestmark = pytest.mark.filterwarnings("ignore::detectpanel_py.errors.PanelWarning")

EFFECTS = [1.5, 1.5, -1.5]
SETTINGS = {"preset": "log", "study": "study", "groups": False}


def cross_validate(values, metadata, outcome="binary", **settings):
    return dp.nested_validate_panels(values, metadata, **OUTCOME_ARGUMENTS[outcome], **SETTINGS | settings)


def fit_harmonisation(values, metadata):
    is_case = (metadata["group"] == "case").to_numpy(float)
    statistics = StudyStatistics.from_blocks([values.to_numpy()], metadata["study"].to_numpy(object), is_case)
    return Harmonise.from_statistics("study", values.index.tolist(), statistics)


@pytest.mark.parametrize("outcome", OUTCOME_ARGUMENTS)
def test_discovery_holds_out_each_of_three_studies(outcome):
    values, metadata = simulate_studies(0, EFFECTS)
    fit = dp.discover_panel(values, metadata, **OUTCOME_ARGUMENTS[outcome], **SETTINGS)
    nested = fit.nested
    metric_name = nested.outcome.metric.name

    assert fit.rung == nested.rung == "held-out studies"
    assert [set(metadata["study"].iloc[split.assessment]) for split in nested.splits] == [{"A"}, {"B"}, {"C"}]
    assert nested.per_study["study"].tolist() == ["A", "B", "C"]
    assert nested.performance[metric_name].item() == pytest.approx(nested.per_study[metric_name].mean())
    assert nested.performance[metric_name].item() > 0.62
    assert len(set(fit.final_panel) & {"G0", "G1", "G2"}) >= 2
    assert len(fit.marker_effects) == 9
    assert fit.marker_heterogeneity["marker"].tolist() == fit.final_panel
    assert len(dp.plot(fit, "marker_effects").get_yticks()) == 12
    assert len(dp.plot(fit, "forest").get_yticks()) == 4


def test_marker_effects_are_the_auc_within_each_study():
    values, metadata = simulate_studies(0, EFFECTS)
    fit = dp.discover_panel(values, metadata, "group", **SETTINGS)
    for row in fit.marker_effects.itertuples():
        study = metadata[metadata["study"] == row.study]
        cases = values.loc[row.marker, study.index[study["group"] == "case"]].to_numpy()
        controls = values.loc[row.marker, study.index[study["group"] == "control"]].to_numpy()
        assert pytest.approx((cases[:, None] > controls).mean()) == row.AUC


def test_discovery_cross_validates_within_two_studies():
    nested = cross_validate(*simulate_studies(0, EFFECTS, (0.3, 0.7)))
    assert nested.rung == "nested cross-validation"
    assert len(nested.splits) == 10
    assert (nested.per_study["AUC"] > 0.85).all()


def test_estimate_does_not_depend_on_the_scale_of_a_study():
    values, metadata = simulate_studies(1, EFFECTS)
    rescaled = values.copy()
    is_second = (metadata["study"] == "B").to_numpy()
    rescaled.loc[:, is_second] = values.loc[:, is_second].mul(0.3).add(np.linspace(-2, 2, 40), axis=0)
    expected = cross_validate(values, metadata).predictions
    actual = cross_validate(rescaled, metadata).predictions
    assert actual["panel"].tolist() == expected["panel"].tolist()
    np.testing.assert_allclose(actual["probability"], expected["probability"], atol=1e-8)


def test_harmonise_does_not_take_the_case_mix_for_a_shift():
    values, metadata = simulate_studies(0, [3], (0.1, 0.9), sample_count=300)
    step = fit_harmonisation(values, metadata)
    study_indices = metadata["study"].map(step.studies.index)
    mapped = (values.loc["G0"] - step.offsets[0, study_indices]) / step.factors[study_indices]
    class_means = mapped.groupby([metadata["study"], metadata["group"]]).mean().unstack()
    class_difference = class_means.loc["A", "case"] - class_means.loc["A", "control"]
    # Centring each study would move the classes by 0.8 of their difference.
    assert (class_means.loc["A"] - class_means.loc["B"]).abs().max() < 0.15 * class_difference


def test_case_mix_alone_gives_no_signal():
    aucs = []
    for seed in range(6):
        values, metadata = simulate_studies(seed, [], (0.05, 0.95), sample_count=200, feature_count=200)
        nested = cross_validate(values, metadata, outer_v=3, outer_repeats=1, panel_size=8)
        aucs.append(nested.performance["AUC"].item())
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("strategy", ["accurate", "lasso", "original"])
@pytest.mark.parametrize("other_effect", [0, -1])
def test_selection_prefers_a_marker_that_every_study_shows(strategy, other_effect):
    rng = np.random.default_rng(0)
    values, metadata = join_studies(
        simulate_study(rng, "A", [1, 5], sample_count=200),
        simulate_study(rng, "B", [1, other_effect]),
        simulate_study(rng, "C", [1, other_effect]),
    )
    options = {"original": {"candidate_n": 1}, "lasso": {"n_subsamples": 10}}.get(strategy, {})
    splits = [(np.arange(len(metadata) - 10), np.arange(len(metadata) - 10, len(metadata)))]
    nested = cross_validate(values, metadata, strategy=strategy, panel_size=1, splits=splits, **options)
    assert nested.split_selections["panel"].tolist() == ["G0"]


@pytest.mark.parametrize(("prevalence", "expected_class"), [(0, "control"), (1, "case")])
def test_study_with_one_class_changes_nothing_and_is_scored(prevalence, expected_class):
    values, metadata = simulate_studies(2, [2, 2, -2])
    one_class = simulate_study(np.random.default_rng(9), "Z", [2, 2, -2], 120, prevalence)
    expected = dp.discover_panel(values, metadata, "group", **SETTINGS)
    actual = dp.discover_panel(*join_studies((values, metadata), one_class), "group", **SETTINGS)

    pd.testing.assert_frame_equal(actual.nested.performance, expected.nested.performance)
    np.testing.assert_array_equal(actual.final_model.coefficients, expected.final_model.coefficients)
    assert set(actual.nested.dropped_samples["reason"]) == {ONE_OUTCOME_STUDY_REASON}
    calls = actual.predict(one_class[0], "class", metadata=one_class[1])
    assert (calls == expected_class).mean() > 0.85


def test_study_with_few_subjects_is_dropped():
    small = simulate_study(np.random.default_rng(9), "Z", EFFECTS, 4)
    nested = cross_validate(*join_studies(simulate_studies(0, EFFECTS), small))
    assert nested.dropped_samples["reason"].tolist() == [SMALL_STUDY_REASON] * 4


def test_studies_that_each_have_one_class_are_refused():
    with pytest.raises(dp.InputError, match="cannot be told from the differences between the studies"):
        cross_validate(*simulate_studies(0, EFFECTS, (0, 1)))


def test_held_out_study_shares_no_subject_with_its_training_samples():
    values, metadata = simulate_studies(0, EFFECTS)
    metadata["patient"] = np.arange(len(metadata)) % 170
    nested = cross_validate(values, metadata, groups="patient")
    assert [len(split.analysis) for split in nested.splits] == [110, 120, 110]


def test_feature_that_a_training_study_lacks_is_not_chosen():
    values, metadata = simulate_studies(0, [4, 1.5], (0.5, 0.5))
    values.loc["G0", metadata["study"] == "B"] = np.nan
    assert "G0" not in cross_validate(values, metadata).feature_frequency["feature"].tolist()


def test_widen_across_studies_covers_the_t_interval():
    aucs = [0.6, 0.7, 0.8, 0.9]
    angles = np.arcsin(np.sqrt(aucs))
    margin = angles.mean() - stats.ttest_1samp(angles, 0).confidence_interval().low
    expected_low = np.sin(np.arcsin(np.sqrt(0.75)) - margin) ** 2
    assert widen_across_studies((0.75, 0.7, 0.99), aucs, (0, 1)) == pytest.approx((0.75, expected_low, 0.99))


def test_pooled_effect_of_a_strong_marker_has_a_certain_direction():
    rng = np.random.default_rng(0)
    effects = {"A": 1.8, "B": 2, "C": 5}
    studies = [simulate_study(rng, name, [effect], 150) for name, effect in effects.items()]
    fit = dp.discover_panel(*join_studies(*studies), "group", panel_size=1, **SETTINGS)
    assert fit.marker_effects["AUC"].max() > 0.995
    assert fit.marker_heterogeneity["AUC_low"].item() > 0.55


def test_shrink_to_common_effect_keeps_only_an_effect_that_repeats():
    effects = np.array([[1, 3, 1], [1.1, 0, 1], [0.9, 0, -1]])
    assert shrink_to_common_effect(effects, np.full((3, 3), 50)) == pytest.approx([1, 0, 0], abs=0.01)


def test_predict_leave_one_study_out_ignores_the_outcomes_of_the_study():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(20, 30))
    targets = rng.normal(size=(1, 1, 30))
    studies = np.arange(30) % 3
    train_masks = np.arange(30)[None] < 27
    expected = predict_leave_one_study_out(inputs, targets, train_masks, studies)
    actual = predict_leave_one_study_out(inputs, targets + 5 * (studies == 0), train_masks, studies)
    np.testing.assert_allclose(actual[..., studies == 0], expected[..., studies == 0], atol=1e-8)
    assert not np.allclose(actual[..., studies == 1], expected[..., studies == 1])
