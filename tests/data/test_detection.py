"""Codes for "not detected" give the same results as missing values."""

import numpy as np
import pytest

import detectpanel_py as dp
from tests.data.simulated import NOISE_SAMPLE_COUNT, NOISE_Y, run_discovery, simulate_noise

INTENSITY_CONVERSIONS = {"intensity": np.abs, "log": np.log2, "ct": lambda values: 48 - np.log2(values)}


def simulate_ct():
    """Return Ct values with three markers and NaN above 34.5, and their metadata."""
    values, metadata = simulate_noise()
    values.iloc[:3] -= 1.5 * NOISE_Y
    cycles = (33 + 1.5 * values).round(2)
    return cycles.where(cycles < 34.5), metadata


def simulate_intensities():
    """Return intensities with 5% missing, in which G7 is undetected in nearly all controls, and metadata."""
    values, metadata = simulate_noise()
    intensities = (2 ** (20 + values)).mask(np.random.default_rng(1).random(values.shape) < 0.05)
    sample_numbers = np.arange(NOISE_SAMPLE_COUNT)
    intensities.loc["G7"] = 2**20 + 1000.0 * sample_numbers
    intensities.loc["G7", (NOISE_Y == 0) & (sample_numbers > 3)] = np.nan
    return intensities, metadata


@pytest.fixture(scope="module")
def ct_fit():
    return run_discovery(*simulate_ct(), preset="ct")


@pytest.fixture(scope="module")
def ct_validations(ct_fit):
    return {
        platform: dp.validate_external(ct_fit, *simulate_ct(), platform=platform)
        for platform in ("same", "different")
    }


@pytest.mark.parametrize("code", [999, -1, 0, 40, 45, 47.5, 99, -999])
def test_public_functions_read_ct_code_as_undetected(ct_fit, ct_validations, code):
    cycles, metadata = simulate_ct()
    coded_cycles = cycles.fillna(code)
    fit = run_discovery(coded_cycles, metadata, preset="ct")
    assert fit.nested.predictions.equals(ct_fit.nested.predictions)
    assert fit.final_model.to_json() == ct_fit.final_model.to_json()
    assert ct_fit.predict(coded_cycles, "table").equals(ct_fit.predict(cycles, "table"))
    assert dp.transform_assay(coded_cycles, "ct").equals(-cycles)
    for platform, expected in ct_validations.items():
        validation = dp.validate_external(ct_fit, coded_cycles, metadata, platform=platform)
        assert validation.predictions["probability"].equals(expected.predictions["probability"])


def test_transform_assay_keeps_zero_and_negative_delta_ct():
    cycles, _ = simulate_ct()
    delta_ct = (cycles - 33).round(0)
    assert delta_ct.isin([0, -1]).mean(axis=None) > 0.3
    assert dp.transform_assay(delta_ct.fillna(999), "ct").equals(-delta_ct)


def test_predict_accepts_single_sample_with_zero_delta_ct(make_counts):
    counts, metadata = make_counts(4, effect=2.2)
    delta_ct = 9.5 - np.log2(counts)
    delta_ct.loc["G0", "S0"] = 0
    model = dp.fit_panel(delta_ct, metadata["group"], ["G0"], preset="ct")
    assert model.predict(delta_ct[["S0"]]).iloc[0] == model.training_probability[0]


def test_discover_panel_reads_missing_ct_as_low_abundance(make_counts, quick_discovery):
    counts, metadata = make_counts(4, effect=2.2)
    cycles = 40 - np.log2(counts)
    marker = cycles.loc["G0"].mask(cycles.loc["G0"] > cycles.loc["G0"].quantile(0.9))
    cycles.loc["G0"] = marker
    fit = quick_discovery(cycles, metadata, preset="ct", panel_size=1, force="G0")
    probability = fit.predict(cycles)
    assert (probability[marker.isna()] == probability[marker.idxmax()]).all()
    assert probability.idxmax() == marker.idxmin()
    assert fit.nested.candidate_tables["R01F01"]["direction"][0] == "higher_in_positive"


def test_discover_panel_reads_zero_intensity_as_missing():
    intensities, metadata = simulate_intensities()
    expected = run_discovery(intensities, metadata, preset="intensity")
    fit = run_discovery(intensities.fillna(0), metadata, preset="intensity")
    assert fit.final_model.to_json() == expected.final_model.to_json()
    for table_name in ("predictions", "quality", "confounding"):
        assert fit.nested[table_name].equals(expected.nested[table_name])
    assert expected.predict(intensities.fillna(0), "table").equals(expected.predict(intensities, "table"))


@pytest.mark.parametrize("strategy", ["original", "accurate", "lasso"])
@pytest.mark.parametrize("preset", INTENSITY_CONVERSIONS)
def test_discover_panel_finds_marker_detected_in_one_class(preset, strategy):
    intensities, metadata = simulate_intensities()
    values = INTENSITY_CONVERSIONS[preset](intensities)
    values.loc["G7"] += np.random.default_rng(2).normal(0, values.loc["G0"].std() / 3, NOISE_SAMPLE_COUNT)
    fit = run_discovery(values, metadata, preset=preset, strategy=strategy, panel_size=1)
    assert fit.final_panel == ["G7"]
    assert fit.nested.performance["AUC"][0] > 0.9
    assert not fit.nested.confounded
    assert (fit.predict(values, "class") == metadata["group"]).mean() > 0.9
