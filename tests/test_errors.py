"""`Diagnostic`, and the warnings that show one."""

import pickle

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.errors import Diagnostic, collect_warnings, warn
from detectpanel_py.messages import Argument, Message

DIAGNOSTIC = Diagnostic(
    "example",
    "Left out 2 samples.",
    Message("Pass ", Argument("groups", False), "."),
    values={"sample_count": np.int64(2)},
    sample_ids=["S1", "S2"],
    confidential_details="Subject 'MRN7'.",
)


def test_diagnostic_text_holds_no_patient_data():
    assert DIAGNOSTIC == "Left out 2 samples. Pass groups=False."


def test_warn_shows_patient_data_once():
    with pytest.warns(dp.PanelWarning) as recorded_warnings, collect_warnings("Kiel: "):
        warn(DIAGNOSTIC)
        warn(DIAGNOSTIC)
    expected = "Kiel: Left out 2 samples. This concerns 'S1', 'S2'. Subject 'MRN7'. Pass groups=False."
    assert [str(warning.message) for warning in recorded_warnings] == [expected]


def test_diagnostic_keeps_fields_and_arguments_when_pickled():
    restored = pickle.loads(pickle.dumps(DIAGNOSTIC))
    assert vars(restored) == vars(DIAGNOSTIC)
    assert restored.render(lambda argument: f"--{argument.name}").endswith("Pass --groups.")
