import itertools

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, special

from detectpanel_py._kernels.panel_fits import build_fold_layout, fit_panels, fit_scaling
from detectpanel_py._kernels.simd import LANE_COUNT


def simulate_logistic_data(seed, sample_count, input_count, effect_size=1.0):
    """Return correlated inputs (n_inputs, n_samples), far from standardised, and their 0/1 outcome."""
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(input_count, sample_count)) + 0.5 * rng.normal(size=sample_count)
    linear_predictor = effect_size * rng.normal(size=input_count) @ inputs / np.sqrt(input_count) - 0.4
    y = (rng.random(sample_count) < special.expit(linear_predictor)).astype(int)
    return 100 + 7 * inputs, y


def build_design(inputs, training_indices=slice(None)):
    """Return an intercept and the inputs, standardised by the training samples: (n_samples, n_terms)."""
    training = inputs[:, training_indices]
    standardised = (inputs.T - training.mean(axis=1)) / training.std(axis=1, ddof=1)
    return np.column_stack([np.ones(inputs.shape[1]), standardised])


def run_fit_panels(inputs, y, panels=None, ridge=0.0, folds=None, repeat_indices=(0,)):
    """By default, fit one panel of all the inputs on all the samples."""
    all_samples = np.arange(len(y))
    folds = folds or [(all_samples, all_samples)]
    layout = build_fold_layout(inputs, np.zeros(len(inputs), bool), folds, np.array(repeat_indices))
    panels = np.arange(len(inputs))[None] if panels is None else np.array(panels)
    return fit_panels(inputs, y, panels, layout, ridge)


def solve_ridge_with_scipy(design, y, ridge):
    penalties = ridge * (np.arange(design.shape[1]) > 0)

    def compute_loss(coefficients):
        log_loss = np.logaddexp(0, design @ coefficients).sum() - y @ design @ coefficients
        return log_loss + penalties @ coefficients**2 / 2

    def compute_gradient(coefficients):
        return design.T @ (special.expit(design @ coefficients) - y) + penalties * coefficients

    start = optimize.minimize(compute_loss, np.zeros(design.shape[1]), jac=compute_gradient).x
    solution = optimize.root(compute_gradient, start, tol=1e-14)
    assert np.abs(solution.fun).max() < 1e-9
    return solution.x


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, on rows with no value.
def test_fit_scaling_describes_the_imputed_values(matrix):
    fill_low = np.arange(len(matrix)) % 2 == 0
    expected_fill = np.nan_to_num(np.where(fill_low, np.nanmin(matrix, axis=1), np.nanmedian(matrix, axis=1)))
    imputed = np.where(np.isnan(matrix), expected_fill[:, None], matrix)
    is_constant = np.ptp(imputed, axis=1) == 0
    centre, scale, fill_value = fit_scaling(matrix, fill_low)
    assert_array_equal(fill_value, expected_fill)
    assert_allclose(centre, imputed.mean(axis=1), rtol=1e-11)
    assert (scale[is_constant] == 1).all()
    assert_allclose(scale[~is_constant], imputed.std(axis=1, ddof=1)[~is_constant], rtol=1e-11, atol=1e-15)


@pytest.mark.parametrize("input_count", range(1, 9))
@pytest.mark.parametrize("sample_count", [47, 128, 1001, 6000])
def test_fit_panels_unpenalised_matches_statsmodels(sample_count, input_count):
    inputs, y = simulate_logistic_data(sample_count + input_count, sample_count, input_count)
    fits = run_fit_panels(inputs, y)
    expected = sm.Logit(y, build_design(inputs)).fit(disp=False, tol=1e-12)
    assert not fits.is_penalised[0]
    assert fits.failure_count[0] == 0
    assert_allclose(fits.coefficients[0], expected.params, atol=1e-6)
    assert_allclose(fits.probability[0, 0], expected.predict(), atol=1e-6)


@pytest.mark.parametrize("input_count", range(1, 7))
@pytest.mark.parametrize(
    ("sample_count", "ridge", "effect_size"), [(8, 1, 1), (60, 0.01, 30), (60, 40, 1), (5000, 1, 8)]
)
def test_fit_panels_with_ridge_reaches_the_optimum(sample_count, ridge, effect_size, input_count):
    inputs, y = simulate_logistic_data(input_count, sample_count, input_count, effect_size)
    y[:2] = 0, 1
    fits = run_fit_panels(inputs, y, ridge=ridge)
    assert_allclose(fits.coefficients[0], solve_ridge_with_scipy(build_design(inputs), y, ridge), atol=1e-8)


@pytest.mark.parametrize("defect", ["separation", "quasi-separation", "collinear", "constant", "outlier"])
def test_fit_panels_falls_back_to_ridge(defect):
    inputs, y = simulate_logistic_data(3, 50, 3)
    inputs[2] = {
        "separation": inputs[2] + 100 * y,
        "quasi-separation": y * (np.arange(50) % 2),
        "collinear": 2 * inputs[0] + 1,
        "constant": 5.0,
        "outlier": np.where(np.arange(50) == y.argmax(), 1000, inputs[2] - 100 + 10 * y),
    }[defect]
    fits = run_fit_panels(inputs, y)
    with np.errstate(invalid="ignore"):
        design = np.nan_to_num(build_design(inputs))
    assert fits.is_penalised[0]
    assert fits.failure_count[0] == 0
    assert_allclose(fits.coefficients[0], solve_ridge_with_scipy(design, y, 1), atol=1e-8)


def test_fit_panels_is_bitwise_independent_of_the_lane_and_the_other_panels():
    inputs, y = simulate_logistic_data(5, 61, 7)
    # A separating input and a duplicate, so that adjacent lanes take different branches.
    inputs[5] += 100 * y
    inputs[6] = inputs[0]
    panels = np.array(list(itertools.combinations(range(7), 3)))
    folds = [np.split(np.roll(np.arange(61), shift), [45]) for shift in (0, 16, 32)]
    single_fits = [
        run_fit_panels(inputs, y, [panel], folds=folds, repeat_indices=[0, 1, 2]) for panel in panels
    ]
    assert 0 < sum(fit.is_penalised[0] for fit in single_fits) < len(panels)
    for shift in range(LANE_COUNT):
        order = np.roll(np.arange(len(panels)), shift)
        fits = run_fit_panels(inputs, y, panels[order], folds=folds, repeat_indices=[0, 1, 2])
        assert np.array_equal(fits.coefficients, [single_fits[index].coefficients[0] for index in order])
        assert_array_equal(fits.probability, [single_fits[index].probability[0] for index in order])


def test_fit_panels_scales_and_imputes_from_the_training_samples():
    inputs, y = simulate_logistic_data(8, 90, 2)
    inputs[0, ::7] = np.nan
    folds = [np.split(np.roll(np.arange(90), shift), [60]) for shift in (0, 30, 60, 5)]
    repeat_indices = [0, 0, 0, 1]
    probability = run_fit_panels(inputs, y, folds=folds, repeat_indices=repeat_indices).probability[0]
    for (training, held_out), repeat in zip(folds, repeat_indices, strict=True):
        medians = np.nanmedian(inputs[:, training], axis=1, keepdims=True)
        design = build_design(np.where(np.isnan(inputs), medians, inputs), training)
        expected = sm.Logit(y[training], design[training]).fit(disp=False).predict(design[held_out])
        assert_allclose(probability[repeat, held_out], expected, atol=1e-6)
    assert np.isnan(probability[1]).sum() == 60


def test_fit_panels_fails_only_the_fold_with_one_class():
    inputs, y = simulate_logistic_data(9, 40, 2)
    folds = [(np.flatnonzero(y), np.flatnonzero(1 - y)), (np.arange(30), np.arange(30, 40))]
    fits = run_fit_panels(inputs, y, folds=folds, repeat_indices=[0, 1])
    assert fits.failure_count[0] == 1
    assert np.isnan(fits.probability[0, 0]).all()
    assert np.isfinite(fits.probability[0, 1, 30:]).all()
