"""A file format's preset applies until the values are transformed."""

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.data.provenance import get_source_preset
from tests.data.simulated import QUICK_SETTINGS, simulate_noise

SETTINGS_WITHOUT_PRESET = QUICK_SETTINGS | {"preset": None}


@pytest.fixture
def maxquant_cohort(tmp_path):
    values, metadata = simulate_noise()
    intensities = 2 ** (8 + values.iloc[:8])
    path = tmp_path / "proteinGroups.txt"
    intensities.rename_axis("Protein IDs").add_prefix("LFQ intensity ").to_csv(path, sep="\t")
    return dp.read_assay(path), metadata


def test_discover_panel_uses_source_preset_of_transposed_subset(maxquant_cohort):
    assay, metadata = maxquant_cohort
    fit = dp.discover_panel(assay.iloc[:6].T, metadata, "group", **SETTINGS_WITHOUT_PRESET)
    assert fit.nested.settings["preset"] == "intensity"


def test_discover_panel_ignores_source_preset_after_logarithm(maxquant_cohort):
    assay, metadata = maxquant_cohort
    with pytest.raises(dp.InputError, match='preset="log"'):
        dp.discover_panel(np.log2(assay), metadata, "group", **SETTINGS_WITHOUT_PRESET)


def test_fit_panel_uses_source_preset_unless_transform_is_given(maxquant_cohort):
    assay, metadata = maxquant_cohort
    assert dp.fit_panel(assay, metadata["group"], "G0").transform_method == "log2"
    assert dp.fit_panel(assay, metadata["group"], "G0", transform_method="none").transform_method == "none"


def test_get_source_preset_detects_logarithm_within_original_range(tmp_path):
    path = tmp_path / "olink.csv"
    path.write_text("SampleID,Assay,Quantified_value\nS1,A,0.2\nS1,B,900\nS2,A,0.5\nS2,B,3000\n")
    assay = dp.read_assay(path)
    assert get_source_preset(assay) == "concentration"
    assert get_source_preset(assay[["S1"]]) == "concentration"
    assert get_source_preset(np.log2(assay + 1)) is None
