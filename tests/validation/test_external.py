import anndata
import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import detectpanel_py as dp
from detectpanel_py.validation.results import OTHER_PLATFORM, SAME_PLATFORM
from tests.validation.simulated import (
    MARKERS,
    add_id_prefix,
    concatenate_cohorts,
    get_warning_codes,
    reload_model,
    simulate_cohort,
)


def get_validation_probabilities(*args, **kwargs):
    return dp.validate_external(*args, **kwargs).predictions["probability"].to_numpy()


def get_validation_auc(*args, **kwargs):
    return dp.validate_external(*args, **kwargs).performance["AUC"][0]


def convert_to_counts(values):
    return np.exp2(values).round().astype(int)


@pytest.fixture(scope="module")
def rescaled_probabilities(fit):
    """The probabilities of `simulate_cohort(1)` when it is declared to be from another platform."""
    return get_validation_probabilities(fit, *simulate_cohort(1), platform="different")


def test_validate_external_applies_the_locked_model(fit):
    values, metadata = simulate_cohort(1)
    result = dp.validate_external(fit, values, metadata[::-1], subgroup="sex", prevalence=0.05)
    expected = fit.predict(values)
    is_case = metadata["group"] == "case"
    performance = result.performance.iloc[0]
    assert result.predictions["probability"].tolist() == expected.tolist()
    assert performance["AUC"] == pytest.approx(roc_auc_score(is_case, expected))
    assert performance["sensitivity"] == (fit.predict(values, "class")[is_case] == "case").mean()
    assert result.rung == SAME_PLATFORM
    assert result.independent is True
    assert get_warning_codes(result) == ["miscalibrated"]  # The model's risks are for a prevalence of 0.5.
    assert result.subgroups.set_index("subgroup")["n"].to_dict() == metadata["sex"].value_counts().to_dict()
    assert f"PPV {performance['PPV']:.3f}" in repr(result)


def test_validate_external_reads_a_sparse_anndata_layer(fit):
    values, metadata = simulate_cohort(1)
    adata = anndata.AnnData(obs=metadata, var=values[[]], layers={"log": sparse.csr_matrix(values.T)})
    model = reload_model(fit.final_model)
    probabilities = get_validation_probabilities(model, adata, outcome="group", layer="log")
    assert probabilities.tolist() == fit.predict(values).tolist()


@pytest.mark.parametrize("platform", ["same", "different"])
def test_validate_external_predictions_do_not_change_when_labels_are_swapped(fit, platform):
    values, metadata = simulate_cohort(1)
    swapped_metadata = metadata.assign(group=np.roll(metadata["group"], 1))
    original = dp.validate_external(fit, values, metadata, platform=platform)
    swapped = dp.validate_external(fit, values, swapped_metadata, platform=platform)
    assert original.predictions["probability"].equals(swapped.predictions["probability"])
    assert swapped.performance["AUC"][0] == pytest.approx(1 - original.performance["AUC"][0])
    assert any("in reverse" in warning for warning in swapped.warnings)


def test_validate_external_needs_the_positive_class_for_unknown_labels(fit):
    values, metadata = simulate_cohort(1)
    metadata = metadata.replace({"case": "X", "control": "Y"})
    with pytest.raises(dp.InputError, match="positive="):
        dp.validate_external(fit, values, metadata)
    with pytest.raises(dp.InputError, match="not evident"):
        dp.validate_external(fit, values, metadata[metadata["group"] == "X"])
    assert get_validation_auc(fit, values, metadata, "group", "X") > 0.8


def test_validate_external_scores_a_cohort_of_controls(fit):
    values, metadata = simulate_cohort(1)
    performance = dp.validate_external(fit, values, metadata[metadata["group"] == "control"]).performance
    assert performance["specificity"][0] > 0.5
    assert performance[["AUC", "sensitivity"]].isna().all(axis=None)


def test_validate_external_intervals_count_subjects(fit):
    def get_lower_limit(cohort, **kwargs):
        return dp.validate_external(fit, *cohort, **kwargs).performance["AUC_low"][0]

    values, metadata = simulate_cohort(1)
    metadata["who"] = np.arange(len(metadata))
    doubled = concatenate_cohorts((values, metadata), add_id_prefix(values, metadata))
    expected = get_lower_limit((values, metadata))
    assert get_lower_limit(doubled, groups="who") == pytest.approx(expected)
    assert get_lower_limit(doubled) == pytest.approx(expected)
    assert get_lower_limit(doubled, groups=False) > expected


@pytest.mark.parametrize(
    "rescale",
    [np.exp2, lambda values: values - 7, lambda values: values * 10, lambda values: values / 100 + 7],
)
def test_validate_external_rejects_another_scale_with_a_working_remedy(fit, rescaled_probabilities, rescale):
    values, metadata = simulate_cohort(1)
    with pytest.raises(dp.InputError, match='platform="different"'):
        dp.validate_external(fit, rescale(values), metadata)
    probabilities = get_validation_probabilities(fit, rescale(values), metadata, platform="different")
    assert probabilities == pytest.approx(rescaled_probabilities, abs=0.01)


def test_validate_external_reverses_declared_ct_values(fit, rescaled_probabilities):
    values, metadata = simulate_cohort(1)
    with pytest.raises(dp.InputError, match='preset="ct"'):
        dp.validate_external(fit, 35 - values, metadata, platform="different")
    from_ct = get_validation_probabilities(fit, 35 - values, metadata, platform="different", preset="ct")
    from_log = get_validation_probabilities(fit, 15 + values, metadata, platform="different", preset="log")
    assert from_ct == pytest.approx(rescaled_probabilities)
    assert from_log == pytest.approx(rescaled_probabilities)


def test_validate_external_rescales_only_a_mixed_cohort_of_20_subjects(fit):
    values, metadata = simulate_cohort(1)
    with pytest.raises(dp.InputError, match="at least 20"):
        dp.validate_external(fit, values, metadata[:19], platform="different")
    with pytest.raises(dp.InputError, match="one class"):
        dp.validate_external(fit, values, metadata[::2], platform="different")
    result = dp.validate_external(fit, values, metadata[:20], platform="different")
    assert result.rung == OTHER_PLATFORM
    assert any("rescaled within" in warning for warning in result.warnings)


def test_validate_external_imputes_an_absent_marker_by_regression(fit):
    training_values, _ = simulate_cohort(0)
    values, metadata = simulate_cohort(1)
    training_design = training_values.loc[["G1", "G2"]].T.assign(intercept=1)
    coefficients = np.linalg.lstsq(training_design, training_values.loc["G0"])[0]
    imputed_values = values.copy()
    imputed_values.loc["G0"] = values.loc[["G1", "G2"]].T.assign(intercept=1) @ coefficients
    expected = expit(fit.predict(imputed_values, "link"))

    result = dp.validate_external(reload_model(fit.final_model), values.drop("G0"), metadata, "group")
    assert result.predictions["probability"].to_numpy() == pytest.approx(expected)
    assert result.markers["found"].tolist() == [False, True, True]
    assert "most_markers_absent" not in get_warning_codes(result)


def test_validate_external_warns_if_most_markers_are_absent(fit):
    values, metadata = simulate_cohort(1)
    with pytest.warns(dp.PanelWarning, match="More than half"):
        dp.validate_external(fit, values.drop(["G0", "G1"]), metadata)


def test_validate_external_rejects_a_cohort_without_any_marker(fit):
    values, metadata = simulate_cohort(1)
    with pytest.raises(dp.InputError, match="None of the panel's markers"):
        dp.validate_external(fit, values.drop(MARKERS), metadata)


@pytest.mark.parametrize(
    "settings", [{}, {"reference_features": ["G8", "G9"]}, {"covariates": ["age", "sex"]}]
)
def test_validate_external_applies_a_count_model_to_counts_and_to_log_values(settings):
    training_values, training_metadata = simulate_cohort(0, effect=2)
    training_counts = convert_to_counts(training_values + 2)
    fit = dp.discover_panel(training_counts, training_metadata, "group", force=MARKERS, **settings)
    values, metadata = simulate_cohort(1, effect=2)
    counts = convert_to_counts(values + 2)

    expected = fit.predict(counts, metadata=metadata)
    assert get_validation_probabilities(fit, counts, metadata).tolist() == expected.tolist()
    assert get_validation_auc(fit, counts.drop("G0"), metadata) > 0.8
    with pytest.raises(dp.InputError, match='platform="different"'):
        dp.validate_external(fit, values, metadata)
    for matrix in (values, values.loc[MARKERS], counts):
        assert get_validation_auc(fit, matrix, metadata, platform="different") > 0.8


def test_validate_external_matches_platforms_by_gene_symbol(fit, rescaled_probabilities):
    values, metadata = simulate_cohort(1)
    model_feature_map = {f"G{index}": f"Gene{index}" for index in range(40)}
    model_feature_map["G1"] = "GONE /// GENE1"
    feature_map = {f"ENSG{index:011d}": f"gene{index}" for index in range(30)}
    feature_map |= {"G0": "gene0", "G2": "unrelated", "weak": "GENE1"}
    probes = values[:30].set_axis([f"ENSG{index:011d}.7" for index in range(30)])
    probes.loc["G2"] = values.loc["G39"]  # The id of a marker, used for another gene.
    probes.loc["weak"] = values.loc["G38"] / 10  # A second, weaker probe for a marker's gene.
    maps = {"feature_map": feature_map, "model_feature_map": model_feature_map}

    result = dp.validate_external(fit, probes, metadata, platform="different", **maps)
    assert result.markers["feature"].tolist() == probes.index[:3].tolist()
    assert result.predictions["probability"].to_numpy() == pytest.approx(rescaled_probabilities)
    assert result.overlap.loc[0, ["n_model", "n_shared"]].tolist() == [41, 30]
    assert "Affymetrix" not in repr(result)
    assert dp.shared_features(values, probes, **maps) == values.index[:30].tolist()


def test_shared_features_distinguishes_taxa_of_one_lineage():
    with pytest.raises(dp.InputError, match="share no feature"):
        dp.shared_features(["k__Bacteria|s__A"], ["k__Bacteria|s__B"])


@pytest.mark.parametrize(
    ("name", "value"),
    [("platform", "other"), ("prevalence", 5), ("prevalence", 0), ("subgroup", "x"), ("preset", "log")],
)
def test_validate_external_names_an_invalid_argument(fit, name, value):
    with pytest.raises(dp.InputError, match=name):
        dp.validate_external(fit, *simulate_cohort(1), **{name: value})
