"""Samples that trained or changed a model never count as a validation of it."""

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.diagnostics.sample_hashes import SampleHashes, compute_digests
from tests.deployment.simulated import simulate_counts, simulate_ct_values, simulate_log_values
from tests.validation.simulated import (
    concatenate_cohorts,
    get_warning_codes,
    reload_model,
    shuffle_and_rename,
)


def check_renamed_cohort(source, values, metadata):
    """Return whether a cohort counts as independent of `source`, when its ids and order give no hint."""
    return dp.validate_external(source, *shuffle_and_rename(values, metadata, seed=0), "group").independent


@pytest.mark.parametrize("reused_count", [0, 1, 20])
def test_validate_external_finds_bridging_samples_from_the_model_file(reused_count, ct_transfer):
    counts, metadata = simulate_counts(6, n=80)
    new_cohort = simulate_ct_values(counts, ct_transfer.model, seed=5), metadata
    reused_cohort = ct_transfer.ct_values.iloc[:, :reused_count], ct_transfer.metadata.iloc[:reused_count]
    cohort = shuffle_and_rename(*concatenate_cohorts(new_cohort, reused_cohort), seed=0)
    result = dp.validate_external(reload_model(ct_transfer.model), *cohort, "group")
    has_reused_samples = reused_count > 0
    assert (result.predictions["repeats"] != "").sum() == reused_count
    assert (result.independent is False) == has_reused_samples
    assert ("changed the model" in result.rung) == has_reused_samples


@pytest.mark.parametrize("change_model", [dp.transfer_model, dp.recalibrate])
def test_validate_external_finds_labelled_samples_from_any_form_of_the_model(
    change_model, log_discovery, log_cohort, tmp_path
):
    values, metadata = simulate_log_values(7, n=40)
    model = dp.recalibrate(change_model(log_discovery, values, metadata, "group"), prevalence=0.2)
    loaded_model = reload_model(model)
    export_directory = dp.export_results(model, tmp_path / "model")

    training_values, training_metadata = log_cohort
    for source in (model, loaded_model, export_directory):
        assert check_renamed_cohort(source, values.round(3), metadata) is False
        assert check_renamed_cohort(source, training_values.round(3), training_metadata) is False
    assert check_renamed_cohort(loaded_model, values.round(1), metadata) is False
    remeasured_values = values + np.random.default_rng(0).normal(0, 0.2, values.shape)
    assert check_renamed_cohort(export_directory, remeasured_values, metadata) is False

    new_cohort = simulate_log_values(8, n=40)
    assert dp.validate_external(model, *new_cohort, "group").independent is True
    assert dp.validate_external(export_directory, *new_cohort, "group").independent is True
    assert dp.validate_external(loaded_model, *new_cohort, "group").independent is None


def test_validate_external_finds_discovery_samples_on_the_new_platform(ct_transfer, count_cohort):
    counts, metadata = count_cohort
    ct_values = simulate_ct_values(counts, ct_transfer.model, seed=9)
    result = dp.validate_external(ct_transfer.model, ct_values, metadata, "group")
    assert result.independent is False
    assert "discovery" in result.independence


def test_comparison_report_and_plan_flag_reused_samples(ct_transfer, tmp_path, no_figures):
    model, values, metadata = ct_transfer
    entries = {"transferred": reload_model(model), "age": "age"}
    with pytest.warns(dp.PanelWarning, match="transferred: .*used for the model's transfer"):
        comparison = dp.compare_panels(entries, *shuffle_and_rename(values, metadata, seed=0), "group")
    assert comparison.table["independent"].tolist() == ["no", ""]
    validation = dp.validate_external(model, values, metadata, "group")
    page = dp.write_report(model, tmp_path / "report.html", [validation, comparison]).read_text("utf-8")
    assert "performance is not shown" in page
    assert "comparison is not shown" in page
    with pytest.raises(dp.InputError, match="optimistic"):
        dp.plan_validation(validation, prevalence=0.5)


def test_sample_hashes_ignore_chance_matches_of_coarse_values():
    generator = np.random.default_rng(0)
    hashes = SampleHashes.from_values(["a", "b", "c"], generator.poisson(6, (3, 100)).astype(float))
    for values in generator.poisson(6, (20, 3, 100)).astype(float):
        assert {f"{digest:x}" for digest in compute_digests(values)} & set(hashes.digests)
        assert not hashes.find_matches(values).any()


def test_compute_digests_maps_many_values_to_one_digest():
    axis = np.arange(2000, 2200) / 100
    grid = np.array(np.meshgrid(axis, axis)).reshape(2, -1)
    (first_digest,) = compute_digests(grid[:, :1])
    assert compute_digests(grid).count(first_digest) > 3


@pytest.fixture(scope="module")
def noise_discovery():
    return dp.discover_panel(*simulate_log_values(1, n=50, effect=0), "group", preset="log")


def apply_each_change(fit, values, metadata):
    """Return the models from both forms of recalibration and of transfer on one labelled cohort."""
    feature_map = {name: f"new_{name}" for name in values.index}
    new_values = (0.8 * values - 1).rename(feature_map)
    options = {"preset": "log", "feature_map": feature_map}
    return [
        dp.recalibrate(fit, values, metadata),
        dp.recalibrate(fit.final_model, values, metadata, "group"),
        dp.transfer_model(fit, new_values, metadata, **options),
        dp.transfer_model(fit, new_values, metadata, "group", paired_with=values, **options),
    ]


def test_change_on_discovery_samples_is_marked_as_optimistic(noise_discovery):
    cohort = shuffle_and_rename(*simulate_log_values(1, n=50, effect=0), seed=0)
    for model in map(reload_model, apply_each_change(noise_discovery, *cohort)):
        assert "change_repeats_discovery_samples" in get_warning_codes(model)
        assert model.history[-1].description.endswith("optimistic.")
        with pytest.raises(dp.InputError, match="optimistic"):
            dp.plan_validation(model, prevalence=0.5)


def test_change_on_new_samples_gives_a_held_out_estimate(noise_discovery):
    for model in apply_each_change(noise_discovery, *simulate_log_values(2, n=50, effect=0)):
        assert "change_repeats_discovery_samples" not in get_warning_codes(model)
        assert dp.plan_validation(model, prevalence=0.5).basis.startswith("cross-validation")
