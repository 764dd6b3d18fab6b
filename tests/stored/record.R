# Record one result of each kind, as saveRDS stores it: `Rscript record.R DIRECTORY`, after record.py.
library(detectpanelpy)
options(warn = -1)
directory <- commandArgs(TRUE)[1]
read_table <- function(name) read.csv(file.path(directory, name), row.names = 1, na.strings = "")
counts <- as.matrix(read_table("counts.csv"))
metadata <- read_table("samples.csv")
new_counts <- as.matrix(read_table("models/counts_values.csv"))
new_metadata <- read_table("new_samples.csv")
bridge_counts <- as.matrix(read_table("bridge_counts.csv"))
bridge_metadata <- read_table("bridge_samples.csv")
run_small <- function(run, ..., outcome = "group") {
  run(counts, metadata, outcome, candidate_n = 5, min_auc = 0.5, outer_v = 3, outer_repeats = 1, inner_repeats = 1, ...)
}
fit <- run_small(discover_panel)
cohorts <- list(new = list(counts = new_counts, metadata = new_metadata, role = "same disease"))
results <- list(
  fit = fit,
  references = run_small(discover_panel, strategy = "accurate", reference_features = 2, covariates = "site"),
  classes = run_small(discover_panel, outcome = "subtype", classes = "all"),
  survival = run_small(discover_panel, outcome = "dead", time = "months"),
  nested = run_small(nested_validate_panels),
  recalibrated = recalibrate(fit, bridge_counts, bridge_metadata),
  external = validate_external(fit, new_counts, new_metadata),
  evidence = validate_cohorts(fit, cohorts),
  temporal = run_small(validate_temporal, date = "date"),
  studies = run_small(leave_one_study_out, study = "site"),
  permutation = run_small(permutation_test, n_permutations = 9),
  design = check_design(metadata, "group"),
  comparison = compare_panels(list(panel = fit, G0 = "G0"), new_counts, new_metadata),
  plan = plan_validation(fit, prevalence = 0.2, min_auc = 0.6),
  learning_curve = run_small(learning_curve, fractions = c(0.7, 1)),
  sheet = assay_sheet(fit),
  aligned = validate_assay_data(counts, metadata, "group"),
  filtered = exclude_features(counts, "G0"),
  search = search_panels(log2(new_counts), new_metadata$group, rownames(counts)[1:4], repeats = 1),
  loaded = load_model(file.path(directory, "models/ct.json"))
)
models <- c("fit", "references", "classes", "survival", "recalibrated")
predicted <- lapply(results[models], predict, new_counts, metadata = new_metadata)
saveRDS(list(results = results, predicted = predicted), file.path(directory, "results.rds"), compress = "xz")
