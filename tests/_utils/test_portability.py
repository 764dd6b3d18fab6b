"""The same results on older processors, and without a writable kernel cache."""

import json
import os
import platform
import shutil
from pathlib import Path

import pytest
from llvmlite import binding

import detectpanel_py as dp
from tests._utils.discoveries import assert_printed_fit_equal, run_script

PACKAGE_DIRECTORY = Path(dp.__file__).parent
WITHOUT_AVX512_SCRIPT = """
print_fit(discover())
from detectpanel_py._kernels.panel_fits import _fit_panels
assert "zmm" not in _fit_panels.inspect_asm(_fit_panels.signatures[0])
"""
TRANSFORM_SCRIPT = "print(json.dumps(dp.transform_assay(dp.load_example()[0], 'log2').to_numpy().tolist()))"


@pytest.fixture
def run_without_cache(tmp_path):
    """A function that runs a script on a package copy that cannot cache kernels, and returns stdout."""
    package_copy = tmp_path / PACKAGE_DIRECTORY.name
    shutil.copytree(PACKAGE_DIRECTORY, package_copy, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not restrict root, so a file takes the path of every cache directory.
    blocking_file = package_copy / "_kernels" / "__pycache__"
    blocking_file.touch()
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= dict.fromkeys(("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"), str(blocking_file))

    def run_and_check(script, **environment_variables):
        process = run_script(script, env=environment | environment_variables, cwd=tmp_path)
        assert "compiling its kernels" in process.stderr
        assert not list(tmp_path.rglob("*.nbi"))
        return process.stdout

    return run_and_check


@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="AVX is only on x86")
@pytest.mark.parametrize("processor", ["haswell", "generic"])
def test_discover_panel_runs_without_avx512_or_a_writable_cache(serial_fit, run_without_cache, processor):
    if processor == "haswell" and not binding.get_host_cpu_features().get("avx2"):
        pytest.skip("this processor cannot run AVX2 code")
    output = run_without_cache(WITHOUT_AVX512_SCRIPT, NUMBA_CPU_NAME=processor, NUMBA_CPU_FEATURES="")
    assert_printed_fit_equal(output, serial_fit, rtol=1e-9)


@pytest.mark.skipif(
    os.name != "posix", reason="Windows does not take its cache directory from the environment"
)
def test_transform_assay_is_identical_without_a_writable_cache(example, run_without_cache):
    expected_values = dp.transform_assay(example[0], "log2").to_numpy().tolist()
    assert json.loads(run_without_cache(TRANSFORM_SCRIPT)) == expected_values
