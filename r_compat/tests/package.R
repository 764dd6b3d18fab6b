# One file, because each would start Python anew.
library(detectpanelpy)
source("common/example.R")

# The first call starts Python, and preserves R's random state.
state <- .Random.seed
fit <- run_example(counts, meta)
stopifnot(identical(state, .Random.seed))

# Results are plain, with R's types, and this package's classes come first.
nested <- fit$nested
stopifnot(
  identical(fit$final_panel, c("m1", "m2", "m3")),
  inherits(fit, "detectpanelpy_result", which = TRUE) < inherits(fit, "detectPanel_result", which = TRUE),
  inherits(nested, "detectPanel_nested"), inherits(fit$final_model, "detectPanel_fit"),
  is.data.frame(nested$predictions), is.integer(nested$predictions$observed),
  is.logical(nested$split_selections$used_fallback), is.character(nested$errors$split_id),
  identical(nested$settings$panel_size, 3L), identical(nested$positive, "Case")
)

# Indices start at 1, in both directions.
splits <- make_repeated_stratified_splits(as.integer(group == "Case"), v = 3, repeats = 1)
stopifnot(identical(sort(unlist(lapply(splits, `[[`, "assessment"))), 1:36))
run_search <- function(...) search_panels(transform_assay(counts), group == "Case", paste0("m", 3:7), 2, ...)$results
stopifnot(identical(run_search(splits = splits), run_search(v = 3, repeats = 1)))
custom_split_fit <- suppressWarnings(run_example(counts, meta, splits = list(list(c(1:15, 19:33), c(16:18, 34:36)))))
stopifnot(identical(custom_split_fit$nested$predictions$sample, colnames(counts)[c(16:18, 34:36)]))

# The methods.
probability <- predict(fit, counts)
calls <- predict(fit, counts, type = "class")
stopifnot(
  identical(names(probability), colnames(counts)),
  identical(levels(calls), c("Control", "Case")), all(calls == group),
  all.equal(plogis(predict(fit$final_model, counts, "link")), probability),
  identical(predict(fit, counts[, 5, drop = FALSE]), probability[5]),
  identical(predict.detectPanel_result(fit, counts), probability),
  identical(names(coef(fit)), c("(Intercept)", fit$final_panel)),
  identical(summary(fit)$nested_validation$outer_summary, nested$outer_summary),
  any(grepl("m1 + m2 + m3", capture.output(print(fit)), fixed = TRUE))
)
model_path <- tempfile(fileext = ".json")
save_model(fit$final_model, model_path)
stopifnot(identical(predict(load_model(model_path), counts), probability))

# A changed threshold is honoured, as in the original.
edited_fit <- fit
edited_fit$final_model$threshold <- 1
stopifnot(all(predict(edited_fit, counts, type = "class") == "Control"))

# Every form of input gives the same result.
has_same_predictions <- function(other) identical(other$nested$predictions, nested$predictions)
stopifnot(
  has_same_predictions(run_example(as.data.frame(counts), meta)),
  has_same_predictions(run_example(counts, data.frame(group = factor(group), row.names = colnames(counts)))),
  has_same_predictions(run_example(counts, meta, sample_id = NULL, transform_method = "log2_c", with = detectPanel))
)
if (requireNamespace("tibble", quietly = TRUE)) {
  tibbles <- lapply(list(counts, meta), tibble::as_tibble, rownames = "id")
  stopifnot(has_same_predictions(run_example(tibbles[[1]], tibbles[[2]], sample_id = "id")))
}
if (requireNamespace("Matrix", quietly = TRUE)) {
  sparse <- Matrix::Matrix(counts, sparse = TRUE)
  stopifnot(has_same_predictions(run_example(sparse, meta)), identical(predict(fit, sparse), probability))
}
if (requireNamespace("SummarizedExperiment", quietly = TRUE)) {
  experiment <- SummarizedExperiment::SummarizedExperiment(list(raw = counts, flat = counts * 0), colData = meta)
  reordered <- SummarizedExperiment::SummarizedExperiment(list(flat = counts * 0, raw = counts), colData = meta)
  stopifnot(
    has_same_predictions(run_example(experiment)), has_same_predictions(run_example(reordered, layer = "raw")),
    identical(predict(fit, reordered, layer = "raw"), probability),
    grepl("flat, raw", conditionMessage(catch_condition(run_example(reordered, layer = "counts"))))
  )
}

# Non-ASCII names, and labels that are not text.
greek_counts <- counts
rownames(greek_counts)[1] <- "miR-\u03b1"
stopifnot("miR-\u03b1" %in% run_example(greek_counts, meta)$final_panel)
logical_fit <- run_example(counts, data.frame(group = group == "Case", row.names = colnames(counts)), positive = NULL)
stopifnot(
  identical(logical_fit$nested$positive, "TRUE"),
  identical(levels(predict(logical_fit, counts, type = "class")), c("FALSE", "TRUE"))
)

# A supplied argument overrides a preset, even at its default, and through a function's custom_split_fit default.
get_transform_method <- function(...) suppressWarnings(run_example(counts, meta, ...))$nested$settings$transform_method
forward_default <- function(method = "log2_cpm") {
  fitted <- discover_panel(counts, meta, "group", "Case", preset = "log", transform_method = method, candidate_n = 4)
  fitted$nested$settings$transform_method
}
stopifnot(
  get_transform_method(preset = "log") == "none",
  get_transform_method(preset = "log", transform_method = "log2_cpm") == "log2_cpm",
  suppressWarnings(forward_default()) == "log2_cpm"
)

# Errors and warnings are conditions.
error <- catch_condition(run_example(counts, meta, outcome = "grop"))
incomplete_meta <- meta
incomplete_meta$group[2] <- NA
warning <- catch_condition(run_example(counts, incomplete_meta))
stopifnot(
  inherits(error, "detectpanelpy_input_error"), grepl("'group'", conditionMessage(error)),
  inherits(warning, "detectpanelpy_warning"), grepl("'s2'", conditionMessage(warning)),
  inherits(catch_condition(discover_panel()), "detectpanelpy_input_error"),
  grepl("made by detectPanel", conditionMessage(catch_condition(odds_ratios(structure(list(), class = "detectPanel_fit")))))
)

# R may free reticulate's objects in the middle of a conversion.
as.double.integer64 <- function(x, ...) {
  gc()
  as.vector(unclass(x))
}
garbage <- lapply(1:20, function(index) reticulate::py_eval("[[], {}]", convert = FALSE))
rm(garbage)
stopifnot(identical(transform_assay(structure(counts, class = "integer64")), transform_assay(counts)))

# Forked workers still work, with and without Python.
if (.Platform$OS.type == "unix") {
  fork_results <- parallel::mclapply(1:2, function(index) has_same_predictions(run_example(counts, meta)), mc.cores = 2)
  stopifnot(identical(fork_results, list(TRUE, TRUE)), identical(parallel::mclapply(1:2, sqrt, mc.cores = 2)[[1]], 1))
}
