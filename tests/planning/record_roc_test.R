# Writes roc_test.json from pROC: Rscript record_roc_test.R
library(pROC)
set.seed(1)
cohort <- function(cases, controls, digits) {
  y <- rep(1:0, c(cases, controls))
  shared <- rnorm(length(y))
  a <- round(1.8 * y + shared + rnorm(length(y)), digits)
  b <- round(0.9 * y + shared + rnorm(length(y)), digits)
  curves <- lapply(list(a, b), function(score) roc(y, score, levels = 0:1, direction = "<"))
  test <- roc.test(curves[[1]], curves[[2]], method = "delong", paired = TRUE)
  at <- function(curve) max(coords(curve, 0.9, input = "specificity", ret = "sensitivity")$sensitivity)
  resampled <- roc.test(
    curves[[1]], curves[[2]], method = "specificity", specificity = 0.9, boot.n = 4000, progress = "none"
  )
  sensitivity <- sapply(curves, at)
  list(
    y = y, a = a, b = b, auc = unname(test$estimate), limits = as.numeric(test$conf.int),
    p_value = test$p.value, sensitivity = sensitivity, sensitivity_sd = unname(abs(diff(sensitivity) / resampled$statistic))
  )
}
cohorts <- list(plain = cohort(45, 55, 3), tied = cohort(18, 63, 0))
recorded <- list(pROC = as.character(packageVersion("pROC")), cohorts = cohorts)
jsonlite::write_json(recorded, "roc_test.json", digits = NA, auto_unbox = TRUE)
