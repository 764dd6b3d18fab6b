"""The features and values of `combine_studies`, and its arguments."""

import anndata
import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.data.provenance import attach_preset, get_source_preset
from detectpanel_py.data.source import open_source
from detectpanel_py.errors import ScaleError
from detectpanel_py.preprocessing.study_source import read_study_sources
from tests.discovery.combination.simulated import GENES, simulate_study

pytestmark = pytest.mark.filterwarnings("error::detectpanel_py.errors.PanelWarning")
FIRST = simulate_study(1, "a")
SECOND = simulate_study(2, "b")
PROBES = pd.Series([*GENES, "Gene0"], [f"{index}_at" for index in range(61)])


def get_study_values(combined, study):
    return combined[combined.obs["study"] == study].to_df().T


@pytest.fixture(scope="module")
def studies():
    """Counts with ten further genes, an array with a second probe of Gene0, and Ct values."""
    counts = (2 ** pd.concat([FIRST[0], FIRST[0].iloc[-10:].add_prefix("other", axis=0)])).round()
    intensities = 2 ** pd.concat([SECOND[0] + 8, 3 * SECOND[0].iloc[:1] - 6]).set_axis(PROBES.index)
    intensities.iloc[1, 0] = 0
    values, sheet = simulate_study(3, "c")
    ct = 35 - values.rename(str.upper)
    ct.iloc[2, :2] = [40, np.nan]
    return {"rna": (counts, FIRST[1]), "array": [intensities.T, SECOND[1]], "qpcr": (ct, sheet)}


@pytest.fixture(scope="module")
def combined(studies):
    presets = {"array": "intensity", "qpcr": "ct"}
    return dp.combine_studies(studies, feature_maps={"array": PROBES}, presets=presets)


def test_combine_studies_sums_library_sizes_over_all_features(studies, combined):
    counts, _ = studies["rna"]
    expected = np.log2(1e6 * counts / counts.sum() + 1).loc[GENES]
    np.testing.assert_allclose(get_study_values(combined, "rna"), expected)


def test_combine_studies_negates_ct_and_gives_non_detects_the_lowest_value(studies, combined):
    expected = -studies["qpcr"][0]
    expected.iloc[2, :2] = expected.iloc[2, 2:].min()
    np.testing.assert_allclose(get_study_values(combined, "qpcr"), expected)
    array_values = get_study_values(combined, "array").loc["Gene1"]
    assert array_values.iloc[0] == array_values.iloc[1:].min()


def test_combine_studies_chooses_probe_by_log_scale_variance_and_keeps_spelling(combined):
    assert combined.var_names.tolist() == GENES
    assert combined.var.loc["Gene0", ["id_rna", "id_array", "id_qpcr"]].tolist() == [
        "Gene0",
        "60_at",
        "GENE0",
    ]


def test_combine_studies_records_presets_and_losses(combined):
    table = combined.uns["studies"]
    assert table["preset"].tolist() == ["counts", "intensity", "ct"]
    assert table["inferred"].tolist() == [True, False, False]
    assert table["n_features"].tolist() == [70, 61, 60]
    assert table["n_mapped"].tolist() == [70, 60, 60]
    assert set(table["n_shared"]) == {60}


def test_study_sources_reproduce_single_samples_after_h5ad_round_trip(studies, combined, tmp_path):
    combined.copy().write_h5ad(tmp_path / "combined.h5ad")
    restored = anndata.read_h5ad(tmp_path / "combined.h5ad")
    assert get_source_preset(restored) == "log"
    sources = read_study_sources(restored)
    for study, (matrix, sheet) in studies.items():
        sample = open_source(matrix, samples=sheet.index).load(samples=np.array([0]))
        transformed = sources[study].select_features(GENES[:3]).transform_assay(sample)
        np.testing.assert_array_equal(transformed, get_study_values(combined, study).iloc[:3, :1])
    with pytest.raises(ScaleError, match="summed over 70 features"):
        sources["rna"].transform_assay(open_source(studies["rna"][0].loc[GENES]).load())


@pytest.mark.filterwarnings("ignore::detectpanel_py.errors.PanelWarning")
def test_combined_studies_are_harmonised_by_default(combined):
    nested = dp.nested_validate_panels(combined, outcome="group")
    assert nested.settings["preset"] == "log"
    assert nested.per_study["study"].tolist() == ["array", "qpcr", "rna"]
    assert sorted(dp.fit_panel(combined, "group", GENES[:3]).studies) == ["array", "qpcr", "rna"]


def test_combine_studies_keeps_ids_that_every_study_spells_alike():
    ids = ["abc", "ABC", "A /// B", "NA", "ENSG1.1", "ENSG1.2", *GENES[6:]]
    combined = dp.combine_studies([(values.set_axis(ids), sheet) for values, sheet in (FIRST, SECOND)])
    assert combined.var_names.tolist() == ids
    assert combined.obs["study"].unique().tolist() == ["1", "2"]
    np.testing.assert_array_equal(combined.X, np.hstack([FIRST[0], SECOND[0]]).T)


def test_combine_studies_matches_ids_across_versions_and_r_spelling():
    first = FIRST[0].set_axis(["miR-21", "ENSG7.1", *GENES[2:]])
    second = SECOND[0].set_axis(["miR.21", "ENSG7.4", *GENES[2:]]).iloc[::-1]
    combined = dp.combine_studies([(first, FIRST[1]), anndata.AnnData(second.T, obs=SECOND[1])])
    assert combined.var_names.equals(first.index)
    np.testing.assert_array_equal(get_study_values(combined, "2"), SECOND[0])


def test_combine_studies_reports_dropped_samples_and_features_without_values():
    values = SECOND[0].copy()
    values.loc["Gene5"] = np.nan
    values["b2"] = np.nan
    values.loc["Gene6", "b3"] = np.nan
    with pytest.warns(dp.PanelWarning, match="Study 'b': 1 of"):
        combined = dp.combine_studies({"a": FIRST, "b": (values, SECOND[1].iloc[1:])})
    expected_rows = [["b", "b1", "not in the metadata"], ["b", "b2", "no values"]]
    assert combined.uns["dropped_samples"].to_numpy().tolist() == expected_rows
    assert "Gene5" not in combined.var_names
    assert np.isnan(combined.X).sum() == 1  # A discovery imputes it within each training split.


def test_combine_studies_names_the_study_that_costs_most():
    values, sheet = simulate_study(3, "c")
    with pytest.warns(dp.PanelWarning, match="share only 20 .* would share 60 without 'panel'"):
        combined = dp.combine_studies({"a": FIRST, "panel": (values.iloc[:20], sheet), "b": SECOND})
    assert combined.uns["studies"]["n_shared_without"].tolist() == [20, 60, 20]


def test_combine_studies_uses_preset_of_file_format():
    intensities = attach_preset((2 ** SECOND[0]).round(), "intensity")
    combined = dp.combine_studies([FIRST, (intensities, SECOND[1])])
    assert combined.uns["studies"]["preset"].tolist() == ["log", "intensity"]


@pytest.mark.parametrize(
    ("values", "preset"),
    [(35 - SECOND[0], "ct"), (9 - SECOND[0], "delta_ct"), (2 ** SECOND[0] / 200, "concentration")],
    ids=["raw Ct", "delta Ct", "small amounts"],
)
def test_combine_studies_asks_for_preset_of_ambiguous_values(values, preset):
    studies = {"a": FIRST, "b": (values, SECOND[1])}
    with pytest.raises(dp.InputError, match=f"presets={{'b': '{preset}'}}"):
        dp.combine_studies(studies)
    combined = dp.combine_studies(studies, presets={"b": preset})
    assert np.corrcoef(get_study_values(combined, "b").loc["Gene0"], SECOND[0].loc["Gene0"])[0, 1] > 0.9


@pytest.mark.parametrize(
    ("studies", "arguments", "message"),
    [
        ({"a": FIRST}, {}, "At least two studies"),
        (FIRST[0], {}, "of type DataFrame"),
        (FIRST, {}, "Study '1' is not a matrix with a sample sheet"),
        ([FIRST, (SECOND[0], None)], {}, "Study '2' has no sample sheet"),
        ({"a": FIRST, "A": SECOND}, {}, "would be read as one name"),
        ({"a": FIRST, "NA": SECOND}, {}, "would be read as a missing value"),
        ([FIRST, SECOND], {"presets": {"3": "log"}}, "not studies: '3'"),
        ([FIRST, SECOND], {"presets": "intensity"}, "Study '1': .*Use presets={'1': 'log'}"),
        ([FIRST, SECOND], {"presets": "logs"}, "Study '1': `presets`"),
        ([FIRST, SECOND], {"feature_maps": {2: PROBES}}, "Study '2': `feature_maps` has none of"),
        ([FIRST, (SECOND[0].add_prefix("p", axis=0), SECOND[1])], {}, "No feature is in every study"),
        ([FIRST, SECOND], {"feature_maps": {2: dict.fromkeys(GENES, "")}}, "no symbol for any feature"),
        ([FIRST, ({"rna": SECOND[0]}, SECOND[1])], {}, "takes one matrix"),
        ([FIRST, (SECOND[0], FIRST[1])], {}, "Study '2': No sample is in both tables"),
    ],
)
def test_combine_studies_rejects_unusable_arguments(studies, arguments, message):
    with pytest.raises(dp.InputError, match=message):
        dp.combine_studies(studies, **arguments)
