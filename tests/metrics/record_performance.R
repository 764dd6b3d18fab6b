# Records performance_reference.json from pROC, glm and metafor.
# Run from this folder: Rscript record_performance.R
set.seed(1)

cohort <- function(n, share, shift, stretch, digits) {
  y <- as.integer(seq_len(n) <= n * share)
  p <- round(plogis(stretch * (rnorm(n) + shift * (y - 0.5)) + 0.3), digits)
  p <- pmin(pmax(p, 0.001), 0.999)
  curve <- pROC::roc(y, p, levels = 0:1, direction = "<")
  link <- qlogis(p)
  control <- glm.control(epsilon = 1e-14)
  wald <- function(fit, term) unname(c(coef(fit)[term], confint.default(fit)[term, ]))
  wilson <- function(hits) c(mean(hits), prop.test(sum(hits), length(hits), correct = FALSE)$conf.int)
  list(
    y = y, probability = p, variance = pROC::var(curve, method = "delong"),
    expected = list(
      AUC = as.numeric(pROC::ci.auc(curve, method = "delong"))[c(2, 1, 3)],
      sensitivity = wilson(p[y == 1] >= 0.5),
      specificity = wilson(p[y == 0] < 0.5),
      calibration_slope = wald(glm(y ~ link, binomial, control = control), 2),
      calibration_intercept = wald(glm(y ~ offset(link), binomial, control = control), 1)
    )
  )
}

pooling <- function(logits, variances) {
  fit <- metafor::rma(logits, variances, method = "PM", test = "adhoc", control = list(tol = 1e-12))
  pooled <- predict(fit, transf = plogis, pi.type = "riley")
  list(
    logits = logits, variances = variances,
    expected = list(
      AUC = pooled$pred, AUC_low = pooled$ci.lb, AUC_high = pooled$ci.ub,
      prediction_low = pooled$pi.lb, prediction_high = pooled$pi.ub,
      tau2 = fit$tau2, Q = fit$QE, Q_p_value = fit$QEp,
      I2 = metafor::rma(logits, variances, method = "DL")$I2 / 100
    )
  )
}

jsonlite::write_json(
  list(
    cohorts = list(
      plain = cohort(60, 0.5, 1, 1, 4), ties = cohort(50, 0.3, 1.2, 1, 1),
      overconfident = cohort(24, 0.5, 1.2, 3, 4), reversed = cohort(40, 0.6, -1, 0.5, 4)
    ),
    poolings = list(
      heterogeneous = pooling(c(0.4, 1.9, 1.1, 2.6, 0.9), c(0.05, 0.12, 0.04, 0.3, 0.07)),
      homogeneous = pooling(c(1.0, 1.1, 0.95), c(0.05, 0.12, 0.08))
    )
  ),
  "performance_reference.json", digits = 12, auto_unbox = TRUE
)
