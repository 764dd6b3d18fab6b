"""Run the trials, and print each check's error rate in each scenario as a Markdown table."""

import argparse
import pkgutil
import warnings
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pandas as pd

from .trials import Trial, iterate_cohorts

_FIRST_SEED = {"design": 0, "report": 1000}


def list_checks() -> list[str]:
    """Return the names of the modules that measure a check."""
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    return [module.name for module in modules if module.name not in ("__main__", "trials", "discoveries")]


def run_trials(checks: list[ModuleType], subset: str, seed_count: int) -> Iterator[tuple[str, Trial]]:
    """Yield each trial with the name of its cohort or seed."""
    for cohort in iterate_cohorts():
        for check in checks:
            if cohort.subset == subset and hasattr(check, "run_cohort_trials"):
                yield from ((cohort.name, trial) for trial in check.run_cohort_trials(cohort))
    for seed in range(_FIRST_SEED[subset], _FIRST_SEED[subset] + seed_count):
        for check in checks:
            if hasattr(check, "run_simulated_trials"):
                yield from ((f"seed {seed}", trial) for trial in check.run_simulated_trials(seed))


def print_error_rates(trials: pd.DataFrame) -> None:
    """Print a Markdown row for each check and scenario, with the first cohorts or seeds that failed."""
    print("| check | input | error | rate | where |\n| --- | --- | --- | --- | --- |")
    for (check, is_faulty, scenario), rows in trials.groupby(["check", "is_faulty", "scenario"]):
        errors = rows[rows["is_flagged"] != is_faulty]
        error_type = "miss" if is_faulty else "false alarm"
        sources = ", ".join(errors["source"].unique()[:6])
        print(f"| {check} | {scenario} | {error_type} | {len(errors)} of {len(rows)} | {sources} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=list_checks(), help="Modules to run; all by default.")
    parser.add_argument("--subset", choices=list(_FIRST_SEED), default="report")
    parser.add_argument("--seeds", type=int, default=20, help="The number of simulated cohorts.")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    checks = [import_module(f".{name}", __package__) for name in options.checks]
    trials = run_trials(checks, options.subset, options.seeds)
    print_error_rates(pd.DataFrame([{"source": source, **trial._asdict()} for source, trial in trials]))


main()
