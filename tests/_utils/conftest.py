import numpy as np
import pytest

import detectpanel_py as dp
from tests._utils.discoveries import SETTINGS


@pytest.fixture(scope="session")
def example():
    expression, metadata = dp.load_example()
    return expression, metadata.assign(site=np.arange(len(metadata)) % 3)


@pytest.fixture(scope="session")
def serial_fit(example):
    return dp.discover_panel(*example, **SETTINGS, n_jobs=1)
