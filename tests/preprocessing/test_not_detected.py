import pytest

from detectpanel_py.data.detection import DELTA_CT_LIMITS, RAW_CT_LIMITS, DetectionLimits
from detectpanel_py.preprocessing.not_detected import NotDetected


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        (RAW_CT_LIMITS, "of 0 or less, on a whole cycle from 40, or over 45"),
        (DELTA_CT_LIMITS, "of -45 or less, on a whole cycle from 40, or over 45"),
        (DetectionLimits(-45.0, 45.0, []), "of -45 or less, or over 45"),
    ],
)
def test_describe_gives_every_ct_limit(limits, expected):
    [step] = NotDetected.build_steps(limits)
    assert step.describe() == f"A Ct {expected} counted as not detected."
