# Every call to Python passes through this file. detectpanel_py/bridge/dispatch.py is the other side.

# `session$dispatch` is the Python dispatcher, once Python has started.
session <- new.env(parent = emptyenv())

# Call a public Python function or, if `name` starts with a dot, that method of the first argument.
call_python <- function(name, positional = list(), named = list()) {
  if (any(vapply(c(positional, named), is_original_result, NA))) {
    stop_input_error("This result was made by detectPanel. Compute it again with detectpanelpy.")
  }
  if (is.null(session$dispatch)) start_python()
  reply <- session$dispatch(list(name, positional, named))
  if (is.null(reply) || isTRUE(reply[["interrupted"]])) signal_interrupt()
  for (text in reply[["warnings"]]) warning(warningCondition(text, class = "detectpanelpy_warning"))
  if (!is.null(reply[["error"]])) {
    stop_with_class(reply[["error"]], reply[["error_class"]], python_traceback = reply[["traceback"]])
  }
  if (!is.null(reply[["chart"]])) return(as_ggplot(reply[["chart"]]))
  if (reply[["invisible"]]) invisible(reply[["value"]]) else reply[["value"]]
}

is_original_result <- function(value) {
  original_classes <- c("detectPanel_result", "detectPanel_nested", "detectPanel_fit")
  inherits(value, original_classes) && !inherits(value, "detectpanelpy_result")
}

# Forward the calling function's arguments to Python. Missing ones are omitted, so that a preset can set them.
forward_call <- function(name, frame = parent.frame(), defaults = formals(sys.function(sys.parent()))) {
  is_supplied <- function(argument) !eval(call("missing", as.name(argument)), frame)
  get_value <- function(argument) match_choice(get(argument, frame), defaults[[argument]])
  supplied_names <- Filter(is_supplied, setdiff(names(defaults), "..."))
  values <- stats::setNames(lapply(supplied_names, get_value), supplied_names)
  dots <- if ("..." %in% names(defaults)) eval(quote(list(...)), frame)
  call_with_dots(name, list(), c(values, dots))
}

# Call Python with `arguments`, of which the unnamed ones follow `positional`.
call_with_dots <- function(name, positional, arguments) {
  is_named <- if (is.null(names(arguments))) rep(FALSE, length(arguments)) else nzchar(names(arguments))
  call_python(name, c(positional, unname(arguments[!is_named])), arguments[is_named])
}

# Like match.arg(), but a value that is not among the original's choices is left for Python to validate.
match_choice <- function(value, default) {
  if (missing(default) || !is.call(default) || !is.character(value)) return(value)
  choices <- eval(default, baseenv())
  if (!is.character(choices) || length(choices) < 2L) return(value)
  if (identical(value, choices)) return(choices[1L])
  if (length(value) != 1L) return(value)
  choice_index <- pmatch(value, choices)
  if (is.na(choice_index)) value else choices[choice_index]
}

stop_with_class <- function(message, class, ...) {
  stop(errorCondition(message, ..., class = c(class, "detectpanelpy_error")))
}

stop_input_error <- function(...) stop_with_class(paste0(...), "detectpanelpy_input_error")

stop_setup_error <- function(...) stop_with_class(paste0(...), "detectpanelpy_setup_error")

# Do what R does on Ctrl-C.
signal_interrupt <- function() {
  signalCondition(structure(list(), class = c("interrupt", "condition")))
  invokeRestart("abort")
}
