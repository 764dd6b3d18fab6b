# Installation and start of the Python side.

# This is evaluated at installation, in the package's source directory, whose parent is the Python project.
python_project_directory <- normalizePath("..")

get_default_environment <- function() file.path(tools::R_user_dir("detectpanelpy"), "python")

get_python_path <- function(environment) {
  file.path(environment, if (.Platform$OS.type == "windows") "Scripts/python.exe" else "bin/python")
}

# Prepare a virtual environment for its move to `target`: scripts such as pip hold its absolute path.
relocate_scripts <- function(environment, target) {
  for (path in list.files(file.path(environment, "bin"), full.names = TRUE)) {
    if (nzchar(Sys.readlink(path)) || dir.exists(path)) next
    content <- readBin(path, "raw", file.size(path))
    is_binary <- any(content == 0)
    if (is_binary) next
    text <- gsub(basename(environment), basename(target), rawToChar(content), fixed = TRUE, useBytes = TRUE)
    writeBin(charToRaw(text), path)
  }
}

# Move a virtual environment to `target`. If that fails, the previous one is restored.
replace_environment <- function(environment, target) {
  relocate_scripts(environment, target)
  backup <- tempfile("python-old-", dirname(target))
  on.exit(if (dir.exists(target)) unlink(backup, recursive = TRUE) else file.rename(backup, target))
  is_target_free <- !dir.exists(target) || file.rename(target, backup)
  if (!is_target_free || !file.rename(environment, target)) {
    stop_setup_error("Cannot replace '", target, "'. Close other R sessions, restart R, and try again.")
  }
}

# Return a library path without the system's directories. R puts those first, so that any other Python
# would load the system's libpython.
remove_system_libraries <- function(library_path) {
  directories <- strsplit(library_path, ":", fixed = TRUE)[[1L]]
  is_system <- grepl("^/usr/lib(64|/[^/]+-linux-[^/]+)?/?$", directories)
  paste(directories[!is_system], collapse = ":")
}

run_setup_step <- function(program, arguments, error_message) {
  exit_status <- suppressWarnings(system2(program, shQuote(arguments)))
  if (exit_status != 0L) stop_setup_error(error_message)
}

# Create a virtual environment, install `requirement` and rpy2 in it, and check that both import.
create_environment <- function(environment, python, requirement) {
  run_setup_step(
    python, c("-m", "venv", environment),
    "Python could not create an environment. On Debian or Ubuntu, run: sudo apt-get install python3-venv"
  )
  environment_python <- get_python_path(environment)
  run_setup_step(
    environment_python, c("-m", "pip", "install", requirement),
    "pip could not install detectpanel-py. Its messages above give the cause."
  )
  run_setup_step(
    environment_python, c("-m", "detectpanel_py.bridge.install"),
    "rpy2 could not be installed. The messages above give the cause."
  )
  run_setup_step(
    environment_python, c("-c", "import detectpanel_py.discovery.workflow, rpy2.rinterface"),
    "The new environment does not work. The messages above give the cause."
  )
}

setup_python <- function(source = NULL, python = "python3", extras = character()) {
  if (is.null(source)) source <- python_project_directory
  if (!file.exists(file.path(source, "pyproject.toml")) && !grepl("\\.whl$", source)) {
    stop_setup_error(
      "The Python package is not in '", source, "'. Run: ",
      "detectpanelpy::setup_python(\"<the directory or wheel of detectpanel-py>\")"
    )
  }
  library_path <- Sys.getenv("LD_LIBRARY_PATH")
  if (nzchar(library_path)) {
    on.exit(Sys.setenv(LD_LIBRARY_PATH = library_path))
    Sys.setenv(LD_LIBRARY_PATH = remove_system_libraries(library_path))
  }
  run_setup_step(
    python, c("-c", "import sys; sys.exit(sys.version_info < (3, 11))"),
    paste0(
      "'", python, "' is not Python 3.11 or later. Install that, and run: ",
      "detectpanelpy::setup_python(python = \"<its path>\")"
    )
  )
  # The current environment stays in place until the new one has passed every step.
  target <- get_default_environment()
  new_environment <- tempfile("python-new-", dirname(target))
  on.exit(unlink(new_environment, recursive = TRUE), add = TRUE)
  extras_suffix <- if (length(extras)) paste0("[", paste(extras, collapse = ","), "]")
  create_environment(new_environment, python, paste0(normalizePath(source), extras_suffix))
  replace_environment(new_environment, target)
  if (reticulate::py_available()) message("Python is already running. Restart R to use the new environment.")
  invisible(get_python_path(target))
}

# Start rpy2, which sets `session$dispatch`. Return an error message, or "".
attach_dispatcher <- function() {
  python_function <- reticulate::import("detectpanel_py.bridge.host", convert = FALSE)$attach_dispatcher
  gc() # Otherwise R could free reticulate's garbage while rpy2 starts, without the GIL.
  reticulate::py_to_r(python_function())
}

describe_missing_python <- function(error) {
  paste0(
    "The Python side is not set up: ", trimws(conditionMessage(error)), "\n",
    "Run detectpanelpy::setup_python() and restart R. ",
    "If RETICULATE_PYTHON is set, unset it, or install detectpanel-py in that Python."
  )
}

# reticulate only starts Python. rpy2 converts the values, because reticulate loses names and missing values.
start_python <- function() {
  default_python <- get_python_path(get_default_environment())
  is_python_chosen <- reticulate::py_available() || nzchar(Sys.getenv("RETICULATE_PYTHON"))
  if (!is_python_chosen && file.exists(default_python)) reticulate::use_python(default_python, required = TRUE)
  # By default, reticulate may download a Python that lacks the package.
  download_variables <- c("RETICULATE_MINICONDA_ENABLED", "RETICULATE_USE_MANAGED_VENV")
  unset_variables <- Filter(function(name) is.na(Sys.getenv(name, NA)), download_variables)
  for (name in unset_variables) do.call(Sys.setenv, stats::setNames(list("FALSE"), name))
  saved_seed <- globalenv()$.Random.seed # reticulate may draw random numbers.
  on.exit({
    Sys.unsetenv(unset_variables)
    if (!is.null(saved_seed)) assign(".Random.seed", saved_seed, globalenv())
  })
  error_message <- tryCatch(attach_dispatcher(), error = describe_missing_python)
  if (nzchar(error_message)) stop_setup_error(error_message)
}
