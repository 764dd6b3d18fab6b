import numpy as np
import pytest


@pytest.fixture(params=range(15))
def random_predictions(request):
    """Classes of 0 and 1, with both present, and rounded probabilities that have ties."""
    rng = np.random.default_rng(request.param)
    y_true = rng.permutation([0, 1, *rng.integers(0, 2, rng.integers(2, 60))])
    probability = 0.05 + 0.7 * rng.random(len(y_true)) + 0.2 * y_true
    return y_true, probability.round(rng.integers(1, 4)).clip(0.01, 0.99)
