"""The steepness of a model that is fitted on studies with different case mixes."""

import numpy as np
import pytest

import detectpanel_py as dp
from tests.discovery.simulated_studies import simulate_studies

EFFECT = 1.5


@pytest.mark.parametrize("settings", [{}, {"strategy": "lasso"}, {"batch": "plate"}])
def test_different_case_mixes_do_not_flatten_the_log_odds(settings):
    values, metadata = simulate_studies(0, [EFFECT] * 3, (0.15, 0.5, 0.85), sample_count=200, feature_count=8)
    metadata["plate"] = np.arange(len(metadata)) % 2
    fit = dp.discover_panel(values, metadata, "group", study="study", preset="log", groups=False, **settings)
    class_means = fit.predict(values, "link", metadata=metadata).groupby(metadata["group"]).mean()
    # For calibrated log odds of normal markers, the classes differ by the squared Mahalanobis distance.
    assert class_means["case"] - class_means["control"] == pytest.approx(3 * EFFECT**2, rel=0.2)
