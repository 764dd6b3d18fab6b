"""The stages of R's detectPanel read one measurement scale, and refuse several assays or studies."""

import pytest

import detectpanel_py as dp
from tests.validation.simulated_studies import simulate_study

VALUES, METADATA = simulate_study(0)
SCALE_STAGES = {
    "score_detectability": lambda data: dp.score_detectability(data),
    "evaluate_markers": lambda data: dp.evaluate_markers(data, "group", "case"),
    "search_panels": lambda data: dp.search_panels(
        data, "group", ["G0", "G1"], 2, repeats=1, positive="case"
    ),
    "flag_pca_outliers": lambda data: dp.flag_pca_outliers(data),
}
STAGES = SCALE_STAGES | {
    "validate_assay_data": lambda data: dp.validate_assay_data(data, METADATA, "group"),
    "exclude_features": lambda data: dp.exclude_features(data, "G0"),
    "transform_assay": lambda data: dp.transform_assay(data, "none"),
    "collapse_probes": lambda data: dp.collapse_probes(data, {"G0": "A"}),
    "run_deseq2": lambda data: dp.run_deseq2(data, METADATA, "~ group", ("group", "case", "control")),
}


@pytest.fixture(scope="module")
def combined():
    return dp.combine_studies({"A": simulate_study(0), "B": simulate_study(1)}, presets="log")


@pytest.mark.parametrize("name", STAGES)
def test_stage_refuses_several_assays(name):
    with pytest.raises(dp.InputError, match=f"{name}.* takes one matrix"):
        STAGES[name]({"rna": VALUES, "protein": VALUES})


@pytest.mark.parametrize("name", SCALE_STAGES)
def test_stage_refuses_combined_studies_and_accepts_one_of_them(name, combined):
    with pytest.raises(dp.InputError, match="each study in turn"):
        SCALE_STAGES[name](combined)
    assert SCALE_STAGES[name](combined[combined.obs["study"] == "A"]) is not None
