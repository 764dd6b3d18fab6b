"""`final_model$model` in R."""

import numpy as np
import pytest

from tests.outcomes.cohorts import fit_logistic_models, run_discovery, save_and_load, simulate_cohort


@pytest.fixture(scope="module")
def models():
    models = fit_logistic_models()
    return models | {"loaded": save_and_load(models["unpenalised"])}


def test_unpenalised_model_is_glm(run_in_r, models):
    variables = run_in_r(
        """
        regression <- model$model
        stopifnot(
          inherits(regression, "glm"),
          inherits(model[["model"]], "glm"),
          "model" %in% names(model),
          identical(names(fitted(regression)), model$training_sample_names),
          model$posi == model$positive,
          deviance(update(regression, . ~ . - x1)) > deviance(regression)
        )
        errors <- summary(regression)$coefficients[, "Std. Error"]
        """,
        "errors",
        model=models["unpenalised"],
    )
    # glm takes its errors from the iteration before its last.
    np.testing.assert_allclose(variables["errors"], models["unpenalised"].standard_errors, rtol=1e-3)


def test_model_always_has_locked_coefficients(run_in_r, models):
    variables = run_in_r(
        """
        edited <- unpenalised
        edited$coefficient_table$coefficient[1] <- 3
        for (model in list(unpenalised, penalised, loaded, edited)) {
          stopifnot(all.equal(unname(coef(model$model)), unname(coef(model)), tolerance = 1e-12))
        }
        for (model in list(unpenalised, penalised)) {
          inputs <- setNames(data.frame(model$training_inputs), model$predictor_names)
          stopifnot(all.equal(unname(predict(model$model, inputs, "response")), model$training_probability))
        }
        stopifnot(inherits(penalised$model, "detectPanel_ridge_fit"), penalised$model$lambda == 1)
        get_error <- function(model) tryCatch(confint(model$model), error = conditionMessage)
        messages <- sapply(list(penalised, loaded, edited), get_error)
        """,
        "messages",
        "edited",
        **models,
    )
    reasons = ["penalised", "without its training samples", "other coefficients"]
    for reason, message in zip(reasons, variables["messages"], strict=True):
        assert reason in message
    edited_result = variables["edited"].model
    assert edited_result.params.iloc[0] == 3
    assert not hasattr(edited_result, "pvalues")


@pytest.mark.parametrize("outcome_type", ["classes", "survival"])
def test_other_families_keep_statsmodels_result_through_r(run_in_r, outcome_type):
    model = run_discovery(outcome_type, *simulate_cohort(features=10), panel_size=2).final_model
    code = "message <- tryCatch(model$model, error = conditionMessage)"
    variables = run_in_r(code, "model", "message", model=model)
    assert "Only a model of two classes has a glm" in variables["message"][0]
    np.testing.assert_array_equal(variables["model"].model.params, model.model.params)
