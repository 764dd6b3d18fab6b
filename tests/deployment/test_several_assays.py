"""Transfer, recalibration, substitution and the assay sheet of a model of several assays."""

import re
from functools import cache

import anndata
import numpy as np
import pytest

import detectpanel_py as dp
from tests.deployment.test_several_studies import predict_scores
from tests.deployment.test_sheet import compute_score_by_hand
from tests.discovery.simulated_studies import OUTCOME_ARGUMENTS, simulate_studies, simulate_study

pytestmark = pytest.mark.filterwarnings("ignore::detectpanel_py.errors.PanelWarning")

REFERENCES = ["G28", "G29"]
SETTINGS = {
    "preset": {"rna": "counts", "proteins": "log", "noise": "log"},
    "reference_features": {"rna": REFERENCES},
    "force": ["proteins:G0", "rna:G0"],
    "panel_size": 2,
    "outer_v": 3,
    "outer_repeats": 1,
    "groups": False,
}


def split_assays(values):
    """Return 60 features as two assays of log values, and one of counts with two stable references."""
    log_amounts = values.iloc[:30].sub(values.iloc[:30].mean(axis=1), axis=0) / 2
    log_amounts.loc[REFERENCES] *= 0.05
    return {
        "rna": np.round(2 ** (12 + log_amounts)),
        "proteins": values.iloc[30:50].set_axis(values.index[:20]),
        "noise": values.iloc[50:].set_axis(values.index[:10]),
    }


@cache
def simulate_cohort():
    """Return the assays and the sample sheet. G0 has an effect in two assays, and G1 in all three."""
    effects = np.zeros(60)
    effects[[0, 1, 30, 31, 51]] = [2, 1.2, 2, 1.2, 3]
    values, metadata = simulate_study(np.random.default_rng(0), "S", effects, 200, feature_count=60)
    return split_assays(values), metadata.drop(columns="study")


def select_samples(assays, samples):
    return {name: matrix.iloc[:, samples] for name, matrix in assays.items()}


def discover_on_first_half(outcome="binary", **settings):
    assays, metadata = simulate_cohort()
    training = select_samples(assays, slice(100))
    return dp.discover_panel(
        training, metadata.iloc[:100], **OUTCOME_ARGUMENTS[outcome], **SETTINGS | settings
    )


discover = cache(discover_on_first_half)


def get_second_half():
    assays, metadata = simulate_cohort()
    return select_samples(assays, slice(100, None)), metadata.iloc[100:]


def convert_to_ct(counts):
    """Return Ct values of a marker and the references, under new ids and with an amount for each sample."""
    amounts = np.random.default_rng(1).normal(size=counts.shape[1])
    return (38 - 0.9 * np.log2(counts.loc[["G0", *REFERENCES]]) + amounts).rename(index="ct_{}".format)


CT_MAP = {f"ct_{name}": name for name in ["G0", *REFERENCES]}


@pytest.mark.parametrize("outcome", OUTCOME_ARGUMENTS)
def test_paired_transfer_of_one_assay_leaves_the_other_unchanged(outcome):
    fit = discover(outcome)
    assays, _ = get_second_half()
    ct_values = convert_to_ct(assays["rna"])
    model = dp.transfer_model(
        fit, {"rna": ct_values.iloc[:, :20]}, paired_with=assays, preset="ct", feature_map=CT_MAP
    )
    assert set(model.features) == {"rna:ct_G0", "proteins:G0"}
    assert model.data_spec.assays["proteins"] == fit.final_model.data_spec.assays["proteins"]
    assert "“proteins” was not transferred" in model.history[-1].description
    loaded = dp.PanelModel.from_json(model.to_json())
    scores = predict_scores(loaded, {"rna": ct_values, "proteins": assays["proteins"]})
    np.testing.assert_allclose(scores, predict_scores(fit.final_model, assays), atol=0.02)
    with pytest.raises(dp.InputError, match="proteins"):
        loaded.predict({"rna": ct_values, "proteins": assays["proteins"] + 30})


@pytest.mark.parametrize("mode", ["paired", "labelled", "case mix"])
def test_transfer_of_every_assay_takes_arguments_by_assay_name(mode):
    fit = discover()
    assays, metadata = get_second_half()
    proteins = anndata.AnnData(assays["proteins"].T * 0, layers={"npx": (3 * assays["proteins"].T - 40)})
    new_assays = {"proteins": proteins, "rna": convert_to_ct(assays["rna"]), "noise": assays["noise"]}
    arguments = {
        "paired": {"paired_with": assays},
        "labelled": {"metadata": metadata},
        "case mix": {"case_mix": 0.5},
    }
    model = dp.transfer_model(
        fit,
        new_assays,
        preset={"rna": "ct", "proteins": "log"},
        layer={"proteins": "npx"},
        feature_map={"rna": CT_MAP},
        **arguments[mode],
    )
    assert model.assay_names == fit.final_model.assay_names
    assert (model.predict(new_assays, "class") == fit.predict(assays, "class")).mean() > 0.93


def test_one_reversed_assay_is_refused():
    assays, metadata = get_second_half()
    with pytest.raises(dp.InputError, match=r"Assay 'proteins': .*reverse"):
        dp.transfer_model(
            discover(), assays | {"proteins": 20 - assays["proteins"]}, metadata, preset={"proteins": "log"}
        )


def test_transfer_names_the_assays_that_it_needs():
    assays, metadata = get_second_half()
    with pytest.raises(dp.InputError, match="also uses the assay 'proteins'"):
        dp.transfer_model(discover(), {"rna": assays["rna"]}, metadata)
    with pytest.raises(dp.InputError, match="one unnamed matrix"):
        dp.transfer_model(discover(), assays["rna"], paired_with=assays)
    with pytest.raises(dp.InputError, match="under the name that it had"):
        dp.transfer_model(
            discover(), {"RNA": assays["rna"], "proteins": assays["proteins"]}, paired_with=assays
        )
    with pytest.raises(dp.InputError, match="'RNA', which is no assay"):
        dp.transfer_model(discover(), assays, metadata, preset={"RNA": "ct"})


def test_bridging_samples_without_an_assay_are_dropped():
    assays, metadata = get_second_half()
    model = dp.transfer_model(discover(), assays | {"rna": assays["rna"].iloc[:, :70]}, metadata)
    assert model.history[-1].n_samples == 70


def test_panel_of_one_named_assay_takes_a_plain_matrix():
    fit = discover_on_first_half(force=["proteins:G0", "proteins:G1"])
    assays, metadata = get_second_half()
    new_values = 2 * assays["proteins"] - 15
    for counts, paired_with in [(new_values, assays), ({"proteins": new_values}, assays["proteins"])]:
        model = dp.transfer_model(fit, counts, paired_with=paired_with)
        np.testing.assert_allclose(model.predict(new_values), fit.predict(assays))
    by_name = dp.recalibrate(fit, assays, metadata)
    np.testing.assert_allclose(
        dp.recalibrate(fit, assays["proteins"], metadata).coefficients, by_name.coefficients
    )
    assert dp.assay_sheet(fit).assays["assay"].tolist() == ["proteins:G0", "proteins:G1"]


@pytest.mark.parametrize("outcome", OUTCOME_ARGUMENTS)
def test_recalibration_needs_only_the_assays_of_the_panel(outcome):
    fit = discover(outcome)
    assays, metadata = get_second_half()
    model = dp.recalibrate(
        fit, {name: assays[name] for name in ("proteins", "rna")}, metadata, update="weights"
    )
    expected = dp.recalibrate(fit, assays, metadata, update="weights")
    np.testing.assert_allclose(model.coefficients, expected.coefficients)
    metric_name = model.outcome.metric.name
    validation = dp.validate_external(fit, assays, metadata)
    assert (
        model.history[-1].performance_before[metric_name].item() == validation.performance[metric_name].item()
    )


def test_recalibration_on_a_shifted_assay_accepts_such_samples():
    assays, metadata = get_second_half()
    shifted = assays | {"proteins": assays["proteins"] + 3}
    model = dp.recalibrate(discover(), shifted, metadata)
    assert "recalibrated_on_shifted_samples" in [diagnostic.code for diagnostic in model.warnings]
    assert set(model.predict(shifted, "table")["status"]) == {"ok"}


def compute_joined_score_by_hand(sheet, assays, sample):
    """Return a sample's score from each assay's own steps and rows of the sheet."""
    table = sheet.assays.set_index("assay")
    score = sheet.intercept
    for name in dict.fromkeys(table.index.str.split(":").str[0]):
        steps = [step for step in sheet.steps if step.startswith(f"Assay “{name}”")]
        rows = table[table.index.str.startswith(f"{name}:")].dropna(axis=1, how="all")
        readings = assays[name][sample].rename(f"{name}:{{}}".format)
        score += compute_score_by_hand(rows, "\n".join([*steps, "score = 0"]), readings, None)
    return score


@pytest.mark.parametrize("platform", ["references", "library", "ct"])
def test_assay_sheet_reproduces_predict(platform):
    assays, _ = get_second_half()
    model = discover().final_model
    if platform == "library":
        model = discover_on_first_half(reference_features={"proteins": ["G18", "G19"]}).final_model
    elif platform == "ct":
        new_assays = {"rna": convert_to_ct(assays["rna"])}
        model = dp.transfer_model(model, new_assays, paired_with=assays, preset="ct", feature_map=CT_MAP)
        assays |= new_assays
    sheet = dp.assay_sheet(model)
    assert set(sheet.assays["assay"]) == {*model.features, *model.references}
    expected = model.predict(assays, "link").iloc[:10]
    scores = [compute_joined_score_by_hand(sheet, assays, sample) for sample in expected.index]
    np.testing.assert_allclose(scores, expected, atol=0.01)

    readings = sheet.example.set_index("assay")["reading"]
    if platform == "library":
        readings = readings.reindex(readings.index.union("rna:" + assays["rna"].index), fill_value=0.0)
        readings["rna:G5"] = 5_000_000 - readings["rna:G0"]
    example_score = float(re.search(r"score = (\S+)\.", sheet.example_result)[1])
    assert model.predict(readings, "link", check_scale=False).item() == pytest.approx(example_score, abs=0.01)


@pytest.mark.parametrize("outcome", OUTCOME_ARGUMENTS)
def test_substitutes_come_from_the_assays_of_the_panel_by_default(outcome):
    training = select_samples(simulate_cohort()[0], slice(100))
    arguments = {"replacing": "rna:G0", "top": 2}
    table = dp.substitutes(discover(outcome), training, **arguments)
    assert set(table["substitute"].str.split(":").str[0]) <= {"rna", "proteins"}
    table = dp.substitutes(discover(outcome), training, assays="noise", **arguments)
    assert table["substitute"].iloc[0] == "noise:G1"


def test_swap_keeps_the_references_and_changes_the_assays(tmp_path):
    assays, metadata = simulate_cohort()
    training = select_samples(assays, slice(100))
    fit = discover_on_first_half(reference_features={"rna": 2})
    dp.export_results(fit, tmp_path)
    reordered = dict(reversed(training.items()))
    model = dp.swap_markers(tmp_path, reordered, {"proteins:G0": "noise:G1"}, metadata.iloc[:100])
    assert model.references == fit.final_model.references
    assert set(model.assay_names) == {"rna", "noise"}
    expected = dp.swap_markers(fit, training, {"proteins:G0": "noise:G1"})
    np.testing.assert_allclose(model.predict(assays), expected.predict(assays))


def test_substitutes_need_the_assays_of_the_discovery():
    training = select_samples(simulate_cohort()[0], slice(100))
    with pytest.raises(dp.InputError, match="The discovery had the assays"):
        dp.substitutes(discover(), training["rna"])
    with pytest.raises(dp.InputError, match="'RNA', which is no assay"):
        dp.substitutes(discover(), training, assays="RNA")


def test_model_of_several_assays_and_studies_transfers_one_assay():
    values, metadata = simulate_studies(0, [2, *[0] * 19, 2])
    assays = {"rna": values.iloc[:20], "proteins": values.iloc[20:]}
    settings = {"study": "study", "preset": "log", "panel_size": 2, "groups": False}
    fit = dp.discover_panel(assays, metadata, "group", "case", **settings)
    assert fit.final_model.assay_names == ["rna", "proteins"]
    study_assays = select_samples(assays, np.flatnonzero(metadata["study"] == "C"))
    new_rna = {"rna": 2 * study_assays["rna"] - 3}
    model = dp.transfer_model(fit, new_rna, paired_with=assays, study="C")
    expected = fit.predict(study_assays, "link", study="C")
    np.testing.assert_allclose(model.predict(study_assays | new_rna, "link"), expected)
    sheet = dp.assay_sheet(fit, study="C")
    score = compute_joined_score_by_hand(sheet, study_assays, expected.index[0])
    assert score == pytest.approx(expected.iloc[0], abs=0.01)
    with pytest.raises(dp.InputError, match="keeps the scale of one study"):
        dp.transfer_model(fit, {"rna": assays["rna"]}, metadata, paired_with=assays)
