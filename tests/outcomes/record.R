# Writes a simulated cohort to cohort.csv, and R's results on it to from_r.json. Run it in this directory.
library(survival)
set.seed(7)
n <- 150
x <- matrix(round(rnorm(3 * n), 2), n, dimnames = list(NULL, c("a", "b", "c")))
event_time <- rexp(n, exp(0.8 * x[, 1] - 0.5 * x[, 2])) * 10
censoring_time <- runif(n, 1, 30)
odds <- exp(cbind(0, x[, 1] - x[, 3], 1.5 * x[, 2]))
cohort <- data.frame(
  x,
  exact = round(pmin(event_time, censoring_time), 6), time = ceiling(pmin(event_time, censoring_time)),
  event = as.integer(event_time <= censoring_time),
  class = apply(odds, 1, function(p) sample(c("p", "q", "r"), 1, prob = p)), subject = (seq_len(n) - 1) %/% 3
)
write.csv(cohort, "cohort.csv", row.names = FALSE)

cox <- coxph(Surv(time, event) ~ a + b + c, cohort, control = coxph.control(eps = 1e-11))
clustered <- update(cox, cluster = subject)
harrell <- concordance(Surv(time, event) ~ round(a), cohort, reverse = TRUE)
curve <- summary(survfit(Surv(time, event) ~ 1, cohort), times = c(3, 8))
classes <- nnet::multinom(class ~ a + b + c, cohort, reltol = 1e-14, maxit = 1000, trace = FALSE)
jsonlite::write_json(list(
  versions = paste(R.version.string, "survival", packageVersion("survival"), "nnet", packageVersion("nnet")),
  coefficients = unname(coef(cox)), errors = unname(sqrt(diag(vcov(cox)))),
  clustered_errors = unname(sqrt(diag(vcov(clustered)))),
  survival = unname(t(summary(survfit(cox, cohort[1:4, ]), times = c(3, 8))$surv)),
  proportional_p = unname(cox.zph(cox)$table[, "p"]),
  harrell = harrell$concordance, harrell_variance = harrell$var,
  uno = concordance(Surv(exact, event) ~ a, cohort, reverse = TRUE, timewt = "n/G2", ymax = 8)$concordance,
  kaplan_meier = curve$surv,
  log_rank_p = pchisq(survdiff(Surv(time, event) ~ cut(c, c(-9, -0.4, 0.4, 9)), cohort)$chisq, 2, lower.tail = FALSE),
  class_coefficients = unname(coef(classes)[, -1]), class_errors = unname(summary(classes)$standard.errors[, -1]),
  class_probabilities = unname(fitted(classes)[1:4, ])
), "from_r.json", auto_unbox = TRUE, digits = 12)
