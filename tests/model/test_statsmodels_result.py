"""`PanelModel.model`: a statsmodels result with the locked coefficients, for every family."""

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from tests.outcomes.cohorts import fit_logistic_models, run_discovery, save_and_load, simulate_cohort
from tests.outcomes.recordings import COHORT, VALUES, fit_recorded_panel


@pytest.fixture(scope="module")
def logistic_models():
    return fit_logistic_models()


@pytest.fixture(scope="module")
def multinomial_models():
    penalised = run_discovery("classes", *simulate_cohort(features=10), panel_size=2).final_model
    return {"unpenalised": fit_recorded_panel("class", classes="all"), "penalised": penalised}


@pytest.fixture(scope="module")
def cox_models():
    penalised = run_discovery("survival", *simulate_cohort(features=10), panel_size=2).final_model
    return {"unpenalised": fit_recorded_panel("event", time=COHORT["time"]), "penalised": penalised}


def get_training_inputs(model):
    return pd.DataFrame(model.training_inputs, columns=model.predictor_names)


@pytest.mark.parametrize("fit_type", ["unpenalised", "penalised"])
def test_logistic_result_reproduces_model(logistic_models, fit_type):
    model = logistic_models[fit_type]
    assert model.model.params.tolist() == model.coefficients.tolist()
    np.testing.assert_allclose(model["model"].predict(get_training_inputs(model)), model.training_probability)


def test_logistic_result_has_model_errors(logistic_models):
    model = logistic_models["unpenalised"]
    np.testing.assert_allclose(model.model.bse, model.standard_errors)
    assert "P>|z|" in str(model.model.summary())


@pytest.mark.parametrize("fit_type", ["unpenalised", "penalised"])
def test_multinomial_result_reproduces_model(multinomial_models, fit_type):
    model = multinomial_models[fit_type]
    np.testing.assert_array_equal(model.model.params, model.coefficients[:, 1:])
    probability = model.model.predict(get_training_inputs(model))
    np.testing.assert_allclose(probability.max(axis=1), model.training_probability)


def test_multinomial_result_has_model_errors(multinomial_models):
    model = multinomial_models["unpenalised"]
    np.testing.assert_allclose(model.model.bse, model.standard_errors[:, 1:])
    np.testing.assert_allclose(model.model.predict(), model.predict(VALUES))
    assert "P>|z|" in str(model.model.summary())


@pytest.mark.parametrize("fit_type", ["unpenalised", "penalised"])
def test_cox_result_reproduces_model(cox_models, fit_type):
    model = cox_models[fit_type]
    np.testing.assert_array_equal(model.model.params, model.coefficients[1:])
    risk_scores = model.model.predict(exog=get_training_inputs(model)).predicted_values
    np.testing.assert_allclose(risk_scores, model.training_probability)


def test_cox_result_has_model_errors(cox_models):
    model = cox_models["unpenalised"]
    np.testing.assert_allclose(model.model.bse, model.standard_errors[1:])
    assert "log HR" in str(model.model.summary())


@pytest.mark.parametrize("models", ["logistic_models", "multinomial_models", "cox_models"])
def test_penalised_result_has_no_p_values(request, models):
    result = request.getfixturevalue(models)["penalised"].model
    assert "p-values" in str(result.summary())
    assert not hasattr(result, "pvalues")


@pytest.mark.parametrize("models", ["logistic_models", "multinomial_models", "cox_models"])
def test_loaded_model_explains_missing_result(request, models):
    model = save_and_load(request.getfixturevalue(models)["unpenalised"])
    assert not hasattr(model, "model")
    with pytest.raises(dp.InputError, match="no training samples"):
        model.model.summary()
