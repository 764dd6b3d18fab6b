"""How `positive` and `negative` select two classes, in training and in a new cohort."""

from decimal import Decimal
from enum import Enum

import pytest

import detectpanel_py as dp
from detectpanel_py.serialization.result_file import read_result
from tests.outcomes.cohorts import (
    assert_same_predictions,
    run_binary_discovery,
    save_and_load,
    simulate_cohort,
)

VALUES, METADATA = simulate_cohort()


def test_read_lists_choices_for_more_than_two_labels():
    with pytest.raises(dp.InputError, match=r"exactly two.*negative='rest'.*classes='all'.*`time`"):
        run_binary_discovery(VALUES, METADATA, "kind", "lung")


@pytest.mark.parametrize(
    ("positive", "negative", "cases", "controls"),
    [
        ("colon", "rest", ["colon"], ["lung", "breast"]),
        ("Colon", "LUNG", ["colon"], ["lung"]),
        (["colon", "breast"], ["lung"], ["colon", "breast"], ["lung"]),
        ("colon,breast", "rest", ["colon", "breast"], ["lung"]),
    ],
)
def test_read_with_selected_labels_matches_recoded_column(positive, negative, cases, controls):
    selected = METADATA[METADATA["kind"].isin(cases + controls)]
    recoded = selected.assign(y=selected["kind"].isin(cases).astype(int))
    fit = run_binary_discovery(VALUES, METADATA, "kind", positive, negative=negative)
    assert_same_predictions(fit, run_binary_discovery(VALUES[selected.index], recoded, "y"))
    assert len(fit.nested.dropped_samples) == len(METADATA) - len(selected)
    assert fit.nested.sizes.tolist() == [40 * len(controls), 40 * len(cases)]


@pytest.mark.parametrize("variant", ["Colon cancer.", "'colon cancer'", "colon_cancer"])
def test_read_with_rest_rejects_variant_spelling_of_positive_label(variant):
    metadata = METADATA.replace({"kind": {"colon": "colon cancer"}})
    metadata.loc[metadata["kind"].eq("colon cancer").idxmax(), "kind"] = variant
    with pytest.raises(dp.InputError, match=r"punctuation only.*list the labels of each class"):
        run_binary_discovery(VALUES, metadata, "kind", "colon cancer", negative="rest")
    fit = run_binary_discovery(VALUES, metadata, "kind", ["colon cancer", variant], negative="rest")
    assert fit.nested.sizes.tolist() == [80, 40]


@pytest.mark.parametrize("labels", [("ER", "ER-", "ER+"), ("1", "-1", "0"), ("T12", "T1-2", "T1.2")])
def test_read_with_rest_keeps_labels_with_meaningful_punctuation(labels):
    metadata = METADATA.replace({"kind": dict(zip(["colon", "lung", "breast"], labels, strict=True))})
    fit = run_binary_discovery(VALUES, metadata, "kind", labels[0], negative="rest")
    assert fit.nested.sizes.tolist() == [80, 40]


@pytest.mark.parametrize("cell_type", [Decimal, Enum("Status", {"CONTROL": 0, "CASE": 1})])
def test_read_result_restores_labels_of_other_types(cell_type, tmp_path):
    metadata = METADATA.assign(y=[cell_type(int(label == "colon")) for label in METADATA["kind"]])
    fit = run_binary_discovery(VALUES, metadata, "y", cell_type(1))
    dp.export_results(fit, tmp_path / "export", report=False)
    restored = read_result(tmp_path / "export")
    assert restored.nested.sizes.tolist() == [80, 40]
    assert_same_predictions(restored, fit)


@pytest.mark.parametrize(
    ("arguments", "pattern"),
    [
        ({"positive": "lung", "negative": ["lung", "colon"]}, "both the positive and the negative class"),
        ({"negative": "lung"}, "needs `positive`"),
        (
            {"positive": "lung", "negative": "rest", "horizons": 3},
            "`horizons` has no meaning for a binary outcome",
        ),
    ],
)
def test_discover_panel_rejects_conflicting_arguments(arguments, pattern):
    with pytest.raises(dp.InputError, match=pattern):
        dp.discover_panel(VALUES, METADATA, "kind", preset="log", **arguments)


def test_read_new_limits_rest_to_training_labels():
    fit = run_binary_discovery(VALUES, METADATA, "kind", "colon", negative="rest")
    model = save_and_load(fit.final_model)
    values, metadata = simulate_cohort(1)
    assert dp.validate_external(model, values, metadata, "kind").performance["n_negative"][0] == 80
    metadata.loc[metadata.index[0], "kind"] = "QC"
    with pytest.raises(dp.InputError, match="does not know 'QC'"):
        dp.validate_external(model, values, metadata, "kind")
    validation = dp.validate_external(model, values, metadata, "kind", negative=["lung", "breast"])
    assert validation.performance["n_negative"][0] == 79


def test_read_new_rejects_numeric_codes_that_contradict_model():
    is_case = (METADATA["kind"] == "colon").astype(int)
    model = dp.fit_panel(VALUES, is_case, ["f0"], preset="log")
    values, metadata = simulate_cohort(1)
    metadata["code"] = 1 + (metadata["kind"] == "colon")
    with pytest.raises(dp.InputError, match="may have changed its meaning"):
        dp.validate_external(model, values, metadata, "code")
    assert dp.validate_external(model, values, metadata, "code", 2).performance["n_positive"][0] == 40
