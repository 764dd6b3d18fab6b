import pytest

from tests.outcomes.cohorts import OUTCOME_ARGUMENTS, run_discovery, simulate_cohort


@pytest.fixture(scope="session")
def size_range_fits():
    """A discovery of each outcome type on the default cohort, with 1 to 4 markers and two repeats."""
    return {
        outcome_type: run_discovery(outcome_type, *simulate_cohort(), panel_size=range(1, 5), outer_repeats=2)
        for outcome_type in OUTCOME_ARGUMENTS
    }


@pytest.fixture(scope="session")
def survival_fit():
    """A time-to-event discovery on the default cohort with 10 features."""
    return run_discovery("survival", *simulate_cohort(features=10))
