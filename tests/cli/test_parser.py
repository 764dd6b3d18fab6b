import inspect
import subprocess
import sys

import pytest

import detectpanel_py as dp
from detectpanel_py.cli.commands import COMMANDS
from detectpanel_py.cli.parser import build_parsers, get_option_names
from detectpanel_py.cli.spelling import format_option_name

HELP_SCRIPT = """
import contextlib, sys
from detectpanel_py.cli import main
from detectpanel_py.cli.commands import COMMANDS

for arguments in [[], *([name] for name in COMMANDS)]:
    with contextlib.suppress(SystemExit):
        main([*arguments, "--help"])
assert not {"numpy", "pandas", "numba", "rich"} & set(sys.modules)
"""


@pytest.mark.parametrize(
    ("command_name", "function_name"),
    [
        ("discover", "discover_panel"),
        ("validate", "validate_external"),
        ("studies", "leave_one_study_out"),
        ("temporal", "validate_temporal"),
        ("permutation", "permutation_test"),
        ("design", "check_design"),
    ],
)
def test_build_parsers_offers_every_argument_as_an_option(command_name, function_name):
    names = set(inspect.signature(getattr(dp, function_name)).parameters)
    if "counts" in names:
        names |= set(inspect.signature(dp.read_assay).parameters)
    names -= {"counts", "metadata", "fit_or_model", "splits", "path_or_paths"}
    _, command_parsers = build_parsers()
    assert set(map(format_option_name, names)) <= get_option_names(command_parsers[command_name])


def test_parse_command_line_prints_help_without_heavy_imports():
    process = subprocess.run([sys.executable, "-c", HELP_SCRIPT], capture_output=True, text=True, check=True)
    assert process.stdout.count("usage: detectpanel") == len(COMMANDS) + 1
