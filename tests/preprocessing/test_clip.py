import numpy as np
import pytest

from detectpanel_py.preprocessing.clip import Clip


@pytest.mark.parametrize(
    ("fraction", "expected"), [(0.05, "5%"), (0.025, "2.5%"), (0.005, "0.5%"), (0.07, "7%")]
)
def test_describe_gives_the_clipped_percentage(fraction, expected):
    assert f"up to {expected} from" in Clip(fraction, [], np.empty(0), np.empty(0)).describe()
