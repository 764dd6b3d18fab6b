"""The permutation test and the design check compare samples only within a declared study."""

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.discovery.inputs import build_context
from detectpanel_py.discovery.settings import resolve_settings
from detectpanel_py.validation.permutation import _build_permuter
from tests.validation.simulated_studies import OUTCOMES, simulate_studies, split_assays


def test_permutations_keep_the_case_mix_of_each_batch_of_each_study():
    values, metadata = simulate_studies((0.2, 0.8))
    metadata["plate"] = np.arange(len(metadata)) % 2
    context = build_context(values, metadata, "group", "case", resolve_settings(preset="log", study="study"))
    donors = _build_permuter(context, "plate", 100).draw_permutation(np.random.default_rng(0))
    assert (donors != np.arange(len(donors))).mean() > 0.8
    blocks = metadata[["study", "plate"]].to_numpy()
    assert (blocks[donors] == blocks).all()


@pytest.mark.parametrize("outcome", ["multiclass", "survival"])
def test_permutation_test_observes_the_estimate_of_the_discovery(outcome):
    values, metadata = simulate_studies()
    arguments = {"preset": {"rna": "log", "protein": "intensity"}, "study": "study", "panel_size": 2}
    arguments |= OUTCOMES[outcome]
    result = dp.permutation_test(split_assays(values), metadata, n_permutations=3, **arguments)
    nested = dp.nested_validate_panels(split_assays(values), metadata, **arguments)
    assert result.observed == pytest.approx(nested.performance[result.measure][0])
    assert result.p_value == 0.25
    assert result.rung == "held-out studies"
    assert result.scheme.endswith("held within 'study'")


def get_statuses(metadata, **arguments):
    table = dp.check_design(
        metadata[metadata.columns.drop(["subtype", "event", "months"])], "group", **arguments
    ).table
    return table.set_index("check")["status"].to_dict()


def test_check_design_tests_other_columns_within_the_studies():
    _, metadata = simulate_studies((0.15, 0.85))
    generator = np.random.default_rng(0)
    metadata["plate"] = metadata["study"] + generator.choice(["1", "2"], len(metadata))
    metadata["depth"] = generator.normal(size=len(metadata)) + 5 * (metadata["study"] == "B")
    pooled = get_statuses(metadata)
    within = get_statuses(metadata, study="study")
    assert {pooled[f"confounding: {column}"] for column in ("study", "plate", "depth")} == {"serious"}
    assert "confounding: study" not in within
    assert set(within.values()) == {"ok"}

    metadata["plate"] = metadata["study"] + (metadata["group"] == "case").astype(str)
    metadata["depth"] += 3 * (metadata["group"] == "case")
    within = get_statuses(metadata, study="study")
    assert within["confounding: plate"] == within["confounding: depth"] == "serious"


def test_check_design_does_not_count_studies_with_one_class():
    _, metadata = simulate_studies((0.5, 0.5, 0))
    table = dp.check_design(metadata, "group", study="study", batch=[]).table.set_index("check")
    assert table.loc["discovery size", "value"] == 48 + 44
    assert table.loc["studies", ["value", "status"]].tolist() == [2, "caution"]
    _, metadata = simulate_studies((1, 0))
    assert get_statuses(metadata, study="study")["tier"] == "serious"
