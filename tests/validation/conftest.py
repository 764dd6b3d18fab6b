import pytest

import detectpanel_py as dp
from tests.validation.simulated import MARKERS, simulate_cohort


@pytest.fixture(scope="session")
def fit():
    """A discovery on `simulate_cohort(0)`, whose panel is the `MARKERS`."""
    return dp.discover_panel(*simulate_cohort(0), "group", "case", preset="log", force=MARKERS)
