"""The docstrings of the public names: they are complete, and their examples run."""

import doctest
import inspect
import re
import shutil
import subprocess
from dataclasses import fields, is_dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest
from matplotlib import pyplot

import detectpanel_py as dp
from detectpanel_py.cli.parser import build_parsers, get_option_names
from detectpanel_py.config.presets import PRESETS
from detectpanel_py.discovery.setting_catalog import collect_documented_settings
from tools.reference_pages import fill_placeholders, format_source_signature

ROOT = Path(__file__).parents[1]
PUBLIC_OBJECTS = {name: getattr(dp, name) for name in dp.__all__ if name != "detectPanel"}
CLASSES = {name: value for name, value in PUBLIC_OBJECTS.items() if inspect.isclass(value)}
FUNCTIONS = {name: value for name, value in PUBLIC_OBJECTS.items() if name not in CLASSES}
INTERNAL_METHODS = ("get_summary_rows", "restrict_arguments", "within")


def collect_public_methods():
    methods = {}
    for class_name, cls in CLASSES.items():
        for name in vars(cls):
            is_added_by_scikit_learn = "_request" in name
            is_public = not name.startswith("_") and name not in INTERNAL_METHODS
            if is_public and not is_added_by_scikit_learn and inspect.isroutine(getattr(cls, name)):
                methods[f"{class_name}.{name}"] = getattr(cls, name)
    return methods


METHODS = collect_public_methods()
DOCUMENTED = PUBLIC_OBJECTS | METHODS


def list_documented_names(documented_object, section):
    """Return the names that a section of the docstring, such as "Args", has entries for."""
    docstring = inspect.getdoc(documented_object) or ""
    match = re.search(rf"^{section}:\n((?: .*\n?)*)", docstring, re.MULTILINE)
    return re.findall(r"^    \**(\w+): ", match[1], re.MULTILINE) if match else []


def can_run_example(name):
    """Return whether the optional dependencies of a public name's example are installed."""
    if name == "run_deseq2":
        return find_spec("pydeseq2") is not None
    if name == "run_r_script":
        return find_spec("rpy2") is not None and shutil.which("Rscript") is not None
    if name == "compare_with_r":
        command = ["Rscript", "-e", "library(detectPanel)"]
        return (
            can_run_example("run_r_script") and subprocess.run(command, capture_output=True).returncode == 0
        )
    return True


@pytest.mark.parametrize("name", FUNCTIONS | METHODS)
def test_docstring_describes_parameters_and_result(name):
    function = inspect.unwrap(DOCUMENTED[name])
    signature = inspect.signature(function)
    docstring = inspect.getdoc(function)
    assert docstring
    parameter_names = [parameter for parameter in signature.parameters if parameter != "self"]
    assert list_documented_names(function, "Args") == parameter_names
    if signature.return_annotation not in (None, "None") and not name.endswith(".summary"):
        assert "\nReturns:\n" in docstring
    if name in FUNCTIONS:
        assert ">>>" in docstring


@pytest.mark.parametrize("name", [name for name, cls in CLASSES.items() if is_dataclass(cls)])
def test_docstring_describes_dataclass_fields(name):
    documented = {
        field for cls in CLASSES[name].__mro__ for field in list_documented_names(cls, "Attributes")
    }
    assert documented == {field.name for field in fields(CLASSES[name])}


@pytest.mark.parametrize(
    "name", [name for name, value in DOCUMENTED.items() if ">>>" in (value.__doc__ or "")]
)
def test_docstring_example_runs(name, tmp_path, monkeypatch):
    if not can_run_example(name):
        pytest.skip("an optional dependency is not installed")
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    expression, metadata = dp.load_example()
    namespace = {"__name__": __name__, "dp": dp, "expression": expression, "metadata": metadata}
    example = doctest.DocTestParser().get_doctest(DOCUMENTED[name].__doc__, namespace, name, None, 0)
    result = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(example)
    pyplot.close("all")
    assert result.failed == 0


def read_reference_page(name):
    return fill_placeholders((ROOT / "docs/reference" / name).read_text(encoding="utf-8"))


def test_api_page_has_every_public_name():
    page = read_reference_page("api.md")
    entries = re.findall(r"^\.\. (?:auto\w+:: detectpanel_py\.|py:function:: )(\w+)$", page, re.MULTILINE)
    assert sorted(entries) == sorted(dp.__all__)


def test_settings_page_has_every_setting_and_preset():
    rows = re.findall(r"^\| `(\w+)`", read_reference_page("settings.md"), re.MULTILINE)
    assert rows == [*collect_documented_settings(), *PRESETS]


def test_command_line_page_has_every_command_and_option():
    page = read_reference_page("command-line.md")
    sections = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", page, re.MULTILINE))
    for name, parser in build_parsers()[1].items():
        text = sections[name]
        if "(#options-for-settings)" in text:
            text += sections["Options for settings"]
        first_cells = " ".join(re.findall(r"^\| `(.*?)`", text, re.MULTILINE))
        assert set(re.findall(r"--[\w-]+", first_cells)) == get_option_names(parser) - {"-h", "--help"}


def test_format_source_signature_keeps_type_aliases():
    assert format_source_signature(dp.load_model) == ("(path: FilePath)", "PanelModel")


def test_citation_file_has_the_current_version():
    assert f"\nversion: {dp.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
