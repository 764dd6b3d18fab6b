import numpy as np
import pytest

import detectpanel_py as dp


def convert_counts(counts, preset):
    if preset == "log":
        return np.log2(counts)
    if preset == "ct":
        return 35 - np.log2(counts)
    return counts


@pytest.mark.parametrize(
    ("preset", "empty_value"),
    [("counts", 0), ("counts", np.nan), ("log", np.nan), ("ct", 999), ("intensity", 0)],
)
def test_flag_empty_samples_drops_and_reports_sample(make_counts, quick_discovery, preset, empty_value):
    counts, metadata = make_counts()
    values = convert_counts(counts, preset)
    with pytest.warns(dp.PanelWarning, match="no feature was detected. This concerns 'S3'"):
        fit = quick_discovery(values.assign(S3=empty_value), metadata, preset=preset)
    expected = quick_discovery(values.drop(columns="S3"), metadata.drop("S3"), preset=preset)
    assert fit.nested.predictions.equals(expected.nested.predictions)
    assert fit.nested.dropped_samples.to_numpy().tolist() == [["S3", "no values"]]
    assert fit.nested.quality.set_index("sample").loc["S3", "flag"] == "no values"

    new_counts, _ = make_counts(1)
    new_values = convert_counts(new_counts.assign(S3=np.nan), preset)
    assert "S3" not in set(dp.validate_external(fit, new_values, metadata).predictions["sample"])


def test_build_quality_table_reports_depth_detection_and_missingness(make_counts, quick_discovery):
    counts, metadata = make_counts()
    counts.iloc[10:13, 1] = np.nan
    counts.iloc[10:12, 2] = 0
    counts["S5"] = (counts["S5"] / 500).round()
    with pytest.warns(dp.PanelWarning, match="with very low depth. This concerns 'S5'"):
        quality = quick_discovery(counts, metadata).nested.quality.set_index("sample")
    assert quality["depth"].tolist() == counts.sum().tolist()
    assert quality["detected"].tolist() == (counts > 0).sum().tolist()
    assert quality["missing"].tolist() == counts.isna().mean().tolist()
    assert quality.index[quality["flag"] != ""].tolist() == ["S5"]
