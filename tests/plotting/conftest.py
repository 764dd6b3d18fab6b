import matplotlib
import pytest
from matplotlib import pyplot

import detectpanel_py as dp

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="session")
def awkward_expression(make_awkward_cohort):
    """The transformed values and the metadata of the cohort of `awkward_fit`."""
    counts, metadata = make_awkward_cohort(0)
    return dp.transform_assay(counts), metadata


@pytest.fixture(scope="session")
def plottable_results(awkward_fit, empty_panel_fit, awkward_results):
    """A result of each type that `plot` draws for a binary outcome, by name."""
    return {
        "fit": awkward_fit,
        "empty": empty_panel_fit,
        "model": awkward_fit.final_model,
        "search": next(iter(awkward_fit.nested.searches.values())),
        **vars(awkward_results),
    }
