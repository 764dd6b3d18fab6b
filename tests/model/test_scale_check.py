"""New data on another scale than training's are refused or reported; data on the same scale pass."""

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.model import gate
from detectpanel_py.model.new_data import open_new_data
from tests.model.simulated import FEATURES, PANEL, simulate_counts, simulate_log_values

WRONG_SCALES = {
    "log10 for log2": ("log", lambda values: values * np.log10(2)),
    "ln for log2": ("log", lambda values: values * np.log(2)),
    "linear for logged": ("log", np.exp2),
    "another signal level": ("log", lambda values: values - 2),
    "percent for fractions": ("proportion", lambda values: 100 * values),
    "logged for linear": ("intensity", np.log2),
    "delta Ct for Ct": ("ct", lambda values: values - 20),
}


def normalise_per_million(counts, lengths):
    rates = counts.div(lengths, axis=0)
    return 1e6 * rates / rates.sum()


@pytest.mark.parametrize("panel_only", [False, True])
@pytest.mark.parametrize(("preset", "rescale"), WRONG_SCALES.values(), ids=WRONG_SCALES)
def test_predict_refuses_another_scale_with_a_remedy(load_scenario, preset, rescale, panel_only):
    model, values, _ = load_scenario(preset)
    rescaled = rescale(values.loc[PANEL] if panel_only else values)
    with pytest.raises(dp.InputError, match=r"different scale.*units of the training data"):
        model.predict(rescaled)
    assert model.predict(rescaled, check_scale=False).notna().all()


def test_predict_with_a_model_of_counts_accepts_proportions_and_refuses_logarithms(make_counts):
    counts, metadata = make_counts(7, n=60, effect=1)
    model = dp.fit_panel(counts, metadata["group"], PANEL)
    np.testing.assert_allclose(model.predict(counts / counts.sum()), model.predict(counts))
    with pytest.raises(dp.InputError, match="expects counts"):
        model.predict(np.log2(counts))
    with pytest.raises(dp.InputError, match="negative"):
        model.predict(counts - 300)


def test_predict_refuses_counts_for_logarithms_and_the_reverse(make_counts):
    counts, metadata = make_counts(7, n=60, effect=1)
    with pytest.raises(dp.InputError, match="different scale"):
        dp.fit_panel(np.log2(counts), metadata["group"], PANEL, preset="log").predict(counts)
    with pytest.raises(dp.InputError, match="different scale"):
        dp.fit_panel(counts, metadata["group"], PANEL, preset="intensity").predict(np.log2(counts))


def test_predict_refuses_counts_for_a_model_of_sparse_proportions(make_counts):
    counts, metadata = make_counts(7, n=60, effect=1)
    counts = counts.where(counts.gt(counts.median(axis=1), axis=0), 0) * 1e6
    model = dp.fit_panel(counts / counts.sum(), metadata["group"], ["G0", "G2"], preset="proportion")
    with pytest.raises(dp.InputError, match="different scale"):
        model.predict(counts.loc[:, counts.loc["G2"] == 0])


@pytest.mark.parametrize("trained_on_tpm", [True, False])
def test_predict_refuses_another_length_normalisation(trained_on_tpm):
    lengths = np.exp2(np.random.default_rng(5).normal(size=len(FEATURES)))
    training_lengths = lengths if trained_on_tpm else 1
    other_lengths = 1 if trained_on_tpm else lengths
    counts, labels = simulate_counts(1)
    new_counts, _ = simulate_counts(2)
    model = dp.fit_panel(normalise_per_million(counts, training_lengths), labels, PANEL, preset="counts")
    assert model.predict(normalise_per_million(new_counts, training_lengths)).notna().all()
    with pytest.raises(dp.InputError, match="each shifted by a different amount"):
        model.predict(normalise_per_million(new_counts, other_lengths))


def test_predict_gives_no_call_for_one_sample_on_another_scale(load_scenario):
    model, values, _ = load_scenario("log")
    values["new S0"] *= np.log10(2)
    assert model.predict(values, "table")["status"].tolist() == ["on another scale"] + ["ok"] * 59
    with pytest.raises(dp.InputError, match="different scale"):
        model.predict(values["new S0"])


def test_predict_accepts_one_class_or_one_sample_on_the_training_scale(load_scenario, each_preset):
    model, values, metadata = load_scenario(each_preset)
    expected = model.predict(values)
    assert expected.notna().all()
    classes = [rows.index for _, rows in metadata.groupby("group")]
    single_samples = [[sample_id] for sample_id in values]
    tables = [values] if each_preset == "counts" else [values, values.loc[PANEL]]
    for table in tables:
        for sample_ids in classes + single_samples:
            assert model.predict(table[sample_ids]).tolist() == expected[sample_ids].tolist()


def test_predict_scores_a_feature_specific_site_effect_with_a_warning(log_model):
    values, _ = simulate_log_values(2)
    site_effect = np.random.default_rng(5).normal(0, 0.5, len(FEATURES))
    with pytest.warns(dp.PanelWarning, match="distribution shift.*another site"):
        table = log_model.predict(values.add(site_effect, axis=0), "table")
    assert set(table["status"]) == {gate.OK}


def test_admit_samples_finds_no_shift_if_the_disease_moves_every_feature():
    effects = np.random.default_rng(5).normal(0, 2, len(FEATURES))
    values, labels = simulate_log_values(1)
    new_values, new_labels = simulate_log_values(2)
    model = dp.fit_panel(values + np.outer(effects, labels == "case"), labels, PANEL, preset="log")
    cases = new_values.loc[:, new_labels == "case"].add(effects, axis=0)
    source, _ = open_new_data(model, cases, None, None)
    assert gate.admit_samples(model, source, scale_policy="report").shift.finding == ""


@pytest.mark.parametrize("settings", [{}, {"reference_features": ["G8", "G9"]}])
@pytest.mark.parametrize("sample_count", [1, 20])
def test_predict_calls_extreme_patients_with_a_normal_library(settings, sample_count):
    model = dp.fit_panel(*simulate_counts(1), PANEL, **settings)
    counts, labels = simulate_counts(2, effect=7)
    cases = counts.loc[:, labels == "case"].iloc[:, :sample_count]
    assert model.predict(cases, "class").tolist() == ["case"] * sample_count


@pytest.mark.parametrize(
    ("offsets", "features", "expected"),
    [
        ([6, 6, 6], FEATURES, gate.OK),
        ([6, 6, 6], PANEL, gate.FAR_OUTSIDE),
        ([6, -6, 6], FEATURES, gate.FAR_OUTSIDE),
        ([200, 200, 200], FEATURES, gate.FAR_OUTSIDE),
    ],
    ids=["explained by disease", "no other features", "against the disease", "beyond any disease"],
)
def test_predict_status_when_all_markers_are_far_outside(log_model, offsets, features, expected):
    values, _ = simulate_log_values(2)
    values.iloc[:3, 0] += offsets
    assert log_model.predict(values.loc[features], "table")["status"].tolist() == [expected] + [gate.OK] * 79


def test_validate_external_reports_no_shift_on_the_training_scale(load_scenario):
    assert dp.validate_external(*load_scenario("log"), "group").shift == ""


@pytest.mark.parametrize("shifted_rows", [slice(None), "G0"], ids=["all features", "one marker"])
def test_validate_external_scores_a_shifted_site_and_reports_the_shift_first(load_scenario, shifted_rows):
    model, values, metadata = load_scenario("log")
    values.loc[shifted_rows] -= 2
    result = dp.validate_external(model, values, metadata, "group")
    assert result.performance["AUC"][0] > 0.95
    assert result.performance["sensitivity"][0] < 0.6
    assert "[distribution_shift]" in repr(result)
    assert result.warnings[0] == result.shift


def test_leave_one_study_out_scores_and_names_a_shifted_study(make_counts):
    counts, metadata = make_counts(n=150, features=60, effect=2)
    values = np.log2(counts) - 2.0 * (metadata["site"] == "west")
    result = dp.leave_one_study_out(values, metadata, "group", study="site", preset="log")
    assert result.per_study["AUC"].notna().all()
    assert result.per_study["shifted"].iloc[-1]
    assert "'west'" in result.shift
    assert "Study 'west': The samples show a distribution shift" in " ".join(repr(result).split())


def test_predict_refuses_another_arrays_signal_level_that_a_validation_reports(real_cohort):
    model = dp.discover_panel(*real_cohort("breast_er_vdx"), "er", preset="log").final_model
    values, metadata = real_cohort("breast_er_expo")
    for table in (values, values.loc[model.features]):
        with pytest.raises(dp.InputError, match="different scale"):
            model.predict(table)
    assert dp.validate_external(model, values, metadata, "er").shift
