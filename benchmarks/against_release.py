"""The jobs that were slow in the first release, timed beside it. That release comes from the git history."""

import compileall
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from cohorts import get_cohort_files, simulate_counts
from timing import print_header, print_row, run_process, time_once

RELEASE_COMMIT = "b678b24"
BENCHMARK_DIRECTORY = Path(__file__).resolve().parent
REPOSITORY = BENCHMARK_DIRECTORY.parent
TIMER_SCRIPT = """
import sys, warnings, detectpanel_py as dp
sys.path.append({benchmark_directory!r})
from cohorts import simulate_counts
from timing import time_median
warnings.simplefilter("ignore")
dp.discover_panel(**simulate_counts(100, 40), outcome="group")
{setup}
print(time_median(lambda: {expression}, 3))
"""
VALIDATION_SETUP = """
counts, metadata = simulate_counts(300, 2 * {sample_count}).values()
training = counts.iloc[:, :{sample_count}], metadata.iloc[:{sample_count}]
validation = counts.iloc[:, {sample_count}:], metadata.iloc[{sample_count}:]
fit = dp.discover_panel(*training, "group", outer_repeats=1, inner_repeats=1)
"""


def extract_release(directory: Path) -> None:
    run_process("git", "archive", "--output", directory / "release.tar", RELEASE_COMMIT, cwd=REPOSITORY)
    run_process("tar", "xf", "release.tar", cwd=directory)
    compileall.compile_dir(directory / "detectpanel_py", quiet=1)


def time_expression(setup: str, expression: str, checkout: Path) -> float:
    """Return the median seconds of `expression` in a new interpreter, with the package of `checkout`."""
    script = TIMER_SCRIPT.format(
        benchmark_directory=str(BENCHMARK_DIRECTORY), setup=setup, expression=expression
    )
    return float(run_process(sys.executable, "-c", script, cwd=checkout))


def time_discover_command(checkouts: tuple[Path, Path], output_directory: Path) -> np.ndarray:
    """Return each checkout's median seconds for `detectpanel discover`, over seven alternating runs."""
    command = [sys.executable, "-m", "detectpanel_py", "discover", *get_cohort_files("mirna_cervical")]
    command += ["--outcome", "group", "--positive", "tumor"]
    runs = [
        partial(run_process, *command, "--out", output_directory / str(index), cwd=checkout)
        for index, checkout in enumerate(checkouts)
    ]
    return np.median([list(map(time_once, runs)) for _ in range(7)], axis=0)


def time_against_release() -> None:
    print_header(["job", "0.1.0, s", "now, s", "times as fast"])
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        extract_release(directory)
        checkouts = (directory, REPOSITORY)
        workbook_path = str(directory / "large.xlsx")
        simulate_counts(20_000, 100)["counts"].to_excel(workbook_path)
        jobs = {"read a 20,000 × 100 workbook": ("", f"dp.read_assay({workbook_path!r})")}
        for sample_count in 1_000, 10_000:
            jobs[f"validate {sample_count:,} samples against as many"] = (
                VALIDATION_SETUP.format(sample_count=sample_count),
                "dp.validate_external(fit, *validation, 'group')",
            )
        for label, (setup, expression) in jobs.items():
            before, after = (time_expression(setup, expression, checkout) for checkout in checkouts)
            print_row(label, before, after, before / after)
        before, after = time_discover_command(checkouts, directory)
        print_row("detectpanel discover, mirna_cervical", before, after, before / after)
