"""A model applies its stored scale and layer to new data."""

import anndata
import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from tests.data.scales import convert_to_ct, convert_to_tpm, fit_two_markers, replace_marker_value


@pytest.fixture
def cohort(make_counts):
    return make_counts(3, effect=2.2)


@pytest.fixture
def layered_data(cohort):
    counts, metadata = cohort
    values = np.log2(counts).T
    centred = values.sub(values.mean(axis=1), axis=0) + 9.5
    return anndata.AnnData(values, obs=metadata, layers={"centred": centred})


@pytest.mark.parametrize("median", [5, 9])
def test_input_values_of_delta_ct_are_continuous_through_zero(cohort, median):
    counts, metadata = cohort
    training = convert_to_ct(counts, median)
    assert training.min(axis=None) > 0
    model = fit_two_markers(training, metadata, "ct")
    new_values = pd.concat([training["S1"]] * 4, axis=1, keys=list("abcd"))
    new_values.loc["G0"] = [0.3, 0, -0.3, -1]
    assert model.input_values(new_values).loc["G0"].tolist() == [-0.3, 0, 0.3, 1]


def test_check_ct_codes_ambiguous_scale_accepts_negative_fractions_and_rejects_codes(cohort):
    counts, metadata = cohort
    training = convert_to_ct(counts, 14)
    model = fit_two_markers(training, metadata, "ct")
    assert model.input_values(replace_marker_value(training, -0.3)).loc["G0", "S1"] == 0.3
    with pytest.raises(dp.InputError, match='preset="delta_ct"'):
        model.predict(replace_marker_value(training, 0))


def test_check_ct_codes_raw_scale_accepts_codes_and_rejects_negative_fractions(cohort):
    counts, metadata = cohort
    training = convert_to_ct(counts, 27)
    model = fit_two_markers(training, metadata, "ct")
    assert np.isnan(model.input_values(replace_marker_value(training, -1)).loc["G0", "S1"])
    with pytest.raises(dp.InputError, match="negative fractions"):
        model.predict(replace_marker_value(training, -0.3))


def test_check_values_rejects_raw_counts_for_tpm_model(cohort):
    counts, metadata = cohort
    model = fit_two_markers(convert_to_tpm(counts), metadata)
    with pytest.raises(dp.InputError, match="raw counts"):
        model.predict(counts)


def test_summary_rows_show_data_spec_first(cohort, quick_discovery):
    counts, metadata = cohort
    fit = quick_discovery(convert_to_ct(counts, 27), metadata, preset="ct", covariates="age")
    for result in (fit, fit.nested, fit.final_model):
        assert result.get_summary_rows()[0][1].startswith("raw Ct")
    assert fit.final_model.data_spec.column_roles == {"age": "covariate"}


def test_select_layer_defaults_to_training_layer(layered_data, quick_discovery):
    fit = quick_discovery(layered_data, preset="log", layer="centred")
    model = dp.PanelModel.from_json(fit.final_model.to_json())
    expected = fit.final_model.training_probability
    np.testing.assert_allclose(model.predict(layered_data), expected)
    np.testing.assert_allclose(model.predict(layered_data.to_df("centred")), expected)
    np.testing.assert_allclose(dp.validate_external(model, layered_data).predictions["probability"], expected)


def test_select_layer_rejects_absent_layer_unless_another_is_named(layered_data):
    model = dp.fit_panel(layered_data, "group", ["G0", "G1"], preset="log", layer="centred")
    data_without_layers = anndata.AnnData(layered_data.to_df("centred"))
    with pytest.raises(dp.InputError, match="trained on layer 'centred'"):
        model.predict(data_without_layers)
    np.testing.assert_allclose(model.predict(data_without_layers, layer="X"), model.training_probability)
