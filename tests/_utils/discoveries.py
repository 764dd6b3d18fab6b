"""A discovery on the example cohort, in this process and in a child process."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd

SETTINGS = {"outcome": "group", "positive": "BCR/ABL", "preset": "log"}
SCRIPT_PREFIX = f"""
import json, signal, warnings
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits SIG_IGN.
import detectpanel_py as dp
warnings.simplefilter("ignore", dp.PanelWarning)

def discover(**kwargs):
    return dp.discover_panel(*dp.load_example(), **{SETTINGS!r}, **kwargs)

def print_fit(fit):
    print(json.dumps([fit.final_panel, fit.nested.predictions["probability"].tolist()]), flush=True)
"""


def run_script(script, **kwargs):
    """Run `script` in a child process, where `discover` and `print_fit` are defined."""
    command = [sys.executable, "-c", SCRIPT_PREFIX + script]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=300, **kwargs)


def assert_printed_fit_equal(output, expected_fit, rtol=0):
    panel, probabilities = json.loads(output)
    assert panel == expected_fit.final_panel
    np.testing.assert_allclose(probabilities, expected_fit.nested.predictions["probability"], rtol=rtol)


def assert_fits_identical(fit, expected_fit):
    assert fit.final_model.to_json() == expected_fit.final_model.to_json()
    for name in "predictions", "split_coefficients", "performance":
        pd.testing.assert_frame_equal(fit.nested[name], expected_fit.nested[name], check_exact=True)
