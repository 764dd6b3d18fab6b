"""Numba's cache must be invalidated by a change to any file that a kernel calls."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from detectpanel_py._kernels import compiler

KERNEL_DIRECTORY = Path(compiler.__file__).parent
CALLEE_SOURCE = """
from .compiler import subroutine

@subroutine
def callee():
    return {value}
"""
CALLER_SOURCE = """
from .callee import callee
from .compiler import kernel

@kernel
def caller():
    return callee()
"""


@pytest.fixture
def package_copy(tmp_path):
    directory = tmp_path / "package_copy"
    directory.mkdir()
    for path in KERNEL_DIRECTORY.glob("*.py"):
        shutil.copy(path, directory)
    return directory


def run_caller(package_directory, callee_value):
    """Return the kernel's result and its number of cache hits, from a new process."""
    (package_directory / "callee.py").write_text(CALLEE_SOURCE.format(value=callee_value))
    code = "from package_copy.caller import caller; print(caller(), caller.stats.cache_hits.total())"
    process = subprocess.run(
        [sys.executable, "-B", "-c", code], cwd=package_directory.parent, capture_output=True, check=True
    )
    return tuple(map(int, process.stdout.split()))


def get_cache_name(package_directory):
    kernel = runpy.run_path(str(package_directory / "compiler.py"))["kernel"]
    return kernel(lambda: 0).py_func.__qualname__


def test_kernel_recompiles_when_a_callee_changes(package_copy):
    (package_copy / "caller.py").write_text(CALLER_SOURCE)
    assert run_caller(package_copy, callee_value=1) == (1, 0)
    assert run_caller(package_copy, callee_value=1) == (1, 1)
    assert run_caller(package_copy, callee_value=2) == (2, 0)


def test_kernel_cache_name_depends_on_every_source_file(package_copy, monkeypatch):
    monkeypatch.setattr(compiler.event, "register", lambda *_: None)
    names = [get_cache_name(package_copy)]
    assert get_cache_name(package_copy) == names[0]
    for source_path in KERNEL_DIRECTORY.rglob("*.py"):
        path = package_copy / source_path.relative_to(KERNEL_DIRECTORY)
        path.write_bytes(path.read_bytes() + b"# changed\n")
        names.append(get_cache_name(package_copy))
    assert len(set(names)) == len(names)
