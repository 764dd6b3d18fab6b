import anndata
import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from tests.validation.simulated import simulate_cohort


def simulate_dated_cohort():
    """Return 90 samples, with six on each day from 2020-01-01."""
    values, metadata = simulate_cohort(1, n=90)
    metadata["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(90) // 6, "D")
    return values, metadata


def validate_by_day(values, metadata, **kwargs):
    return dp.validate_temporal(values, metadata, "group", date="day", preset="log", **kwargs)


@pytest.fixture(scope="module")
def temporal_result():
    return validate_by_day(*simulate_dated_cohort(), cutoff="2020-01-08")


def test_validate_temporal_applies_a_discovery_on_the_earlier_samples_to_the_later(temporal_result):
    values, metadata = simulate_dated_cohort()
    expected = dp.discover_panel(values.iloc[:, :48], metadata[:48], "group", preset="log")
    assert temporal_result.fit.final_model.to_json() == expected.final_model.to_json()
    assert (
        temporal_result.predictions["probability"].tolist() == expected.predict(values.iloc[:, 48:]).tolist()
    )
    assert temporal_result.rung == "temporal split"
    assert "48 samples dated up to 2020-01-08" in repr(temporal_result)


def test_validate_temporal_accepts_anndata_and_a_timestamp(temporal_result):
    values, metadata = simulate_dated_cohort()
    result = validate_by_day(anndata.AnnData(values.T, obs=metadata), None, cutoff=metadata["day"].iloc[47])
    assert result.performance.equals(temporal_result.performance)


def test_validate_temporal_keeps_each_day_on_one_side():
    values, metadata = simulate_dated_cohort()
    metadata["day"] += pd.to_timedelta(np.arange(90) % 6, "h")
    samples = validate_by_day(values, metadata).samples
    assert samples.groupby("date")["side"].nunique().max() == 1
    assert (samples["side"] == "discovery").sum() == 60


def test_validate_temporal_keeps_each_subject_on_one_side():
    values, metadata = simulate_dated_cohort()
    metadata["patient"] = np.arange(90)
    metadata.loc[metadata.index[61], "patient"] = 58
    with pytest.warns(dp.PanelWarning, match="leaves out 1 later"):
        result = validate_by_day(values, metadata, cutoff="2020-01-10")
    assert result.samples["side"][[58, 61]].tolist() == ["discovery", "left out"]
    assert len(result.predictions) == 29
    assert validate_by_day(values, metadata).samples["side"][[58, 61]].nunique() == 1


def test_validate_temporal_accepts_years():
    values, metadata = simulate_dated_cohort()
    metadata["day"] = 2000 + np.arange(90) // 10
    assert len(validate_by_day(values, metadata, cutoff=2004).predictions) == 40


def test_validate_temporal_orders_numeric_months_by_date():
    values, metadata = simulate_cohort(1, n=78)
    months = pd.date_range("2018-11-01", periods=26, freq="MS")
    metadata["month"] = np.repeat(months.strftime("%m.%Y").astype(float).to_numpy(), 3)
    result = dp.validate_temporal(values, metadata, "group", date="month", cutoff=3.2020, preset="log")
    assert result.samples["side"].tolist() == ["discovery"] * 51 + ["validation"] * 27


@pytest.mark.parametrize("cutoff", ["2019-01-01", "2021-01-01", 2020, "01/02/2020"])
def test_validate_temporal_rejects_an_unusable_cutoff(cutoff):
    with pytest.raises(dp.InputError, match=r"cutoff|split date"):
        validate_by_day(*simulate_dated_cohort(), cutoff=cutoff)


def test_validate_temporal_sets_the_horizons_without_the_later_event_times():
    values, metadata = simulate_cohort(0, n=90, n_features=10)
    metadata["event"] = 1 * (metadata["group"] == "case")
    metadata["time"] = np.random.default_rng(0).exponential(10, 90) * np.repeat([1, 0.2], [60, 30])
    metadata["year"] = range(1900, 1990)
    settings = {"outcome": "event", "time": "time", "preset": "log", "outer_repeats": 1}
    expected = dp.discover_panel(values.iloc[:, :60], metadata[:60], **settings).final_model
    result = dp.validate_temporal(values, metadata, date="year", cutoff=1959, **settings)
    assert result.fit.final_model.to_json() == expected.to_json()
