"""The choice of markers among assays of different sizes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

import detectpanel_py as dp
from detectpanel_py.selection.reliability import AssayNullModel
from detectpanel_py.selection.strategies import accurate

pytestmark = pytest.mark.filterwarnings("ignore::detectpanel_py.errors.PanelWarning")

SAMPLE_COUNT = 90
SPLIT = np.arange(78), np.arange(78, SAMPLE_COUNT)
SAMPLE_IDS = [f"s{index}" for index in range(SAMPLE_COUNT)]
Y = np.arange(SAMPLE_COUNT) % 2
METADATA = pd.DataFrame({"group": Y}, SAMPLE_IDS)


class HighestCorrelation(dp.Strategy):
    def choose(self, training, size):
        covariance = training.standardised @ (training.y - training.y.mean())
        return dp.PanelChoice(np.argsort(-np.abs(covariance))[:size])


STRATEGIES = ["accurate", "lasso", "original", HighestCorrelation()]


def simulate_assay(seed, feature_count, marker_count=0, shift=0.0):
    """Return normal features, of which the first `marker_count` are moved by `shift` in each sample."""
    values = np.random.default_rng(seed).normal(8, 1, (feature_count, SAMPLE_COUNT))
    values[:marker_count] += shift
    return pd.DataFrame(values, columns=SAMPLE_IDS).add_prefix("f", axis=0)


def cross_validate(counts, metadata=METADATA, **settings):
    defaults = {"outcome": "group", "preset": "log", "strategy": "accurate", "panel_size": 3, "groups": False}
    return dp.nested_validate_panels(counts, metadata, splits=[SPLIT], **defaults | settings)


def select_markers(counts, metadata=METADATA, **settings):
    return set(cross_validate(counts, metadata, **settings).feature_frequency["feature"])


def count_markers(panel, assay_name):
    return sum(marker.startswith(f"{assay_name}:") for marker in panel)


def test_reliability_is_the_excess_over_the_null_quantiles():
    null_quantiles = chi2.isf((np.arange(10) + 0.5) / 500, 2)
    null_model = AssayNullModel(feature_counts=np.array([20, 500]), inflation=2.0)
    reliability = null_model.estimate_reliability(1, 2 * 4 * null_quantiles, degrees_of_freedom=2)
    assert reliability.of_assay == pytest.approx([0.75])


def test_one_strong_feature_is_reliable_in_an_otherwise_uninformative_assay():
    statistics = chi2.isf((np.arange(2000) + 0.5) / 2000, 1)
    statistics[0] *= 4
    reliability = AssayNullModel(np.array([2000]), 1.0).estimate_reliability(0, statistics)
    assert reliability.of_features[0] == pytest.approx(0.75)
    assert reliability.of_features[1:].max() < 0.35


@pytest.fixture(scope="module")
def small_and_noise():
    return {"small": simulate_assay(0, 20, 8, 0.55 * Y), "noise": simulate_assay(1, 4000)}


def test_noise_features_enter_the_panel_if_the_assays_are_one_matrix(small_and_noise):
    joined = pd.concat(assay.add_prefix(f"{name}:", axis=0) for name, assay in small_and_noise.items())
    assert count_markers(select_markers(joined), "noise") >= 2


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_large_noise_assay_does_not_displace_a_small_assay(small_and_noise, strategy):
    assert count_markers(select_markers(small_and_noise, strategy=strategy), "small") == 3


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_small_noise_assay_does_not_displace_a_large_assay(strategy):
    assays = {"large": simulate_assay(2, 500, 3, 1.3 * Y), "noise": simulate_assay(3, 20)}
    assert count_markers(select_markers(assays, strategy=strategy), "large") == 3


@pytest.mark.parametrize("seed", range(3))
def test_noise_of_a_small_informative_assay_does_not_displace_true_markers(seed):
    assays = {
        "large": simulate_assay(seed, 300, 2, 1.3 * Y),
        "small": simulate_assay(seed + 10, 20, 1, 1.6 * Y),
    }
    assert select_markers(assays) == {"large:f0", "large:f1", "small:f0"}


def test_small_assay_is_kept_for_a_multiclass_outcome():
    classes = np.arange(SAMPLE_COUNT) % 3
    assays = {"small": simulate_assay(0, 20, 8, 0.45 * classes), "noise": simulate_assay(1, 4000)}
    panel = select_markers(assays, METADATA.assign(group=classes), classes="all")
    assert count_markers(panel, "small") == 3


def test_small_assay_is_kept_for_a_time_to_event_outcome():
    risk = np.random.default_rng(4).normal(size=SAMPLE_COUNT)
    metadata = METADATA.assign(event=np.arange(SAMPLE_COUNT) % 5 > 0, months=12 * np.exp(-risk))
    assays = {"small": simulate_assay(0, 20, 8, 0.45 * risk), "noise": simulate_assay(1, 4000)}
    assert count_markers(select_markers(assays, metadata, outcome="event", time="months"), "small") == 3


def test_repeated_samples_do_not_make_a_noise_assay_look_informative():
    subjects = np.arange(SAMPLE_COUNT) // 2
    metadata = METADATA.assign(group=subjects % 2, subject=subjects)
    subject_values = {"small": simulate_assay(0, 20, 8, 0.9 * Y), "noise": simulate_assay(1, 4000)}
    assays = {
        name: 0.2 * simulate_assay(5, len(values)) + values.to_numpy()[:, subjects]
        for name, values in subject_values.items()
    }
    panel = select_markers(assays, metadata, groups="subject", strategy=HighestCorrelation())
    assert count_markers(panel, "small") == 3


@pytest.mark.parametrize("strategy", ["accurate", "original"])
def test_uninformative_assay_completes_a_panel_that_needs_it(strategy):
    assays = {"small": simulate_assay(0, 2, 2, 1.5 * Y), "noise": simulate_assay(3, 20)}
    panel = select_markers(assays, strategy=strategy)
    assert (count_markers(panel, "small"), count_markers(panel, "noise")) == (2, 1)


@pytest.fixture(scope="module")
def informative_assays():
    """Return two assays of whole numbers, so that many AUCs are tied."""
    return {"a": simulate_assay(6, 30, 4, 0.8 * Y).round(), "b": simulate_assay(7, 60, 4, 0.8 * Y).round()}


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_predictions_depend_on_neither_the_units_nor_the_order_of_assays(informative_assays, strategy):
    changed_assays = {"b": informative_assays["b"] / 64 + 3, "a": informative_assays["a"]}
    expected = cross_validate(informative_assays, strategy=strategy).predictions["probability"]
    actual = cross_validate(changed_assays, strategy=strategy).predictions["probability"]
    np.testing.assert_allclose(actual, expected, rtol=1e-8)


def test_inner_fold_weighs_the_assays_without_its_held_out_samples(informative_assays):
    trainings = []

    class Recorder(accurate.AccurateStrategy):
        def choose_each(self, training, sizes):
            trainings.append(training)
            return super().choose_each(training, sizes)

    cross_validate(informative_assays, strategy=Recorder())
    training = next(training for training in trainings if training.assay_null_model is not None)
    train_masks = np.array([np.ones(len(training.y), bool), np.arange(len(training.y)) >= 15])

    def compute_weighting(values):
        changed = replace(training, standardised=values)
        search = accurate._build_search(changed, training.y[None].astype(float), train_masks)
        return np.hstack([search.ridge, accurate._predict_targets(changed, search, train_masks)[0]])

    altered_values = training.standardised.copy()
    altered_values[training.assays == 0, :15] += 2 * training.y[:15]
    original = compute_weighting(training.standardised)
    altered = compute_weighting(altered_values)
    np.testing.assert_allclose(altered[1], original[1], atol=1e-8)
    assert not np.allclose(altered[0], original[0])
