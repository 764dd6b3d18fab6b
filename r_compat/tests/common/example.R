# The data and settings of the original's nested-validation example.
set.seed(9)
group <- rep(c("Control", "Case"), each = 18)
counts <- matrix(rpois(12 * 36, 50), 12, dimnames = list(paste0("m", 1:12), paste0("s", 1:36)))
counts[1:3, group == "Case"] <- counts[1:3, group == "Case"] + 60
meta <- data.frame(group = group, row.names = colnames(counts))

example_settings <- list(
  outcome = "group", positive = "Case", candidate_n = 7, min_mean = 5, min_median = 2, min_detection = 0.3,
  min_group_detection = 0.2, min_auc = 0.55, outer_v = 3, outer_repeats = 1, inner_v = 3, inner_repeats = 1
)

# Call the function `with`, and use the example's settings for the arguments that are not supplied.
run_example <- function(..., with = discover_panel) {
  arguments <- list(...)
  do.call(with, c(arguments, example_settings[setdiff(names(example_settings), names(arguments))]))
}

catch_condition <- function(code) tryCatch(code, condition = identity)
