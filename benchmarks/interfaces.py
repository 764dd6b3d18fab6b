"""The time of each function through each interface, on simulated and real cohorts."""

import os
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import anndata
import pandas as pd
from cohorts import get_cohort_files, read_cohort, simulate_counts
from scipy import sparse
from timing import EXECUTABLE, print_header, print_row, run_process, time_median

import detectpanel_py as dp


class Job(NamedTuple):
    expression: str  # Valid in both Python and R.
    command_line: str  # Its upper-case words are files in the working directory.


def build_cohort_job(function_name: str, command_name: str, **settings: Any) -> Job:
    """Return the job of a function that takes the discovery cohort."""
    settings = {"outcome": "group"} | settings
    arguments = ", ".join(f"{name}={value!r}" for name, value in settings.items())
    options = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in settings.items())
    return Job(
        f"{function_name}(counts, metadata, {arguments})",
        f"{command_name} COUNTS METADATA {options} --out OUT",
    )


COHORT_SHAPES = (500, 60), (20_000, 400)
INPUT_FILES = ("COUNTS", "METADATA", "NEW", "SHEET")
INPUT_VARIABLES = ("counts", "metadata", "new_counts", "new_metadata")
JOBS = {
    "discover": build_cohort_job("discover_panel", "discover"),
    "accurate": build_cohort_job("discover_panel", "discover", strategy="accurate"),
    "lasso": build_cohort_job("discover_panel", "discover", strategy="lasso"),
    "several classes": build_cohort_job("discover_panel", "discover", outcome="subtype", classes="all"),
    "time to event": build_cohort_job("discover_panel", "discover", outcome="died", time="months"),
    "learning curve": build_cohort_job("learning_curve", "learning-curve"),
    "temporal split": build_cohort_job("validate_temporal", "temporal", date="date"),
    "study holdouts": build_cohort_job("leave_one_study_out", "studies", study="site"),
    "10 permutations": build_cohort_job("permutation_test", "permutation", n_permutations=10),
    "predict": Job("predict(fit, new_counts)", "predict RESULTS NEW"),
    "external validation": Job(
        "validate_external(fit, new_counts, new_metadata)", "validate RESULTS NEW SHEET"
    ),
    "transfer": Job("transfer_model(fit, new_counts, new_metadata)", "transfer RESULTS NEW SHEET --out OUT"),
    "recalibrate": Job(
        "recalibrate(fit, new_counts, new_metadata)", "recalibrate RESULTS NEW SHEET --out OUT"
    ),
    "substitutes": Job("substitutes(fit, counts, metadata)", "substitutes RESULTS COUNTS METADATA"),
    "compare": Job(
        "compare_panels(entries, new_counts, new_metadata)",
        "compare NEW SHEET --models panel=RESULTS --models g=g1",
    ),
    "plan": Job("plan_validation(fit, prevalence=0.2)", "plan RESULTS --prevalence 0.2"),
    "assay sheet": Job("assay_sheet(fit)", "sheet RESULTS"),
    "report": Job("write_report(fit, report_path)", "report RESULTS --out REPORT"),
}
R_TIMER = """args <- commandArgs(TRUE)
suppressMessages(library(detectpanelpy))
read_table <- function(path) read.csv(path, row.names = 1, check.names = FALSE)
counts <- as.matrix(read_table(args[1]))
metadata <- read_table(args[2])
new_counts <- as.matrix(read_table(args[3]))
new_metadata <- read_table(args[4])
fit <- suppressWarnings(discover_panel(counts, metadata, "group", args[5]))
entries <- list(panel = fit, g = "g1")
report_path <- tempfile(fileext = ".html")
time_call <- function(call) median(replicate(3, system.time(suppressWarnings(eval(call)))[["elapsed"]]))
cat(sapply(parse(text = args[-(1:5)]), time_call))
"""


def time_in_r(input_paths: Sequence[Path], positive: str, expressions: list[str]) -> list[float]:
    """Return the median seconds of each expression, in one R session that has already made a discovery."""
    environment = os.environ | {"RETICULATE_PYTHON": sys.executable}
    output = run_process("Rscript", "-e", R_TIMER, *input_paths, positive, *expressions, env=environment)
    return list(map(float, output.split()))


def build_containers(counts: pd.DataFrame, metadata: pd.DataFrame) -> list[tuple[Any, Any]]:
    """Return `counts` and `metadata` as DataFrames, as a dense AnnData and as a sparse AnnData."""
    values = counts.T.to_numpy("float32")
    features = pd.DataFrame(index=counts.index)
    return [
        (counts, metadata),
        (anndata.AnnData(values.copy(order="C"), metadata, features), None),
        (anndata.AnnData(sparse.csr_matrix(values), metadata, features), None),
    ]


def time_jobs(feature_count: int, sample_count: int, directory: Path) -> None:
    """Print a row for each job, with a column for each interface."""
    counts, metadata = simulate_counts(feature_count, 2 * sample_count, seed=feature_count).values()
    training = counts.iloc[:, :sample_count].copy(), metadata.iloc[:sample_count]
    validation = counts.iloc[:, sample_count:].copy(), metadata.iloc[sample_count:]
    input_paths = [directory / name for name in INPUT_FILES]
    for path, table in zip(input_paths, (*training, *validation), strict=True):
        table.to_csv(path)
    fit = dp.discover_panel(*training, "group")
    dp.export_results(fit, directory / "RESULTS")

    variables = {name: getattr(dp, name) for name in dp.__all__}
    variables |= {"predict": dp.Discovery.predict, "fit": fit, "entries": {"panel": fit, "g": "g1"}}
    variables["report_path"] = directory / "report.html"
    namespaces = []
    for training_inputs, new_inputs in zip(
        build_containers(*training), build_containers(*validation), strict=True
    ):
        inputs = dict(zip(INPUT_VARIABLES, (*training_inputs, *new_inputs), strict=True))
        namespaces.append(variables | inputs)
    r_times = time_in_r(input_paths, "case", [job.expression for job in JOBS.values()])

    shape = f"{feature_count:,} × {sample_count}, s"
    print_header([shape, "DataFrame", "dense AnnData", "sparse AnnData", "R", "command"])
    for (name, job), r_seconds in zip(JOBS.items(), r_times, strict=True):
        python_times = [
            time_median(partial(eval, job.expression, namespace), 0.7) for namespace in namespaces
        ]
        arguments = [name if word == "OUT" else word for word in job.command_line.split()]
        command_seconds = time_median(partial(run_process, EXECUTABLE, *arguments, cwd=directory), 3)
        print_row(name, *python_times, r_seconds, command_seconds)
    python_only_jobs = {
        "PanelClassifier.fit": partial(
            dp.PanelClassifier().fit, dp.transform_assay(training[0]).T, training[1]["group"]
        ),
        "read_assay": partial(dp.read_assay, directory / "COUNTS"),
        "export_results": partial(dp.export_results, fit, directory / "export"),
    }
    for name, function in python_only_jobs.items():
        print_row(name, time_median(function), "", "", "", "")


def time_interfaces() -> None:
    """Print the jobs' times. Commands are whole processes, and the estimator has no outer loop."""
    for feature_count, sample_count in COHORT_SHAPES:
        with tempfile.TemporaryDirectory() as directory:
            time_jobs(feature_count, sample_count, Path(directory))


def time_real_discovery(name: str, positive: str, output_directory: Path) -> None:
    files = get_cohort_files(name)
    options = ["--outcome", "group", "--positive", positive, "--out", output_directory]
    run_command = partial(run_process, EXECUTABLE, "discover", *files, *options)
    print_row(f"detectpanel discover, {name}", time_median(run_command, 15))
    discover = partial(dp.discover_panel, **read_cohort(name), outcome="group", positive=positive)
    print_row(f"discover_panel in Python, {name}", time_median(discover))
    r_paths = [*files, *get_cohort_files("mirna_cervical")]  # The timer also reads a second cohort.
    [r_seconds] = time_in_r(r_paths, positive, ["discover_panel(counts, metadata, 'group', args[5])"])
    print_row(f"discover_panel in R, {name}", r_seconds)


def time_real_files() -> None:
    print_header(["on real cohorts", "s"])
    print_row("detectpanel --help", time_median(partial(run_process, EXECUTABLE, "--help")))
    with tempfile.TemporaryDirectory() as directory:
        time_real_discovery("rnaseq_platelets", "cancer", Path(directory, "platelets"))
        time_real_discovery("mirna_cervical", "tumor", Path(directory, "cervical"))
        counts_path, _ = get_cohort_files("mirna_cervical")
        predict = partial(
            run_process, EXECUTABLE, "predict", Path(directory, "cervical", "panel.json"), counts_path
        )
        print_row("detectpanel predict, mirna_cervical", time_median(predict, 6))

    lasso = partial(dp.run_lasso_panel, **read_cohort("rnaseq_covid"), outcome="group")
    print_row("run_lasso_panel, rnaseq_covid", time_median(lasso))
    hold_out_studies = partial(
        dp.leave_one_study_out, **read_cohort("crc_wirbel"), outcome="group", study="study"
    )
    with_fallback = partial(hold_out_studies, allow_fallback=True)
    print_row("leave_one_study_out, crc_wirbel, with fallback", time_median(with_fallback, 5))
    with_accurate = partial(hold_out_studies, preset="sparse_counts", strategy="accurate")
    print_row("the same, accurate on sparse_counts", time_median(with_accurate, 5))
    permute = partial(
        dp.permutation_test, **read_cohort("mirna_cervical"), outcome="group", allow_fallback=True
    )
    print_row("1,000 permutations, mirna_cervical, with fallback", time_median(permute))
