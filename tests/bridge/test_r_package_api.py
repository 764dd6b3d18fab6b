"""The R package matches the Python API. These tests need no R."""

import inspect
import re
import runpy
from types import SimpleNamespace

import pytest

import detectpanel_py as dp
from tests.bridge.helpers import R_PACKAGE_DIRECTORY


@pytest.fixture(scope="module")
def generator():
    return SimpleNamespace(**runpy.run_path(str(R_PACKAGE_DIRECTORY / "tools/generate.py")))


@pytest.fixture(scope="module")
def exported_names():
    namespace = (R_PACKAGE_DIRECTORY / "NAMESPACE").read_text()
    return set(re.findall(r"^export\((.*)\)", namespace, re.MULTILINE))


def list_expected_formals(function, python_only_arguments):
    """Return the names that the R wrapper of a Python function must accept."""
    formals = set()
    for parameter in inspect.signature(function).parameters.values():
        is_variadic = parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        if parameter.name not in python_only_arguments:
            formals.add("..." if is_variadic else parameter.name)
    return formals


def test_generated_files_are_current(generator):
    assert generator.read_generated_files() == generator.render_generated_files(), (
        "run: python tools/generate.py"
    )


def test_r_package_wraps_every_python_function_and_argument(generator, exported_names):
    source = (R_PACKAGE_DIRECTORY / "R/functions.R").read_text()
    signatures = dict(re.findall(r"^(\w+) <- function\((.*?)\) \{$", source, re.MULTILINE | re.DOTALL))
    for name in set(dp.__all__) - set(generator.NOT_WRAPPED):
        function = getattr(dp, name)
        if inspect.isclass(function):
            continue
        assert name in exported_names
        if signatures[name] != "...":
            expected_formals = list_expected_formals(function, generator.PYTHON_ONLY_ARGUMENTS)
            assert expected_formals <= set(re.findall(r"[\w.]+", signatures[name])), name


def test_r_package_has_every_function_and_argument_of_original(generator, exported_names):
    assert set(generator.ORIGINAL_FORMALS) <= exported_names
    for name in set(generator.ORIGINAL_FORMALS) - set(generator.HANDWRITTEN_EXPORTS):
        expected_parameters = set(generator.ORIGINAL_FORMALS[name]) - {"..."}
        assert expected_parameters <= set(inspect.signature(getattr(dp, name)).parameters), name


def test_r_package_documents_every_export(exported_names):
    pages = "".join(path.read_text(encoding="utf-8") for path in R_PACKAGE_DIRECTORY.glob("man/*.Rd"))
    assert exported_names <= set(re.findall(r"\\alias\{(.*?)\}", pages))
