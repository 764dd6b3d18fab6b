"""With reference_features="panel", only the panel is measured, and the amount of sample cancels."""

import numpy as np
import pytest

import detectpanel_py as dp

CONVERTERS = {
    "counts": lambda counts: counts,
    "sparse_counts": lambda counts: counts,
    "intensity": lambda counts: counts * 12.3,
    "proportion": lambda counts: counts / counts.sum(),
    "log": np.log2,
    "ct": lambda counts: 38 - np.log2(counts),
}


def run_discovery(values, metadata, **settings):
    return dp.discover_panel(
        values, metadata, "group", reference_features="panel", outer_repeats=1, **settings
    )


@pytest.mark.parametrize("preset", CONVERTERS)
def test_predict_reads_only_the_panel_and_cancels_the_amount(make_counts, tmp_path, preset):
    counts, metadata = make_counts(n=80)
    values = CONVERTERS[preset](counts)
    fit = run_discovery(values, metadata, preset=preset, panel_size=4)
    assert {"G0", "G1", "G2"} <= set(fit.final_panel)
    fit.final_model.save(tmp_path / "panel.json")
    model = dp.load_model(tmp_path / "panel.json")
    amounts = np.linspace(0.5, 2, 80)
    panel = values.loc[fit.final_panel]
    diluted = panel + np.log2(amounts) if preset in ("log", "ct") else panel * amounts
    np.testing.assert_allclose(model.predict(diluted), fit.predict(values), rtol=1e-9)
    assert model.predict(panel.iloc[:, :1]).iloc[0] == model.predict(panel).iloc[0]


def test_predict_with_two_markers_follows_their_log_ratio(make_counts):
    counts, metadata = make_counts(n=80)
    fit = run_discovery(counts, metadata, panel_size=2)
    numerator, denominator = fit.final_panel
    log_ratio = np.log(counts.loc[numerator] / counts.loc[denominator])
    assert abs(fit.predict(counts, type="link").corr(log_ratio)) == pytest.approx(1)


def test_discover_panel_finds_no_signal_in_an_amount_that_follows_the_outcome(make_counts):
    counts, metadata = make_counts(n=200, effect=0)
    values = np.log2(counts) + 2 * (metadata["group"] == "case")
    nested = run_discovery(values, metadata, preset="log").nested
    assert nested.performance["AUC"][0] < 0.62
    assert not nested.confounded


def test_predict_imputes_a_zero_as_low_relative_to_the_other_markers(make_counts):
    counts, metadata = make_counts(n=80)
    is_zero = counts.loc["G0"] <= counts.loc["G0"].quantile(0.2)
    counts.loc["G0", is_zero] = 0
    fit = run_discovery(counts, metadata, preset="sparse_counts")
    panel = counts.loc[fit.final_panel]
    np.testing.assert_allclose(fit.predict(panel * 7), fit.predict(panel), rtol=1e-9)

    with_typical_count = panel.loc[:, is_zero].copy()
    with_typical_count.loc["G0"] = counts.loc["G0"].median()
    assert (fit.predict(panel.loc[:, is_zero]) < fit.predict(with_typical_count)).all()

    with pytest.warns(dp.PanelWarning):
        probabilities = fit.predict(panel.assign(blank=0.0))
    assert probabilities.isna().sum() == 1


@pytest.mark.parametrize("markers", [["G0", "G2"], ["G0", "G1", "G2", "G7", "G8"]])
def test_fit_panel_makes_a_known_panel_self_normalising(make_counts, markers):
    counts, metadata = make_counts(n=80)
    model = dp.fit_panel(counts, metadata["group"], markers, reference_features="panel")
    assert model.features == markers
    np.testing.assert_allclose(model.predict(counts.loc[markers] * 3), model.predict(counts), rtol=1e-9)


def test_discover_panel_keeps_the_zero_sum_with_forced_markers_and_covariates(make_counts):
    counts, metadata = make_counts(n=80)
    fit = run_discovery(counts, metadata, force=["G9"], covariates=["age", "site"], panel_size=range(2, 6))
    assert "G9" in fit.final_panel
    tenfold = fit.predict(counts.loc[fit.final_panel] * 10, metadata=metadata)
    np.testing.assert_allclose(tenfold, fit.predict(counts, metadata=metadata), rtol=1e-9)


def test_validate_external_needs_only_the_panel(make_counts):
    fit = run_discovery(*make_counts(n=80))
    counts, metadata = make_counts(n=160)
    validation = dp.validate_external(
        fit, counts.loc[fit.final_panel].iloc[:, 80:], metadata.iloc[80:], "group"
    )
    assert validation.performance["AUC"][0] > 0.9


@pytest.mark.parametrize(
    ("settings", "message"), [({"strategy": "original"}, "accurate"), ({"panel_size": 1}, "panel_size")]
)
def test_discover_panel_refuses_settings_that_cannot_self_normalise(make_counts, settings, message):
    with pytest.raises(dp.InputError, match=message):
        run_discovery(*make_counts(), **settings)
