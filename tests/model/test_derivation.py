"""A model that is derived from another one is consistent, and leaves the other unchanged."""

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.model.derivation import derive_model, get_thresholds


@pytest.fixture(scope="module")
def model(make_counts):
    counts, metadata = make_counts(7, n=60, effect=1)
    return dp.fit_panel(counts, metadata["group"], ["G0", "G1", "G2"])


def test_derive_model_without_new_parts_equals_the_parent(model):
    assert derive_model(model).to_json() == model.to_json()


def test_derive_model_leaves_the_parent_unchanged(model):
    text = model.to_json()
    thresholds = get_thresholds(model)._replace(threshold=0.123, method="fixed")
    derived = derive_model(model, coefficients=2 * model.coefficients, thresholds=thresholds)
    assert get_thresholds(derived) == thresholds
    assert model.to_json() == text


def test_derive_model_with_a_new_intercept_keeps_the_standard_errors(model):
    derived = derive_model(model, coefficients=model.coefficients + np.array([1, 0, 0, 0]))
    np.testing.assert_array_equal(derived.standard_errors, model.standard_errors)
    assert derived.training_inputs is None


def test_derive_model_with_new_slopes_drops_the_standard_errors(model):
    assert derive_model(model, coefficients=2 * model.coefficients).standard_errors is None
