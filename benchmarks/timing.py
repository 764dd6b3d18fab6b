"""Measurement of time and memory, and printing of Markdown tables."""

import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

EXECUTABLE = str(Path(sys.executable).with_name("detectpanel"))
_MAX_RUN_COUNT = 45
# Writing 5 to clear_refs resets the peak resident size.
_PROCESS_SCRIPT = """
import time, warnings, detectpanel_py as dp, cohorts
warnings.simplefilter("ignore", dp.PanelWarning)

def read_megabytes(field):
    line = next(line for line in open("/proc/self/status") if line.startswith(field))
    return int(line.split()[1]) * 1024 / 1e6

dp.discover_panel(**cohorts.simulate_counts(100, 40), outcome="group")
baseline = read_megabytes("VmRSS")
{setup}
open("/proc/self/clear_refs", "w").write("5")
start = time.perf_counter()
{statement}
print(time.perf_counter() - start, baseline, read_megabytes("VmHWM"))
"""


class ProcessUsage(NamedTuple):
    seconds: float
    baseline_megabytes: float  # The resident size before the setup.
    peak_megabytes: float  # The peak resident size during the statement.


def time_once(function: Callable[[], Any]) -> float:
    """Return the wall time of one call, in seconds."""
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def time_median(function: Callable[[], Any], budget_seconds: float = 1.5) -> float:
    """Return the median wall time of as many calls as fit in the budget: at least 1, and at most 45."""
    times = [time_once(function)]
    while len(times) < _MAX_RUN_COUNT and sum(times) + times[-1] < budget_seconds:
        times.append(time_once(function))
    return statistics.median(times)


def run_process(*command: Any, **kwargs: Any) -> str:
    """Return a command's standard output. If it fails, raise a `RuntimeError` with its standard error."""
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **kwargs)
    if process.returncode:
        raise RuntimeError(process.stderr)
    return process.stdout


def measure_allocated_megabytes(function: Callable[[], Any]) -> float:
    """Return the peak memory that Python and NumPy had allocated during the call."""
    tracemalloc.start()
    function()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes / 1e6


def measure_in_new_process(setup: str, statement: str) -> ProcessUsage:
    """Return the time and memory of `statement`, after `setup`, in a new interpreter. Linux only."""
    script = _PROCESS_SCRIPT.format(setup=setup, statement=statement)
    output = run_process(sys.executable, "-c", script, cwd=Path(__file__).parent)
    return ProcessUsage(*map(float, output.split()))


def _format_cell(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:,.0f}" if cell >= 1000 else f"{cell:.3g}"


def print_row(*cells: Any) -> None:
    print("|", " | ".join(map(_format_cell, cells)), "|", flush=True)


def print_header(column_names: Sequence[str]) -> None:
    print()
    print_row(*column_names)
    print_row(*["---"] * len(column_names))
