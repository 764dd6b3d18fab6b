import numpy as np
import pytest


@pytest.fixture
def log_cohort(make_counts):
    """Log2 values of 30 features in 90 samples, and metadata with `group`, `age`, `site` and `year`."""
    counts, metadata = make_counts(0, 90)
    return np.log2(counts), metadata.assign(year=2000 + np.arange(90) // 9)
