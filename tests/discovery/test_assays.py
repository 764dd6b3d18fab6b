"""A discovery on several assays: each assay's own settings, the comparison, and absent assays."""

import anndata
import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp

from .simulated_studies import OUTCOME_ARGUMENTS, simulate_study

pytestmark = pytest.mark.filterwarnings("ignore::detectpanel_py.errors.PanelWarning")

PRESETS = {"rna": "counts", "proteins": "log"}


def simulate_assays(rna_effects, protein_effects, sample_count=100):
    """Return counts and log values of the same samples, by assay name, and the sample sheet."""
    feature_count = 60
    effects = np.zeros(feature_count)
    effects[: len(rna_effects)] = rna_effects
    effects[40 : 40 + len(protein_effects)] = protein_effects
    rng = np.random.default_rng(0)
    values, metadata = simulate_study(rng, "S", effects, sample_count, feature_count=feature_count)
    standardised = values.sub(values.mean(axis=1), axis=0) / values.std(axis=1).median()
    counts = np.round(2 ** (10 + standardised.iloc[:40] / 2))
    proteins = values.iloc[40:].set_axis([f"G{index}" for index in range(20)])
    return {"rna": counts, "proteins": proteins}, metadata.drop(columns="study")


def cross_validate(assays, metadata, outcome="binary", **settings):
    settings = {"preset": PRESETS, "outer_repeats": 1, "groups": False} | settings
    return dp.nested_validate_panels(assays, metadata, **OUTCOME_ARGUMENTS[outcome], **settings)


@pytest.fixture(scope="module")
def cohort():
    return simulate_assays([1.5], [1.5])


@pytest.fixture(scope="module")
def nested(cohort):
    return cross_validate(*cohort)


@pytest.mark.parametrize("outcome", OUTCOME_ARGUMENTS)
def test_each_assay_alone_equals_its_own_discovery(cohort, outcome):
    assays, metadata = cohort
    nested = cross_validate(assays, metadata, outcome)
    metric_name = nested.outcome.metric.name
    table = nested.per_assay.set_index("assay")
    for name, matrix in assays.items():
        alone = cross_validate(matrix, metadata, outcome, preset=PRESETS[name], strategy="accurate")
        assert table.loc[name, metric_name] == pytest.approx(alone.performance[metric_name].item())
    combined_value = nested.performance[metric_name].item()
    assert table.loc["all assays", metric_name] == combined_value
    gains = combined_value - table.loc[list(assays), metric_name]
    assert table.loc[list(assays), f"added_{metric_name}"].tolist() == pytest.approx(gains.tolist())


def test_panel_takes_a_marker_from_each_informative_assay(nested):
    assert set(nested.feature_frequency["feature"][:2]) == {"rna:G0", "proteins:G0"}
    assert nested.per_assay["features"].tolist() == [40, 20, 60]
    assert len(dp.plot(nested, "assays").get_yticks()) == 3


def test_comparison_shows_which_assay_adds_nothing():
    table = cross_validate(*simulate_assays([], [2, 2])).per_assay.set_index("assay")
    assert table.loc["rna", "added_low"] > 0
    assert table.loc["proteins", "added_low"] <= 0 <= table.loc["proteins", "added_high"]


def test_each_assay_has_its_own_filters_and_exclusions(cohort):
    nested = cross_validate(*cohort, min_mean={"rna": 1e9}, exclude_regex={"proteins": "^G1$"})
    assert nested.settings["min_mean"] == {"rna": 1e9, "proteins": -np.inf}
    assert nested.excluded["feature"].tolist() == ["proteins:G1"]
    assert nested.feature_frequency["feature"].str.startswith("proteins:").all()


def test_order_of_samples_and_orientation_do_not_matter(cohort, nested):
    assays, metadata = cohort
    actual = cross_validate(assays | {"proteins": assays["proteins"].T.iloc[::-1]}, metadata)
    pd.testing.assert_frame_equal(actual.predictions, nested.predictions)


def test_mudata_equals_a_dict(cohort, nested):
    mudata = pytest.importorskip("mudata")
    assays, metadata = cohort
    modalities = {name: anndata.AnnData(matrix.T, obs=metadata) for name, matrix in assays.items()}
    with pytest.warns((UserWarning, FutureWarning)):  # The assays share feature ids.
        container = mudata.MuData(modalities)
    pd.testing.assert_frame_equal(cross_validate(container, None).predictions, nested.predictions)


@pytest.mark.parametrize("preset", ["log", "intensity"])
@pytest.mark.parametrize("absence", ["no column", "missing values", "zeros"])
def test_absence_of_an_assay_is_no_marker(preset, absence):
    assays, metadata = simulate_assays([], [])
    proteins = 2 ** assays["proteins"] * 1e4 if preset == "intensity" else assays["proteins"]
    lacking = metadata.index[metadata["group"] == "case"][:35]
    proteins.loc[:, lacking] = 0 if absence == "zeros" else np.nan
    if absence == "no column":
        proteins = proteins.drop(columns=lacking)
    nested = cross_validate(assays | {"proteins": proteins}, metadata, preset=PRESETS | {"proteins": preset})
    assert nested.dropped_samples["sample"].tolist() == lacking.tolist()
    assert set(nested.dropped_samples["reason"]) == {"no values in assay 'proteins'"}
    assert nested.performance["AUC_low"].item() < 0.5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"preset": {"protein": "log"}}, "'protein', which is no assay"),
        ({"preset": {"rna": "counts"}}, "Assay 'proteins': The values do not look like counts"),
        ({"reference_features": "panel"}, "cannot normalise itself"),
        ({"force": "G0"}, "not in the data"),
    ],
)
def test_invalid_settings_are_refused(cohort, settings, message):
    with pytest.raises(dp.InputError, match=message):
        cross_validate(*cohort, **settings)


def test_assay_with_other_sample_ids_is_refused(cohort):
    assays, metadata = cohort
    with pytest.raises(dp.InputError, match="Too few samples have the assay 'proteins'"):
        cross_validate(assays | {"proteins": assays["proteins"].add_prefix("run_")}, metadata)


def test_repeated_samples_are_one_subject(cohort):
    assays, metadata = cohort
    repeated_ids = metadata.index[:20]
    assays = {name: matrix.join(matrix[repeated_ids].add_prefix("x")) for name, matrix in assays.items()}
    metadata = pd.concat([metadata, metadata.loc[repeated_ids].add_prefix("x", axis=0)])
    nested = cross_validate(assays, metadata[["group"]], groups=None)
    assert nested.subjects[100:].tolist() == nested.subjects[:20].tolist()
    assert nested.cohort["subjects"] == 100


def test_outcome_on_which_the_assays_disagree_must_be_named_by_assay(cohort):
    assays, metadata = cohort
    sheets = {"rna": metadata, "proteins": metadata.assign(group=metadata["group"].to_numpy()[::-1])}
    data = {name: anndata.AnnData(matrix.T, obs=sheets[name]) for name, matrix in assays.items()}
    with pytest.raises(dp.InputError, match="rna:group"):
        cross_validate(data, None)
    nested = dp.nested_validate_panels(data, None, "rna:group", preset=PRESETS, groups=False, outer_repeats=1)
    assert nested.metadata["rna:group"].tolist() == metadata["group"].tolist()
