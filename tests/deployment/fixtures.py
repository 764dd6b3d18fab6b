"""Cohorts, discoveries and a transfer that the tests of deployment and planning share."""

from typing import NamedTuple

import pandas as pd
import pytest

import detectpanel_py as dp
from tests.deployment.simulated import (
    FEATURES,
    run_quick_discovery,
    simulate_counts,
    simulate_ct_values,
    simulate_log_values,
)


class CtTransfer(NamedTuple):
    """A model that was transferred to Ct values, with the bridging samples' Ct values and metadata."""

    model: dp.PanelModel
    ct_values: pd.DataFrame
    metadata: pd.DataFrame


@pytest.fixture(scope="session")
def count_cohort():
    return simulate_counts(1)


@pytest.fixture(scope="session")
def log_cohort():
    return simulate_log_values(1)


@pytest.fixture(scope="session")
def log_discovery(log_cohort):
    return run_quick_discovery(*log_cohort, preset="log")


@pytest.fixture(scope="session")
def count_discoveries(count_cohort):
    """A discovery on `count_cohort` for each normalisation: "references", "panel" and "library"."""
    references_by_name = {"references": FEATURES[-3:], "panel": "panel", "library": ()}
    return {
        name: run_quick_discovery(*count_cohort, reference_features=references)
        for name, references in references_by_name.items()
    }


@pytest.fixture(scope="session")
def ct_transfer(count_discoveries):
    """The "references" discovery, transferred by 20 paired samples that it was not trained on."""
    fit = count_discoveries["references"]
    counts, metadata = simulate_counts(2, n=20)
    ct_values = simulate_ct_values(counts, fit.final_model)
    model = dp.transfer_model(fit, ct_values, paired_with=counts, preset="ct")
    return CtTransfer(model, ct_values, metadata)
