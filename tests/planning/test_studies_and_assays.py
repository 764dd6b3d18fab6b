"""Learning curves, comparisons and plans of discoveries on several studies or assays."""

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.discovery.inputs import build_context
from detectpanel_py.discovery.nested import make_outer_splits
from detectpanel_py.discovery.settings import resolve_settings
from detectpanel_py.planning.learning import subsample_split
from tests.validation.simulated_studies import OUTCOMES, simulate_studies, simulate_study, split_assays

PRESETS = {"rna": "log", "protein": "intensity"}
AUC_COLUMNS = ["AUC", "AUC_low", "AUC_high"]


@pytest.mark.parametrize("outcome", ["multiclass", "survival"])
def test_learning_curve_ends_at_the_estimate_of_the_discovery(outcome):
    values, metadata = simulate_studies()
    arguments = {"preset": PRESETS, "study": "study", "panel_size": 2, **OUTCOMES[outcome]}
    curve = dp.learning_curve(split_assays(values), metadata, fractions=[0.5], **arguments)
    nested = dp.nested_validate_panels(split_assays(values), metadata, **arguments)
    columns = [curve.measure, f"{curve.measure}_low", f"{curve.measure}_high"]
    assert curve.table[columns].iloc[-1].tolist() == pytest.approx(
        nested.performance[columns].iloc[0].tolist()
    )


def test_subsample_split_keeps_the_case_mix_of_each_study():
    values, metadata = simulate_studies()
    context = build_context(values, metadata, "group", "case", resolve_settings(preset="log", study="study"))
    split = make_outer_splits(context)[0]
    full_counts = metadata.iloc[split.analysis].value_counts(["study", "group"])
    half_counts = metadata.iloc[subsample_split(context, split, 0.5).analysis].value_counts(
        ["study", "group"]
    )
    assert half_counts.to_dict() == (full_counts / 2).round().to_dict()


def test_compare_panels_allows_for_the_spread_of_held_out_studies():
    values, metadata = simulate_studies()
    arguments = {"preset": "log", "study": "study", **OUTCOMES["binary"]}
    entries = {
        size: dp.nested_validate_panels(values, metadata, panel_size=int(size), **arguments) for size in "13"
    }
    comparison = dp.compare_panels(entries)
    expected = pd.concat([nested.performance for nested in entries.values()])[AUC_COLUMNS]
    np.testing.assert_allclose(comparison.table[AUC_COLUMNS], expected)
    differences = entries["1"].per_study["AUC"] - entries["3"].per_study["AUC"]
    row = comparison.differences.iloc[0]
    assert row["AUC_difference_high"] >= differences.mean() + 4.3 * differences.sem()  # Student's t, 2 df


def test_compare_panels_pairs_one_assay_with_the_combination_on_the_same_samples():
    values, metadata = simulate_study(0)
    assays = split_assays(values)
    assays["protein"] = assays["protein"].iloc[:, 4:]
    arguments = {"outer_repeats": 1, "panel_size": 2, **OUTCOMES["binary"]}
    both = dp.nested_validate_panels(assays, metadata, preset=PRESETS, **arguments)
    all_samples = dp.nested_validate_panels(assays["rna"], metadata, preset="log", **arguments)
    with pytest.raises(dp.InputError, match="only the samples that have every assay"):
        dp.compare_panels({"both": both, "rna": all_samples})
    alone = dp.nested_validate_panels(assays["rna"].iloc[:, 4:], metadata[4:], preset="log", **arguments)
    comparison = dp.compare_panels({"both": both, "rna": alone})
    assert comparison.table["AUC"].tolist() == [both.performance["AUC"][0], alone.performance["AUC"][0]]
