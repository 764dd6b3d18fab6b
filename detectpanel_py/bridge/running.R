# The R side of running the original, detectPanel, and of running a user's script.

# Evaluate `code` with the default random generator, and optionally the C collation. Restore the session's.
evaluate_isolated <- function(code, code_point_order) {
  saved_seed <- globalenv()$.Random.seed
  saved_generators <- RNGkind("default", "default", "default")
  saved_collation <- Sys.getlocale("LC_COLLATE")
  on.exit({
    if (code_point_order) Sys.setlocale("LC_COLLATE", saved_collation)
    suppressWarnings(RNGkind(saved_generators[1L], saved_generators[2L], saved_generators[3L]))
    if (is.null(saved_seed)) {
      rm(".Random.seed", envir = globalenv())
    } else {
      assign(".Random.seed", saved_seed, globalenv())
    }
  })
  if (code_point_order) Sys.setlocale("LC_COLLATE", "C")
  code
}

# Return the original's `result`, without its glm object and inner splits, and the `seconds` that it took.
time_original <- function(arguments) {
  discover_panel <- getExportedValue("detectPanel", "discover_panel")
  start_time <- proc.time()[["elapsed"]]
  fit <- tryCatch(do.call(discover_panel, arguments), error = function(error) list(error = conditionMessage(error)))
  seconds <- proc.time()[["elapsed"]] - start_time
  if (is.null(fit$error)) {
    fit$final_model$model <- NULL
    fit$nested$searches <- lapply(fit$nested$searches, function(search) search[names(search) != "splits"])
  }
  list(result = simplify(fit), seconds = seconds)
}

# Return the value of time_original(), or NULL after an interrupt.
run_original <- function(arguments, code_point_order) {
  tryCatch(
    evaluate_isolated(suppressWarnings(time_original(arguments)), code_point_order),
    interrupt = function(condition) NULL
  )
}

is_original_installed <- function() requireNamespace("detectPanel", quietly = TRUE)

sorts_by_code_point <- function(names) identical(sort(names), sort(names, method = "radix"))

# Attach the R package from its source directory, as library() would.
attach_package <- function(directory, dispatcher) {
  search_name <- "package:detectpanelpy"
  if (search_name %in% search()) return(NULL)
  package <- new.env(parent = .BaseNamespaceEnv)
  for (path in list.files(file.path(directory, "R"), full.names = TRUE)) sys.source(path, package)
  package$session$dispatch <- dispatcher
  namespace <- parseNamespaceFile(basename(directory), dirname(directory))
  for (row_index in seq_len(nrow(namespace$S3methods))) {
    generic <- namespace$S3methods[row_index, 1L]
    class_name <- namespace$S3methods[row_index, 2L]
    method <- package[[paste(generic, class_name, sep = ".")]]
    registerS3method(generic, class_name, method, asNamespace("stats"))
  }
  attach(mget(namespace$exports, package), name = search_name, warn.conflicts = FALSE)
  NULL
}

# Return a list with the script's `warnings`, and its `values`, an `error` or `interrupted`.
run_script <- function(path, variables, return_names) {
  script_environment <- list2env(variables, parent = globalenv())
  warning_messages <- character()
  record_warning <- function(condition) {
    warning_messages <<- c(warning_messages, conditionMessage(condition))
    invokeRestart("muffleWarning")
  }
  source_script <- function() {
    source(path, local = script_environment, print.eval = TRUE, encoding = "UTF-8")
    list(values = mget(return_names, script_environment))
  }
  reply <- tryCatch(
    withCallingHandlers(source_script(), warning = record_warning),
    error = function(error) list(error = conditionMessage(error)),
    interrupt = function(condition) list(interrupted = TRUE)
  )
  c(reply, list(warnings = warning_messages))
}
