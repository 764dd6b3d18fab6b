import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import detectpanel_py as dp
from detectpanel_py.model.prediction import compute_linear_predictor
from tests.deployment.simulated import (
    FEATURES,
    compute_sensitivity_specificity,
    run_quick_discovery,
    simulate_counts,
    simulate_ct_values,
    simulate_log_values,
)
from tests.validation.simulated import get_warning_codes, reload_model

for_each_change = pytest.mark.parametrize("change_model", [dp.transfer_model, dp.recalibrate])


@pytest.mark.parametrize("normalisation", ["references", "panel"])
def test_transfer_model_moves_a_count_model_to_ct_by_20_pairs(normalisation, count_cohort, count_discoveries):
    fit = count_discoveries[normalisation]
    counts, _ = count_cohort
    model = dp.transfer_model(
        fit, simulate_ct_values(counts, fit.final_model).iloc[:, :20], paired_with=counts
    )
    assert model.transform_method == "ct"
    assert model.history[0].markers["carries_over"].all()
    if normalisation == "panel":
        assert (model.coefficients[1:] / model.scale).sum() == pytest.approx(0, abs=1e-9)

    new_counts, _ = simulate_counts(3, n=200)
    ct_values = simulate_ct_values(new_counts, fit.final_model, seed=1)
    log_odds = model.predict(ct_values, "link")
    assert (model.predict(ct_values, "class") == fit.predict(new_counts, "class")).mean() >= 0.9
    assert model.predict(ct_values.iloc[:, 7], "link").item() == log_odds.iloc[7]
    assert np.allclose(model.predict(ct_values + 1.5, "link"), log_odds)  # The input amount cancels.
    assert reload_model(model).predict(ct_values, "link").equals(log_odds)


def test_transfer_model_inverts_an_exact_linear_change(log_cohort):
    values, metadata = log_cohort
    fit = run_quick_discovery(values, metadata, preset="log", covariates="age", grey_zone=0.9)
    new_values = values.mul(np.linspace(0.5, 2, len(values)), axis=0) - 7
    model = dp.transfer_model(fit, new_values.iloc[:, :20], metadata.iloc[:20], paired_with=values)
    expected = fit.predict(values, "table", metadata=metadata)
    pd.testing.assert_frame_equal(model.predict(new_values, "table", metadata=metadata), expected)
    with pytest.raises(dp.InputError, match="different scale"):
        model.predict(values, metadata=metadata)


def test_transfer_model_keeps_the_scores_when_it_rebalances_self_normalising_weights(log_cohort):
    values, metadata = log_cohort
    original = run_quick_discovery(values, metadata, preset="log", reference_features="panel").final_model
    new_values = values.mul(np.linspace(0.7, 1.3, 5)[np.arange(len(values)) % 5], axis=0)
    model = dp.transfer_model(original, new_values.iloc[:, :30], paired_with=values)
    mapping = model.history[0].markers
    mapped_inputs = (
        model.input_values(new_values).T * mapping["slope"].to_numpy() + mapping["intercept"].to_numpy()
    )
    standardised = (mapped_inputs - original.center.to_numpy()) / original.scale.to_numpy()
    expected = compute_linear_predictor(original, standardised.to_numpy().T)
    assert np.allclose(model.predict(new_values, "link"), expected)


def test_transferred_model_applies_the_checks_of_the_new_platform(ct_transfer, count_cohort):
    model = ct_transfer.model
    marker = model.features[0]
    sample = ct_transfer.ct_values.iloc[:, [0]]
    undetected_log_odds = []
    for undetected_code in (np.nan, 40, 999):
        undetected_sample = sample.copy()
        undetected_sample.loc[marker] = undetected_code
        prediction = model.predict(undetected_sample, "table")
        assert prediction["imputed"].item() == 1
        undetected_log_odds.append(prediction["link"].item())
    assert len(set(undetected_log_odds)) == 1
    assert model.fill[marker] == model.minimum[marker]  # An undetected value is low, not typical.
    assert model.predict(sample + 11, "table")["status"].item() == "too little material"
    assert model.predict(count_cohort[0], "table")["class"].isna().all()
    assert "Ct(" in model.formula()


def test_transferred_model_describes_the_new_platform(ct_transfer, count_discoveries):
    original_spec = count_discoveries["references"].final_model.data_spec
    assert original_spec.assay.scale == "counts"
    assert ct_transfer.model.data_spec.assay.scale == "raw_ct"
    assert ct_transfer.model.data_spec.outcome == original_spec.outcome


def test_transfer_model_cross_validates_the_agreement(log_discovery, log_cohort):
    values = log_cohort[0].iloc[:, :10]
    new_values = values + np.random.default_rng(0).normal(0, 0.3, values.shape)
    change = dp.transfer_model(log_discovery, new_values, paired_with=values).history[0]
    scores = change.pairs[change.pairs["marker"] == "(score)"]
    model_without_first = dp.transfer_model(log_discovery, new_values.iloc[:, 1:], paired_with=values)
    assert scores["after"].iloc[0] == pytest.approx(
        model_without_first.predict(new_values.iloc[:, 0], "link").item()
    )
    differences = scores["after"] - scores["before"]
    expected_limit = differences.mean() + 1.96 * differences.std()
    assert change.agreement["limit_high"].item() == pytest.approx(expected_limit, rel=1e-3)


def test_transfer_model_reports_the_agreement_before_and_after(log_discovery, log_cohort):
    values = log_cohort[0].iloc[:, :30]
    agreement = (
        dp.transfer_model(log_discovery, values + 3, paired_with=values, preset="log").history[0].agreement
    )
    uncorrected_calls = log_discovery.predict(values + 3, "class", check_scale=False)
    expected_before = (uncorrected_calls == log_discovery.predict(values, "class")).mean()
    assert agreement["same_call_before"].item() == pytest.approx(expected_before)
    assert agreement["same_call_before"].item() < 1
    assert agreement["same_call"].item() == 1


@for_each_change
def test_change_reports_the_performance_before_and_after(log_discovery, change_model, tmp_path, no_figures):
    values, metadata = simulate_log_values(4, n=60)
    values.loc["G1"] -= 2
    is_called_case = log_discovery.predict(values, "class", check_scale=False) == "case"
    sensitivity_before = is_called_case[metadata["group"] == "case"].mean()
    model = change_model(log_discovery, values, metadata)
    change = reload_model(model).history[0]
    assert change.performance_before["sensitivity"].item() == pytest.approx(sensitivity_before)
    assert change.performance["sensitivity"].item() > sensitivity_before + 0.1
    report = dp.write_report(model, tmp_path / "report.html").read_text("utf-8")
    for text in (repr(model), report):
        assert "Before, on the same samples" in text
        assert f"sensitivity {sensitivity_before:.3f}" in text


def test_transfer_model_corrects_a_shift_at_any_case_mix():
    offsets = np.random.default_rng(0).normal(-2, 1, (len(FEATURES), 1))
    new_values, new_metadata = simulate_log_values(100, n=600)
    case_fractions = (0, 0.2, 0.9)
    errors = []
    for seed in range(1, 7):
        fit = run_quick_discovery(*simulate_log_values(seed), preset="log")
        expected_rates = compute_sensitivity_specificity(fit, new_values, new_metadata)
        for case_fraction in case_fractions:
            values, metadata = simulate_log_values(50 + seed, n=60, case_fraction=case_fraction)
            model = dp.transfer_model(fit, 0.6 * values + offsets, metadata)
            errors.append(
                compute_sensitivity_specificity(model, 0.6 * new_values + offsets, new_metadata)
                - expected_rates
            )
    mean_errors = np.reshape(errors, (-1, len(case_fractions), 2)).mean(axis=0)  # over the seeds
    assert np.abs(errors).max() <= 0.1
    assert np.abs(mean_errors).max() < 0.04


def test_transfer_model_by_controls_accepts_a_batch_of_cases(log_discovery):
    controls, metadata = simulate_log_values(4, n=30, case_fraction=0)
    cases, _ = simulate_log_values(5, case_fraction=1)
    model = dp.transfer_model(log_discovery, 2 * controls - 5, metadata)
    assert set(model.predict(2 * cases - 5, "table")["status"]) == {"ok"}
    performance = model.history[0].performance.iloc[0]
    assert performance["n"] == 30
    assert performance["specificity"] > 0.7
    assert np.isnan(performance["AUC"])


def test_transfer_model_moves_a_count_model_to_ct_by_controls_alone(count_discoveries):
    fit = count_discoveries["references"]
    control_counts, metadata = simulate_counts(4, n=30, case_fraction=0)
    control_ct_values = simulate_ct_values(control_counts, fit.final_model)
    with pytest.raises(dp.InputError, match="could be Ct"):
        dp.transfer_model(fit, control_ct_values, metadata)
    model = dp.transfer_model(fit, control_ct_values, metadata, preset="ct")

    new_counts, new_metadata = simulate_counts(5, n=400)
    new_ct_values = simulate_ct_values(new_counts, fit.final_model, seed=1)
    expected = compute_sensitivity_specificity(fit, new_counts, new_metadata)
    assert compute_sensitivity_specificity(model, new_ct_values, new_metadata) == pytest.approx(
        expected, abs=0.1
    )


def test_transfer_model_moves_a_library_size_model_only_to_whole_libraries(count_cohort, count_discoveries):
    fit = count_discoveries["library"]
    counts, _ = count_cohort
    for targeted_values in (simulate_ct_values(counts, fit.final_model), counts.loc[fit.final_panel]):
        with pytest.raises(dp.InputError, match=r"library size.*cannot be transferred.*reference_features"):
            dp.transfer_model(fit, targeted_values, paired_with=counts)
    biased_counts = counts.mul(np.arange(len(counts)) % 4 + 1, axis=0)
    model = dp.transfer_model(fit, biased_counts.iloc[:, :20], paired_with=counts)
    assert (model.predict(biased_counts, "class") == fit.predict(counts, "class")).mean() > 0.95


def test_transfer_model_scores_a_zero_as_in_training():
    counts, metadata = simulate_counts(1)
    counts.loc["G0"] *= counts.loc["G0"] > counts.loc["G0"].median()
    original = dp.fit_panel(counts, metadata["group"], ["G0"], transform_method="log2")
    model = dp.transfer_model(original, 8 * counts, paired_with=counts)
    is_zero = counts.loc["G0"] == 0
    assert np.allclose(model.predict(8 * counts)[is_zero], original.predict(counts)[is_zero])
    assert np.allclose(model.predict(8 * counts), original.predict(counts), atol=1e-4)


def test_transfer_model_moves_a_model_again_and_drops_a_blank_pair(ct_transfer):
    original, ct_values, _ = ct_transfer
    new_lot_values = (1.05 * ct_values - 2).round(2)
    new_lot_values.iloc[:, 0] = 40
    with pytest.warns(dp.PanelWarning, match="^1 of .* was left out"):
        model = dp.transfer_model(original, new_lot_values, paired_with=ct_values)
    assert [change.n_samples for change in model.history] == [20, 19]
    expected = original.predict(ct_values, "link").iloc[1:]
    assert np.allclose(model.predict(new_lot_values, "link").iloc[1:], expected, atol=0.1)


def test_transfer_model_accepts_maps_and_tables_in_either_direction(ct_transfer, count_discoveries):
    fit = count_discoveries["references"]
    counts, _ = simulate_counts(2, n=20)
    new_ids = {feature: f"Hs_{feature}_m1" for feature in ct_transfer.ct_values.index}
    model_ids = {new_id: feature for feature, new_id in new_ids.items()}
    ct_values = ct_transfer.ct_values.rename(index=new_ids)
    with pytest.raises(dp.InputError, match="feature_map"):
        dp.transfer_model(fit, ct_values, paired_with=counts)
    for matrix, feature_map in ((ct_values.T, new_ids), (AnnData(ct_values.T), model_ids)):
        model = dp.transfer_model(fit, matrix, paired_with=counts.iloc[:, ::-1].T, feature_map=feature_map)
        assert model.features == [new_ids[feature] for feature in ct_transfer.model.features]
        assert np.allclose(model.predict(ct_values), ct_transfer.model.predict(ct_transfer.ct_values))


def test_transfer_model_accepts_display_names_and_records_the_outcome_column(count_cohort, tmp_path):
    counts, metadata = count_cohort
    names = {feature: f"sym{index}" for index, feature in enumerate(FEATURES)}
    fit = run_quick_discovery(counts, metadata, reference_features="panel", marker_names=names)
    ct_values = simulate_ct_values(counts, fit.final_model).iloc[:, :20]
    model_by_id = dp.transfer_model(fit, ct_values, paired_with=counts)
    model_by_name = dp.transfer_model(fit, ct_values.rename(index=names).T, paired_with=counts)
    assert model_by_name.features == [names[marker] for marker in model_by_id.features]

    model_path = tmp_path / "transferred.json"
    model_by_name.save(model_path)
    new_counts, new_metadata = simulate_counts(3, n=60)
    new_ct_values = simulate_ct_values(new_counts, fit.final_model, seed=1)
    validation = dp.validate_external(model_path, new_ct_values.rename(index=names), new_metadata)
    assert np.allclose(validation.predictions["probability"], model_by_id.predict(new_ct_values))


def test_changes_read_the_layer_of_the_training_data():
    def simulate_anndata(seed, shift=0):
        values, metadata = simulate_log_values(seed)
        noise = np.random.default_rng(seed).normal(9, 1, values.T.shape)
        layers = {"old": values.T.to_numpy(), "new": values.T.to_numpy() + shift}
        return AnnData(noise, metadata, pd.DataFrame(index=values.index), layers=layers)

    training_data = simulate_anndata(1)
    new_data = simulate_anndata(2, shift=3)
    fit = run_quick_discovery(training_data, None, preset="log", layer="old")
    for change_model in (dp.recalibrate, dp.transfer_model):
        model = change_model(fit, new_data)
        assert model.history[0].performance["AUC"].item() > 0.85
        assert model.data_spec.assay.layer == "old"
    model = dp.transfer_model(fit, new_data, paired_with=new_data, layer="new")
    assert model.data_spec.assay.layer == "new"
    assert np.allclose(model.predict(new_data), fit.predict(new_data))
    assert (
        dp.swap_markers(fit, training_data, {fit.final_panel[0]: "G9"}).data_spec == fit.final_model.data_spec
    )


def test_transfer_history_is_saved_without_sample_ids_or_values(ct_transfer, count_discoveries):
    model, ct_values, _ = ct_transfer
    parent = count_discoveries["references"].final_model
    text = model.to_json()
    loaded_model = dp.PanelModel.from_json(text)
    assert loaded_model.to_json() == text
    assert repr(loaded_model) == repr(model)
    assert loaded_model.history[0].samples is None
    assert loaded_model.history[0].parent == parent.identity
    assert loaded_model.identity != parent.identity
    assert not parent.history
    assert not any(sample_id in text for sample_id in [*ct_values.columns, *parent.training_sample_names])
    # A mean may equal a value.
    assert sum(f" {value}," in text for value in ct_values.to_numpy().ravel()) < 5


@for_each_change
def test_change_saves_its_warnings_without_sample_ids(log_discovery, change_model):
    values, metadata = simulate_log_values(4, n=60, prefix="TOKEN")
    metadata.iloc[4, 0] = None
    with pytest.warns(dp.PanelWarning, match=metadata.index[4]):
        model = change_model(log_discovery, values, metadata)
    assert "samples_left_out" in get_warning_codes(model)
    assert "TOKEN" not in model.to_json()


def test_transfer_model_explains_unusable_samples(log_discovery, log_cohort):
    values, metadata = log_cohort
    mispaired_values = values.set_axis(values.columns[::-1], axis=1)
    arguments_by_message = {
        "paired samples or labelled": {"counts": values},
        "at least 5 paired": {"counts": values.iloc[:, :3], "paired_with": values},
        "No sample is in both": {"counts": values.add_prefix("new"), "paired_with": values},
        "No marker can be transferred.*Ct": {"counts": -values, "paired_with": values},
        "No marker can be transferred.*ids": {"counts": mispaired_values, "paired_with": values},
        "paired_with.*different scale": {"counts": values, "paired_with": 2**values},
        "in reverse": {"counts": -values, "metadata": metadata},
    }
    for message, arguments in arguments_by_message.items():
        with pytest.raises(dp.InputError, match=message):
            dp.transfer_model(log_discovery, **arguments)


def test_transfer_model_restores_the_threshold_in_a_real_cohort_by_30_controls(real_cohort):
    fit = dp.discover_panel(*real_cohort("breast_er_vdx"), "er", preset="log")
    values, metadata = real_cohort("breast_er_expo")
    is_positive = metadata["er"] == "positive"
    bridging_ids = metadata.index[~is_positive][:30]
    model = dp.transfer_model(fit, values[bridging_ids], metadata.loc[bridging_ids])
    is_positive = is_positive.drop(bridging_ids)

    def compute_rates(is_called_positive):
        calls = is_called_positive[is_positive.index]
        return np.array([calls[is_positive].mean(), 1 - calls[~is_positive].mean()])

    sensitivity_before, _ = compute_rates(fit.predict(values, "class", check_scale=False) == "positive")
    assert sensitivity_before < 0.1
    log_odds = fit.predict(values, "link", check_scale=False)
    best_rates = max((compute_rates(log_odds >= threshold) for threshold in log_odds), key=sum)
    assert compute_rates(model.predict(values, "class") == "positive") == pytest.approx(best_rates, abs=0.1)


def get_held_out_scores(model, new_values, original_values):
    """Return the cross-validated scores of a paired transfer between two log scales."""
    change = dp.transfer_model(model, new_values, paired_with=original_values, preset="log").history[0]
    return change.pairs.loc[change.pairs["marker"] == "(score)", "after"].to_numpy()


@pytest.mark.parametrize("references", [FEATURES[-3:], "panel"])
@pytest.mark.parametrize("offset", [0, 2])
def test_transfer_model_normalises_each_fold_without_its_held_out_samples(log_cohort, references, offset):
    values, metadata = log_cohort
    model = dp.fit_panel(values, metadata["group"], FEATURES[:3], preset="log", reference_features=references)
    original_values, _ = simulate_log_values(2, n=20)
    new_values = original_values + np.random.default_rng(0).normal(offset, 0.2, original_values.shape)
    normalising_features = list(model.references or model.features)
    new_values.loc[normalising_features[0], new_values.columns[[3, 10]]] = np.nan
    changed_values = new_values.copy()
    changed_values.loc[normalising_features[1], new_values.columns[0]] += 1.5

    # Samples 0 and 10 are held out together.
    scores = get_held_out_scores(model, new_values, original_values)
    assert get_held_out_scores(model, changed_values, original_values)[10] == scores[10]
    training_values = new_values.drop(columns=new_values.columns[[0, 10]])
    fold_model = dp.transfer_model(model, training_values, paired_with=original_values, preset="log")
    assert scores[10] == pytest.approx(fold_model.predict(new_values.iloc[:, 10], "link").item())


def test_transfer_model_cross_validates_a_reference_that_one_sample_detects(log_cohort):
    values, metadata = log_cohort
    references = FEATURES[-3:]
    model = dp.fit_panel(values, metadata["group"], FEATURES[:3], preset="log", reference_features=references)
    new_values = values.iloc[:, :20] + 2
    new_values.iloc[-1, 1:] = np.nan
    changed_values = new_values.copy()
    changed_values.iloc[-1, 0] += 1.5
    score = get_held_out_scores(model, new_values, values)[0]
    assert get_held_out_scores(model, changed_values, values)[0] == score
