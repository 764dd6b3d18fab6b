"""Paths and helpers of the tests that run R."""

from pathlib import Path

PROJECT_DIRECTORY = Path(__file__).parents[2]
R_PACKAGE_DIRECTORY = PROJECT_DIRECTORY / "r_compat"
STORED_DIRECTORY = PROJECT_DIRECTORY / "tests/stored"
RECORDINGS_DIRECTORY = Path(__file__).with_name("recordings")
# It defines `counts`, `meta`, `group`, `run_example` and `catch_condition`.
EXAMPLE_SCRIPT = R_PACKAGE_DIRECTORY / "tests/common/example.R"


def is_r_package_installed(evaluate_r, package):
    return evaluate_r(f"nzchar(system.file(package = '{package}'))")[0]


def write_example_script(directory, code):
    """Write a script that creates the example's data and then runs `code`, and return its path."""
    path = directory / "script.R"
    path.write_text(EXAMPLE_SCRIPT.read_text() + code, encoding="utf-8")
    return path
