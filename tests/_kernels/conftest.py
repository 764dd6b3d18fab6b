"""Seeded matrices with ties, zeros, negative values and NaN, on which kernels must match NumPy or SciPy."""

import numpy as np
import pytest

FEATURE_COUNT = 24


@pytest.fixture(params=range(25))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def matrix(rng):
    """A dense matrix of features x samples, whose rows cycle through several distributions."""
    shape = FEATURE_COUNT, int(rng.choice([1, 2, 3, 5, 8, 17, 40, 65]))
    distributions = [
        rng.normal(size=shape) * 10.0 ** rng.integers(-8, 9, (FEATURE_COUNT, 1)),
        rng.integers(-2, 3, shape),
        rng.poisson(3, shape),
        -rng.poisson(2, shape) - 0.0,
        1 + rng.integers(0, 5, shape) * np.finfo(float).eps,  # Equal in all but the last bits.
        np.full(shape, rng.normal()),
    ]
    values = np.array([distributions[row % len(distributions)][row] for row in range(FEATURE_COUNT)], float)
    for special_value in (0.0, -0.0, np.nan):
        draws = rng.random(shape)
        row_rates = rng.choice([0, 0, 0, 0.1, 0.5, 0.9, 1], (FEATURE_COUNT, 1))
        values[draws < row_rates] = special_value
    return values
