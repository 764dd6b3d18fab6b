"""A model with reference markers needs no library, and the amount of sample cancels."""

import numpy as np
import pytest

import detectpanel_py as dp

REFERENCES = ["G10", "G11"]
CONVERTERS = {"counts": lambda counts: counts, "log": np.log2, "ct": lambda counts: 40 - np.log2(counts)}


@pytest.fixture(scope="module", params=CONVERTERS)
def preset(request):
    return request.param


@pytest.fixture(scope="module", params=[REFERENCES, "auto"], ids=["named", "auto"])
def model(request, preset, make_counts, quick_discovery):
    counts, metadata = make_counts(7, n=60, effect=1)
    values = CONVERTERS[preset](counts)
    return quick_discovery(values, metadata, preset=preset, reference_features=request.param).final_model


@pytest.fixture
def diluted(model, preset, make_counts):
    """The training samples at other amounts: the references' rows, then the markers'."""
    counts, _ = make_counts(7, n=60, effect=1)
    return CONVERTERS[preset](counts.loc[[*model.references, *model.features]] * np.linspace(0.5, 8, 60))


def test_predict_cancels_the_amount_of_sample(model, diluted):
    assert not set(model.features) & set(model.references)
    np.testing.assert_allclose(model.predict(diluted), model.training_probability, atol=1e-9)
    assert model.predict(diluted["S3"]).iloc[0] == model.predict(diluted)["S3"]


def test_predict_warns_of_one_missing_reference(model, diluted):
    diluted.iloc[0, 0] = np.nan
    with pytest.warns(dp.PanelWarning, match="reference feature is missing in 1 sample.*'S0'"):
        model.predict(diluted)


def test_predict_gives_no_call_without_any_reference(model, diluted):
    diluted.iloc[: len(model.references), 0] = np.nan
    table = model.predict(diluted, "table")
    assert table["status"].tolist() == ["no reference marker measured"] + ["ok"] * 59
    assert table["probability"].isna().tolist() == [True] + [False] * 59


def test_predict_accepts_the_small_fractional_values_of_training(make_counts):
    counts, metadata = make_counts(7, n=60, effect=1)
    tpm = counts / 111
    tpm.loc["G20"] *= 1000
    model = dp.fit_panel(tpm, metadata["group"], ["G0", "G1"], preset="counts", reference_features=REFERENCES)
    assert model.predict(tpm).tolist() == model.training_probability.tolist()


def test_discover_panel_never_selects_a_marker_as_its_own_reference(make_counts, quick_discovery):
    for seed in range(12):  # With few features and no signal, one fold's marker is another's reference.
        counts, metadata = make_counts(seed, n=16, features=6, effect=0)
        fit = quick_discovery(counts, metadata, reference_features=2, outer_v=2)
        assert not set(fit.final_panel) & set(fit.final_model.references)


def test_fit_panel_refuses_a_marker_as_a_reference(make_counts):
    counts, metadata = make_counts(11, n=16, features=6, effect=0)
    with pytest.raises(dp.InputError, match="reference"):
        dp.fit_panel(counts, metadata["group"], ["G0", "G1"], reference_features=["G0", "G2"])
