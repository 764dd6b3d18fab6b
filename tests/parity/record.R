# Records what R's detectPanel returns on small simulated data. Run it in this directory: Rscript record.R
# It needs the packages detectPanel and jsonlite. The tests read its output, and need neither.
library(detectPanel)
invisible(Sys.setlocale("LC_COLLATE", "C"))

simulate_cohort <- function(seed, features, n, effect, case_proportion = 0.5) {
  set.seed(seed)
  y <- sample(seq_len(n) <= case_proportion * n)
  level <- matrix(rnorm(features * n, sd = 0.7), features) + runif(features, 7.5, 10)
  level[1:4, ] <- level[1:4, ] + effect * outer(c(1, -1, 0.9, 0.7), y)
  level[features - 0:2, ] <- level[features - 0:2, ] - 8.5 # Rare features bring zeros and ties.
  counts <- matrix(rpois(features * n, 2^level), features)
  counts[features - 3, ] <- 0
  dimnames(counts) <- list(paste0(c("miR-", "Let.", "g"), sample(features)), paste0("s", sample(n)))
  list(counts = counts, group = ifelse(y, "Tumour", "Adjacent"))
}

# Plain lists, without the glm object and without the long text that only describes the rule.
to_plain_list <- function(x) {
  if (is.data.frame(x)) return(list(table = lapply(x, function(column) I(as.vector(column)))))
  if (is.matrix(x)) return(list(matrix = unname(x), rows = rownames(x), columns = colnames(x)))
  if (!is.list(x)) return(as.vector(x))
  if (!is.null(names(x))) x <- x[!names(x) %in% c("model", "note", "selection_rule", "warnings", "message")]
  lapply(unclass(x), to_plain_list)
}

data <- list(
  clear = simulate_cohort(1, 14, 36, 1.3),
  weak = simulate_cohort(2, 12, 30, 0.75),
  separable = simulate_cohort(3, 12, 24, 4),
  unbalanced = simulate_cohort(4, 12, 41, 1.2, case_proportion = 0.3)
)
build_metadata <- function(x) data.frame(group = x$group, row.names = colnames(x$counts))

base_arguments <- list(outcome = "group", positive = "Tumour", candidate_n = 5, outer_v = 3, inner_v = 3, inner_repeats = 2)
cases <- list(
  plain = list("clear", list(min_auc = 0.6)),
  fallback = list("weak", list(allow_fallback = TRUE, seed = 7)),
  failed_splits = list("weak", list(min_auc = 0.8, panel_size = 2)),
  ridge = list("separable", list(outer_repeats = 1)),
  single_marker = list("clear", list(panel_size = 1, transform_method = "none", positive = "Adjacent", seed = -5)),
  other_settings = list("unbalanced", list(
    exclude = rownames(data$unbalanced$counts)[c(3, 7)], exclude_regex = "^LET.1", panel_size = 4,
    transform_method = "log2", prior_count = 0.5, detection_threshold = 2, min_mean = 0, min_median = 0,
    detectability_weights = c(0.2, 0.3, 0.5), preselection_weights = c(0.1, 0.9), min_detection = 0.1,
    min_group_detection = 0, min_auc = 0.5, near_best_tolerance = 0.05, outer_v = 4, outer_repeats = 1
  ))
)
discoveries <- lapply(cases, function(case) {
  arguments <- modifyList(base_arguments, case[[2]])
  x <- data[[case[[1]]]]
  result <- do.call(discover_panel, c(list(x$counts, build_metadata(x)), arguments))
  list(data = case[[1]], arguments = arguments, result = to_plain_list(result))
})

counts <- data$clear$counts
group <- data$clear$group
y <- as.integer(group == "Tumour")
feature_ids <- rownames(counts)
log_cpm <- transform_assay(counts)
sites <- rep(c("2nd site", "North", "south-west"), length.out = ncol(counts))
detectability <- score_detectability(counts, group)
markers <- evaluate_markers(log_cpm, group, "Tumour")
candidates <- preselect_markers(detectability, markers, fallback_n = 6)
outliers <- flag_pca_outliers(log_cpm, group, 3, 2.5)
model <- fit_panel(counts[, 1:26], group[1:26], feature_ids[c(4, 2)], "Tumour")
ridge <- fit_panel(data$separable$counts, data$separable$group, rownames(data$separable$counts)[1:3],
                   "Adjacent", "log2", 2, "fixed", 0.3)
scores <- (rank(log_cpm[1, ]) %/% 4) / 10
stages <- list(
  validate_assay_data = validate_assay_data(counts, build_metadata(data$clear)[30:3, , drop = FALSE], "group", "Adjacent"),
  exclude_features = exclude_features(counts, feature_ids[c(5, 1)], "^MIR"),
  exclude_features_by_case = exclude_features(counts, regex = "^MIR|^g", ignore_case = FALSE),
  transform_cpm = log_cpm,
  transform_log2 = transform_assay(counts, "log2", 0.25),
  transform_none = transform_assay(counts, "none"),
  score_detectability = detectability,
  score_detectability_ungrouped = score_detectability(counts),
  score_detectability_three_groups = score_detectability(counts, sites, 1, c(0.1, 0.1, 0.8), "none"),
  score_detectability_factor = score_detectability(counts, factor(group, c("Tumour", "Adjacent"))),
  score_detectability_logical = score_detectability(counts, y == 1),
  evaluate_markers = markers,
  evaluate_markers_ties = evaluate_markers(counts %/% 300, y),
  preselect_markers = preselect_markers(detectability, markers, 1, 0, 0.1, 0, 0.55, c(0.3, 0.7)),
  preselect_markers_fallback = candidates,
  preselect_markers_audit = attr(candidates, "audit"),
  splits = make_repeated_stratified_splits(y, 4, 3, 99),
  splits_text = make_repeated_stratified_splits(group, repeats = 1),
  splits_factor = make_repeated_stratified_splits(factor(group, c("Tumour", "Adjacent")), 3, 2),
  splits_capped = make_repeated_stratified_splits(c(1, 0, 0, 1, 0, 0, 1, 0), 5, 2, 2147483647),
  search_panels = search_panels(log_cpm, y, candidates$feature, 3, candidate_table = candidates, repeats = 3),
  search_panels_given_splits = search_panels(log_cpm, y, feature_ids[c(9, 1:4, 11, 14)], 2,
                                             make_repeated_stratified_splits(y, 3, 1, 5), near_best_tolerance = 0.1),
  fit_panel = model,
  fit_panel_ridge = ridge,
  predict_response = predict(model, counts[, 27:36]),
  predict_class = predict(model, counts, "class"),
  predict_link = predict(model, counts[, 27:36], "link"),
  predict_ridge = predict(ridge, data$separable$counts * 2),
  confusion_metrics = confusion_metrics(y, scores, 0.4),
  confusion_metrics_one_class = confusion_metrics(y[y == 1], scores[y == 1])
)

# Each argument's default, where it has one. Of a list of choices, the first is the default.
get_defaults <- function(name) {
  lapply(formals(name), function(default) {
    if (is.symbol(default)) return(list(required = TRUE))
    value <- unname(eval(default))
    list(default = if (is.character(value) && length(value) > 1) value[1] else value)
  })
}
functions <- c(
  "discover_panel", "nested_validate_panels", "validate_assay_data", "exclude_features", "transform_assay",
  "flag_pca_outliers", "score_detectability", "evaluate_markers", "preselect_markers",
  "make_repeated_stratified_splits", "search_panels", "fit_panel", "confusion_metrics"
)
set.seed(1)
recording <- list(
  versions = list(detectPanel = as.character(packageVersion("detectPanel")), R = as.character(getRversion())),
  data = to_plain_list(data), discoveries = discoveries, stages = to_plain_list(stages),
  outliers = to_plain_list(list(samples = outliers, percent_variance = attr(outliers, "percent_variance"))),
  long_shuffle = sample(70000)[c(1:5, 69996:70000)],
  formals = sapply(functions, get_defaults, simplify = FALSE)
)
file <- gzfile("recording.json.gz", "w")
writeLines(jsonlite::toJSON(recording, auto_unbox = TRUE, digits = I(12), na = "null", null = "null"), file)
close(file)
