import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.diagnostics.sample_overlap import match_by_values
from detectpanel_py.validation.independence import (
    NOT_INDEPENDENT,
    TECHNICAL,
    UNVERIFIED,
    TrainingFingerprint,
    ValidationSamples,
    check_against_discovery,
)
from detectpanel_py.validation.results import SAME_PLATFORM
from tests.validation.simulated import (
    MARKERS,
    add_id_prefix,
    add_measurement_noise,
    concatenate_cohorts,
    reload_model,
    shuffle_and_rename,
    simulate_cohort,
)

SERIAL_IDS = np.array([f"S{index + 1}" for index in range(60)])
SORTED_LABELS = np.arange(60) // 30
SHUFFLED_LABELS = np.random.default_rng(0).permutation(SORTED_LABELS)


def check_cohort(training, ids, y, subject_ids=None, values=None, scores=None):
    cohort = ValidationSamples(ids, y, lambda _: values, subject_ids, scores=scores)
    return check_against_discovery(training, cohort)


def simulate_cohort_with_training_ids(seed):
    """Return new samples under the ids of `simulate_cohort(0)`. Their labels coincide too."""
    values, metadata = simulate_cohort(seed)
    training_ids = simulate_cohort(0)[1].index
    return values.set_axis(training_ids, axis=1), metadata.set_axis(training_ids)


def simulate_immunoassay(seed, detection_limits, prefix):
    """Return 30 correlated analytes, with half the limit for the values below it, and the metadata."""
    generator = np.random.default_rng(seed)
    y = generator.permutation(np.arange(100) % 2)
    noise = generator.normal(size=(30, 100)) + generator.normal(size=100)
    concentrations = 2 ** (noise + 1.3 * np.outer(np.arange(30) < 3, y))
    limits = generator.choice(detection_limits, 100) * np.linspace(1, 1.3, 30)[:, None]
    values = pd.DataFrame(np.where(concentrations < limits, limits / 2, concentrations)).add_prefix(prefix)
    return values.add_prefix("G", axis=0), pd.DataFrame({"group": y}, values.columns)


@pytest.mark.parametrize(
    "transform",
    [
        pytest.param(lambda values: values, id="unchanged"),
        pytest.param(lambda values: values.round(2), id="rounded"),
        pytest.param(lambda values: np.exp2(values).round().astype(int), id="counts"),
        pytest.param(lambda values: values.loc[MARKERS], id="markers only"),
    ],
)
def test_validate_external_finds_renamed_discovery_samples(fit, transform):
    training_values, training_metadata = simulate_cohort(0)
    mixed_cohort = concatenate_cohorts(
        simulate_cohort(1), (training_values.iloc[:, :2], training_metadata[:2])
    )
    values, metadata = add_id_prefix(*mixed_cohort)
    with pytest.warns(dp.PanelWarning, match="2 of 82 samples repeat"):
        result = dp.validate_external(fit, transform(values), metadata, platform="different")
    assert result.rung == NOT_INDEPENDENT
    assert result.independent is False
    assert result.predictions["repeats"].tolist() == [""] * 80 + ["c0_0", "c0_1"]


def test_validate_external_finds_a_batch_corrected_discovery_cohort(fit):
    values, metadata = add_id_prefix(*simulate_cohort(0))
    centred_values = values.sub(values.mean(axis=1), axis=0)
    assert dp.validate_external(fit, centred_values, metadata, platform="different").rung == NOT_INDEPENDENT


@pytest.mark.parametrize(
    "remeasure",
    [
        pytest.param(add_measurement_noise, id="same scale"),
        pytest.param(lambda values: 3 * add_measurement_noise(values) - 5, id="linear scale change"),
        pytest.param(lambda values: np.exp2(add_measurement_noise(values)), id="unlogged"),
        pytest.param(lambda values: add_measurement_noise(values, 0.1).loc[MARKERS], id="markers only"),
    ],
)
@pytest.mark.parametrize("is_renamed", [False, True])
def test_validate_external_recognises_a_technical_replication(fit, remeasure, is_renamed):
    values, metadata = simulate_cohort(0)
    values = remeasure(values)
    if is_renamed:
        values, metadata = shuffle_and_rename(values, metadata)
    result = dp.validate_external(fit, values, metadata, platform="different")
    assert result.rung == TECHNICAL
    assert result.independent is False


def test_validate_external_names_the_patients_who_were_measured_again(fit):
    training_values, training_metadata = simulate_cohort(0)
    remeasured = add_id_prefix(
        add_measurement_noise(training_values.iloc[:, :10]), training_metadata[:10], "x"
    )
    result = dp.validate_external(fit, *concatenate_cohorts(simulate_cohort(1), remeasured))
    assert result.rung == NOT_INDEPENDENT
    assert result.predictions["repeats"].tolist() == [""] * 80 + training_values.columns[:10].tolist()


@pytest.mark.parametrize("seed", range(1, 6))
def test_validate_external_trusts_new_values_over_coinciding_ids_and_labels(fit, seed):
    values, metadata = simulate_cohort_with_training_ids(seed)
    result = dp.validate_external(fit, values, metadata)
    assert result.rung == SAME_PLATFORM
    assert result.independent is True
    assert dp.validate_external(fit, values.loc[MARKERS], metadata).rung == UNVERIFIED


@pytest.mark.parametrize("seed", range(1, 6))
def test_validate_external_cannot_verify_independence_from_a_model_alone(fit, seed):
    result = dp.validate_external(reload_model(fit.final_model), *simulate_cohort(seed), "group")
    assert result.independent is None
    assert "independent" not in result.rung
    assert any("could not be verified" in warning for warning in result.warnings)


def test_validate_external_finds_discovery_samples_from_a_model_alone(fit):
    model = reload_model(fit.final_model)
    values, metadata = simulate_cohort(0)
    renamed_cohort = add_id_prefix(values, metadata)
    mixed_cohort = concatenate_cohorts(renamed_cohort, simulate_cohort(1))
    assert dp.validate_external(model, *renamed_cohort, "group").rung == NOT_INDEPENDENT
    assert dp.validate_external(model, *mixed_cohort, "group").rung == NOT_INDEPENDENT
    assert (
        dp.validate_external(model, add_measurement_noise(values, 0.05), metadata, "group").independent
        is False
    )


@pytest.mark.parametrize("detection_limits", [[0.2], [1.7], [1.3, 1.7, 2.1]])
@pytest.mark.parametrize("seed", range(2))
def test_validate_external_ignores_equal_values_at_a_detection_limit(detection_limits, seed):
    training_cohort = simulate_immunoassay(seed, detection_limits, "S")
    fit = dp.discover_panel(
        *training_cohort, "group", preset="intensity", strategy="accurate", outer_repeats=1
    )
    values, metadata = simulate_immunoassay(seed + 10, detection_limits, "V")
    for source in (fit, reload_model(fit.final_model), reload_model(dp.recalibrate(fit, prevalence=0.2))):
        for features in (values.index, fit.final_panel):
            assert (
                dp.validate_external(source, values.loc[features], metadata, "group").independent is not False
            )
        assert (
            dp.validate_external(source, *shuffle_and_rename(*training_cohort), "group").independent is False
        )


def test_validate_external_keeps_sample_ids_out_of_shareable_text(fit):
    values, metadata = simulate_cohort(0)
    repeated = dp.validate_external(fit, values.iloc[:, 30:50], metadata[30:50])
    new_values, new_metadata = simulate_cohort_with_training_ids(1)
    ambiguous = dp.validate_external(fit, new_values.loc[MARKERS], new_metadata)
    for result in (repeated, ambiguous):
        for text in [result.independence, *result.warnings]:
            assert not any(sample_id in text for sample_id in metadata.index)
    (diagnostic,) = (warning for warning in repeated.warnings if warning.code == "samples_not_independent")
    assert diagnostic.sample_ids == tuple(metadata.index[30:50])
    assert metadata.index[0] in repr(ambiguous)


def test_check_against_discovery_recognises_an_irregular_label_sequence():
    training = TrainingFingerprint(SERIAL_IDS, SHUFFLED_LABELS)
    assert check_cohort(training, SERIAL_IDS, SHUFFLED_LABELS).rung == TECHNICAL
    assert check_cohort(training, SERIAL_IDS[:45], SHUFFLED_LABELS[:45]).rung == TECHNICAL
    assert check_cohort(training, SERIAL_IDS, SHUFFLED_LABELS[::-1]).rung == UNVERIFIED


@pytest.mark.parametrize("block_size", [30, 1, 15, 3])
@pytest.mark.parametrize("is_reordered", [False, True])
def test_check_against_discovery_ignores_a_regular_label_sequence(block_size, is_reordered):
    order = np.random.default_rng(1).permutation(60) if is_reordered else np.arange(60)
    ids = SERIAL_IDS[order]
    labels = order // block_size % 2
    assert check_cohort(TrainingFingerprint(ids, labels), ids, labels).rung == UNVERIFIED


def test_check_against_discovery_recognises_patients_by_their_scores():
    scores, unrelated_scores = np.random.default_rng(0).normal(size=(2, 60)) + 3 * SORTED_LABELS
    training = TrainingFingerprint(SERIAL_IDS, SORTED_LABELS, probability=scores)
    suffixed_ids = [f"{sample_id}_run2" for sample_id in SERIAL_IDS]
    same_ids = check_cohort(training, SERIAL_IDS, SORTED_LABELS, scores=add_measurement_noise(scores, 0.6))
    similar_ids = check_cohort(training, suffixed_ids, SORTED_LABELS, scores=add_measurement_noise(scores))
    assert same_ids.rung == TECHNICAL
    assert similar_ids.rung == TECHNICAL
    assert check_cohort(training, SERIAL_IDS, SORTED_LABELS, scores=unrelated_scores).rung == UNVERIFIED


def test_check_against_discovery_accepts_cohorts_that_are_sorted_alike():
    generator = np.random.default_rng(0)
    trend = generator.normal(size=(40, 1)) * np.linspace(-3, 3, 60)
    training_values, values = trend + generator.normal(size=(2, 40, 60))
    training = TrainingFingerprint(SERIAL_IDS, SORTED_LABELS, fingerprint=pd.DataFrame(training_values))
    assert check_cohort(training, SERIAL_IDS, SORTED_LABELS, values=values).is_independent is True


def test_check_against_discovery_matches_long_record_numbers():
    training_subjects, subjects = np.random.default_rng(0).integers(10**7, 10**8, (2, 60)).astype(str)
    subjects[:3] = training_subjects[:3]
    training = TrainingFingerprint(SERIAL_IDS, SORTED_LABELS, training_subjects)
    result = check_cohort(training, [f"v{index}" for index in range(60)], SORTED_LABELS, subjects)
    assert result.rung == NOT_INDEPENDENT
    assert result.repeats[:4].tolist() == ["S1", "S2", "S3", ""]


def test_check_against_discovery_allows_four_digit_ids_to_coincide():
    generator = np.random.default_rng(0)
    training_ids, ids = generator.choice(np.arange(1000, 10_000), (2, 40), replace=False).astype(str)
    ids[0] = training_ids[0]
    labels = SORTED_LABELS[10:50]
    assert check_cohort(TrainingFingerprint(training_ids, labels), ids, labels).rung == UNVERIFIED


def test_check_against_discovery_is_unverified_without_a_fingerprint():
    result = check_cohort(TrainingFingerprint(), SERIAL_IDS, SORTED_LABELS)
    assert result.is_independent is None
    assert result.rung == UNVERIFIED


def test_check_against_discovery_accepts_real_independent_studies(real_cohort):
    counts, metadata = real_cohort("crc_wirbel")
    values = counts.loc[(counts > 0).sum(axis=1).nlargest(100).index]
    is_case = metadata["group"] == "CRC"
    for study in metadata["study"].unique():
        study_ids = metadata.index[metadata["study"] == study]
        training_ids = metadata.index[metadata["study"] != study]
        training = TrainingFingerprint(training_ids, is_case[training_ids], fingerprint=values[training_ids])
        result = check_cohort(training, study_ids, is_case[study_ids], values=values[study_ids].to_numpy())
        assert result.is_independent is True


def test_match_by_values_finds_a_few_copies_above_a_detection_limit():
    training_values = simulate_immunoassay(0, [1.7], "S")[0].to_numpy()[:4]
    values = simulate_immunoassay(1, [1.7], "V")[0].to_numpy()[:4].copy()
    copied_indices = np.argsort(-training_values.min(axis=0))[:2]
    values[:, :2] = training_values[:, copied_indices]
    assert match_by_values(training_values, values).tolist() == [*copied_indices, *[-1] * 98]
