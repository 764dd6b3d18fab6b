"""`combine_studies` from R."""

import numpy as np

import detectpanel_py as dp
from detectpanel_py.preprocessing.study_source import read_study_sources
from tests.discovery.combination.simulated import GENES, simulate_study

REQUEST_CODE = """
    probe_ids <- paste0("p", 1:60)
    tibble_like <- data.frame(probe = probe_ids, first_values, row.names = NULL)
    studies <- list(
      `site A` = list(tibble_like, first_sheet),
      b = SummarizedExperiment::SummarizedExperiment(list(as.matrix(second_values)), colData = second_sheet)
    )
    probes <- stats::setNames(rownames(first_values), probe_ids)
    arguments <- list(studies = studies, feature_maps = list(`site A` = probes), presets = c(b = "ct"))
    dispatch(list("combine_studies", list(), arguments))$value
"""


def test_combine_studies_returns_experiment_that_keeps_its_study_sources(evaluate_r, require_r_packages):
    require_r_packages("SummarizedExperiment")
    from detectpanel_py.bridge.dispatch import get_dispatcher
    from detectpanel_py.bridge.from_r import from_r
    from detectpanel_py.bridge.to_r import to_r

    first_values, first_sheet = simulate_study(1, "a")
    log_values, second_sheet = simulate_study(2, "b")
    second_values = 35 - log_values
    experiment = evaluate_r(
        REQUEST_CODE,
        dispatch=get_dispatcher(),
        first_values=to_r(first_values, "counts"),
        first_sheet=to_r(first_sheet),
        second_values=to_r(second_values),
        second_sheet=to_r(second_sheet),
    )
    probe_ids = [f"p{number}" for number in range(1, 61)]
    expected = dp.combine_studies(
        {"site A": (first_values.set_axis(probe_ids), first_sheet), "b": (second_values, second_sheet)},
        feature_maps={"site A": dict(zip(probe_ids, GENES, strict=True))},
        presets={"b": "ct"},
    )
    restored = from_r(experiment)
    np.testing.assert_array_equal(restored.X, expected.X)
    assert restored.obs.to_dict() == expected.obs.to_dict()
    assert read_study_sources(restored) == read_study_sources(expected)
    assert restored.uns["studies"].to_dict("list") == expected.uns["studies"].to_dict("list")
