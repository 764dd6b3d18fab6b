import numpy as np
import pytest

from detectpanel_py.diagnostics.replicates import find_neighbours, find_repeats, find_replicate_codes
from detectpanel_py.diagnostics.sample_profiles import get_profile_values
from tests.diagnostics.simulated import build_assay, simulate_replicates


def convert_to_counts(values, rng):
    feature_count, sample_count = values.shape
    return rng.poisson(2 ** (values + rng.uniform(7, 11, (feature_count, 1)) + rng.normal(size=sample_count)))


def convert_to_ct(values, rng):
    is_undetected = rng.random(values.shape) < 0.03
    return np.where(is_undetected, np.nan, 28 - values + rng.normal(size=values.shape[1]))


SCALE_CONVERSIONS = {
    "log": lambda values, rng: values + 8,
    "counts": convert_to_counts,
    "proportion": lambda values, rng: np.exp(values) / np.exp(values).sum(axis=0),
    "intensity": lambda values, rng: 1e6 * np.exp(values + rng.normal(size=values.shape[1])),
    "ct": convert_to_ct,
}


def find_codes(values):
    profile_values = get_profile_values(build_assay(values))
    return find_replicate_codes(profile_values, find_neighbours(profile_values))


@pytest.mark.parametrize("convert", SCALE_CONVERSIONS.values(), ids=SCALE_CONVERSIONS)
@pytest.mark.parametrize("replicate_count", [2, 3, 6])
@pytest.mark.parametrize(("feature_count", "noise_sd"), [(40, 0.05), (80, 0.5), (400, 1.0)])
def test_find_replicate_codes_replicated_design(convert, replicate_count, feature_count, noise_sd):
    rng = np.random.default_rng(0)
    subjects = np.arange(60) % (60 // replicate_count)
    values = convert(simulate_replicates(subjects, feature_count, noise_sd, rng), rng)
    np.testing.assert_array_equal(find_codes(values), subjects)


@pytest.mark.parametrize(("feature_count", "noise_sd"), [(4, 0), (15, 0), (40, 0.1), (200, 0.5)])
def test_find_replicate_codes_few_replicates(feature_count, noise_sd):
    subjects = np.append(np.arange(60), [3, 3, 40])
    values = simulate_replicates(subjects, feature_count, noise_sd, np.random.default_rng(0))
    np.testing.assert_array_equal(find_codes(values), subjects)


def test_find_replicate_codes_within_strong_batches():
    rng = np.random.default_rng(0)
    subjects = np.arange(60) // 2
    values = simulate_replicates(subjects, 200, 0.5, rng)
    values += 2 * rng.normal(size=(200, 3))[:, subjects % 3]
    np.testing.assert_array_equal(find_codes(values), subjects)


def test_find_replicate_codes_approximate_search_in_large_cohort():
    subjects = np.arange(3_000) // 2
    codes = find_codes(simulate_replicates(subjects, 100, 0.3, np.random.default_rng(0)))
    assert (codes[::2] == codes[1::2]).mean() > 0.99
    assert codes.max() >= subjects.max()


@pytest.mark.parametrize("scale", ["log", "intensity"])
@pytest.mark.parametrize("feature_count", [4, 6, 9])
def test_find_replicate_codes_small_panel(scale, feature_count):
    values = simulate_replicates(np.arange(60) // 3, feature_count, 0.05, np.random.default_rng(0))
    values = values + 8 if scale == "log" else 1e4 * np.exp(values / 2)
    codes_by_subject = find_codes(values).reshape(20, 3)
    assert (codes_by_subject == codes_by_subject[:, :1]).all()
    assert len(np.unique(codes_by_subject)) >= 18  # With few features, two subjects can coincide.


@pytest.mark.parametrize("sample_count", [2, 4, 12, 40, 120])
@pytest.mark.parametrize("feature_count", [1, 3, 15, 200])
def test_find_replicate_codes_ignores_other_structure(sample_count, feature_count):
    rng = np.random.default_rng(0)
    samples = np.arange(sample_count)
    noise = rng.normal(size=(feature_count, sample_count))
    effects = rng.normal(size=(feature_count, sample_count))
    cohorts = {
        "noise": noise,
        "classes": noise + 5 * effects[:, samples % 2],
        "a rare subtype": noise + 4 * effects[:, :1] * (samples < 4),
        "batches": noise + 2 * effects[:, samples // 8],
        "two factors": 0.1 * noise + effects[:, :2] @ rng.normal(size=(2, sample_count)),
        "tied": noise > 0,
        "sparse": rng.poisson(0.1, noise.shape),
        "blank samples": np.where(samples < 3, np.nan, noise),
        "constant": np.ones(noise.shape),
        "zero": np.zeros(noise.shape),
    }
    for name, values in cohorts.items():
        np.testing.assert_array_equal(find_codes(values), samples, err_msg=name)


@pytest.mark.parametrize("name", ["mirna_cervical", "mirna_alzheimer", "crc_wirbel", "qpcr_aaa"])
def test_find_replicate_codes_real_cohort_with_and_without_remeasurement(real_cohort, name):
    matrix, _ = real_cohort(name)
    values = matrix.to_numpy(float)
    np.testing.assert_array_equal(find_codes(values), np.arange(values.shape[1]))
    subjects = np.arange(80) // 2
    codes = find_codes(values[:, subjects] * np.random.default_rng(0).normal(1, 0.005, (len(values), 80)))
    np.testing.assert_array_equal(codes[::2], codes[1::2])


def test_find_repeats_ignores_replicates_within_reference():
    rng = np.random.default_rng(0)
    reference = simulate_replicates(np.arange(60) // 3, 80, 0.3, rng)
    new = rng.normal(size=(80, 30))
    expected = np.full(30, -1)
    np.testing.assert_array_equal(find_repeats(reference, new), expected)
    new[:, 5] = reference[:, 30] + 0.1 * rng.normal(size=80)
    expected[5] = 30
    np.testing.assert_array_equal(find_repeats(reference, new), expected)
