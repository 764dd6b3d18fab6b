"""External validation of a model of several assays."""

import pytest

import detectpanel_py as dp
from tests.validation.simulated import add_id_prefix
from tests.validation.simulated_studies import OUTCOMES, simulate_study, split_assays

PRESETS = {"rna": "log", "protein": "intensity"}
SETTINGS = {"outer_v": 2, "outer_repeats": 1}
VALUES, METADATA = simulate_study(1)


def discover(markers, outcome="binary"):
    values, metadata = simulate_study(0)
    arguments = {"force": markers, "panel_size": len(markers), **SETTINGS, **OUTCOMES[outcome]}
    return dp.discover_panel(split_assays(values), metadata, preset=PRESETS, **arguments)


@pytest.fixture(scope="module")
def fit():
    return discover(["rna:G0", "protein:G1", "rna:G2"])


@pytest.fixture(scope="module")
def protein_fit():
    return discover(["protein:G1"])


@pytest.mark.parametrize("platform", ["same", "different"])
def test_samples_without_a_needed_assay_get_no_call(fit, platform):
    assays = split_assays(VALUES)
    assays["protein"] = assays["protein"].iloc[:, 12:]
    validation = dp.validate_external(fit, assays, METADATA, platform=platform)
    assert validation.dropped_samples["reason"].tolist() == ["no call: no values in assay 'protein'"] * 12
    assert validation.failure_bounds["n_no_call"][0] == 12
    assert validation.independent
    complete = dp.validate_external(fit, split_assays(VALUES.iloc[:, 12:]), METADATA[12:], platform=platform)
    assert validation.predictions["probability"].tolist() == pytest.approx(
        complete.predictions["probability"].tolist()
    )


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_scores_are_those_of_predict(outcome):
    fit = discover(["rna:G0", "protein:G1"], outcome)
    validation = dp.validate_external(fit, split_assays(VALUES), METADATA)
    scores = validation.outcome.evaluator.extract_scores(validation.predictions).score
    assert scores == pytest.approx(fit.predict(split_assays(VALUES)).to_numpy())


def test_other_platform_takes_presets_and_feature_maps_by_assay(fit):
    expected = dp.validate_external(fit, split_assays(VALUES), METADATA, platform="different")
    assays = {
        "protein": split_assays(VALUES)["protein"],
        "rna": 36.5 - VALUES.iloc[::2].add_prefix("q", axis=0),
    }
    feature_map = {"rna": {f"q{name}": name for name in VALUES.index}}
    validation = dp.validate_external(
        fit, assays, METADATA, platform="different", preset={"rna": "ct"}, feature_map=feature_map
    )
    assert validation.predictions["probability"].tolist() == pytest.approx(
        expected.predictions["probability"].tolist()
    )
    assert set(validation.markers["feature"]) == {"rna:qG0", "protein:G1", "rna:qG2"}
    shared = dp.shared_features(split_assays(VALUES), {"rna": ["qG2", "qG1"]}, feature_map=feature_map)
    assert shared == ["rna:G2"]
    with pytest.raises(dp.InputError, match="'RNA', which is no assay"):
        dp.validate_external(fit, assays, METADATA, feature_map={"RNA": feature_map["rna"]})


def test_only_the_assays_of_the_panel_are_needed(fit, protein_fit):
    protein = split_assays(VALUES)["protein"]
    for counts in (protein, {"protein": protein}, split_assays(VALUES)):
        validation = dp.validate_external(protein_fit, counts, METADATA)
        assert validation.predictions["probability"].tolist() == pytest.approx(
            protein_fit.predict(protein).tolist()
        )
    with pytest.raises(dp.InputError, match="lack the assay 'rna'"):
        dp.validate_external(fit, {"protein": protein}, METADATA)


def test_discovery_samples_are_recognised_in_one_assay(protein_fit):
    values, metadata = add_id_prefix(*simulate_study(0))
    validation = dp.validate_external(protein_fit, split_assays(values)["protein"], metadata)
    assert validation.predictions["repeats"].tolist() == simulate_study(0)[1].index.tolist()


def test_compare_panels_scores_each_entry_on_its_own_assay(fit):
    values, metadata = simulate_study(0)
    rna_model = dp.fit_panel(split_assays(values)["rna"], metadata["group"], ["G0"], preset="log")
    entries = {"both": fit, "rna": rna_model, "feature": "rna:G0"}
    table = dp.compare_panels(entries, split_assays(VALUES), METADATA).table
    assert table["AUC"][0] == dp.validate_external(fit, split_assays(VALUES), METADATA).performance["AUC"][0]
    assert table["AUC"][1] == table["AUC"][2]
    with pytest.raises(dp.InputError, match="which of the assays"):
        dp.validate_external(rna_model, {"rna": VALUES, "protein": VALUES}, METADATA, "group")
