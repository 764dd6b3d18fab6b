# Predictions from a saved fit that the original, detectPanel, made.

# Registering these methods in NAMESPACE would replace those of the original.
.onLoad <- function(libname, pkgname) {
  if (isNamespaceLoaded("detectPanel")) return()
  registerS3method("predict", "detectPanel_result", predict.detectPanel_result, asNamespace("stats"))
  registerS3method("predict", "detectPanel_fit", predict_with_original_fit, asNamespace("stats"))
}

# This is exported, as in the original.
predict.detectPanel_result <- function(object, newdata, type = c("response", "class"), ...) {
  if (is.null(object[["final_model"]])) {
    stop_input_error("This result holds no model. Use the result of discover_panel().")
  }
  stats::predict(object[["final_model"]], newdata, type = match.arg(type), ...)
}

# Such a fit does not record its training features, so library sizes come from `newdata`, as in the original.
predict_with_original_fit <- function(object, newdata, type = c("response", "class", "link"), ...) {
  values <- transform_assay(newdata, object$transform_method, object$prior_count, ...)
  missing_markers <- setdiff(object$features, rownames(values))
  if (length(missing_markers)) {
    stop_input_error("`newdata` lacks the markers ", toString(missing_markers), ". Add a row for each.")
  }
  inputs <- t((values[object$features, , drop = FALSE] - object$center) / object$scale)
  coefficients <- object$model$coefficients
  coefficients[is.na(coefficients)] <- 0 # glm marks an aliased term with NA.
  linear_predictor <- stats::setNames(as.vector(cbind(1, inputs) %*% coefficients), rownames(inputs))
  probability <- stats::plogis(linear_predictor)
  switch(match.arg(type),
    link = linear_predictor,
    response = probability,
    class = factor(probability >= object$threshold, c(FALSE, TRUE), c(object$negative, object$positive))
  )
}
