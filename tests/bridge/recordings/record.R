# Record what the installed original returns, as compare_with_r receives it.
#   Rscript tests/bridge/recordings/record.R        (from the repository's root)
for (path in list.files("detectpanel_py/bridge", "\\.R$", full.names = TRUE)) source(path)
source("r_compat/tests/common/example.R")

record_run <- function(name, counts, meta, ..., code_point_order = TRUE) {
  reply <- run_original(run_example(counts, meta, ..., with = list), code_point_order)
  reply$result$final_model$warnings <- NULL
  saveRDS(reply, file.path("tests/bridge/recordings", paste0(name, ".rds")), compress = "xz")
}

record_run("example", counts, meta)
record_run("positive_control", counts, meta, positive = "Control")
record_run("small_folds", counts, meta, outer_v = 18, candidate_n = 3)
record_run("stops", counts, meta, min_mean = 1e6)

rownames(counts)[1:3] <- c("a", "B", "c")
record_run("mixed_case", counts, meta)
invisible(Sys.setlocale("LC_COLLATE", "C.UTF-8"))
icuSetCollate(locale = "en_US")
stopifnot(identical(sort(c("B", "a")), c("a", "B")))
record_run("mixed_case_english", counts, meta, code_point_order = FALSE)
