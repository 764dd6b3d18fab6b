"""`PanelClassifier` with several assays or studies."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from sklearn.model_selection import cross_val_score

import detectpanel_py as dp

PRESETS = {"rna": "counts", "proteins": "log"}
SAMPLE_IDS = [f"s{index}" for index in range(60)]
IS_CASE = np.arange(60) % 2


def simulate_levels(seed):
    """Return log levels of samples x 8 features, of which the first is raised in cases."""
    levels = np.random.default_rng(seed).normal(9, 0.5, (60, 8))
    levels[:, 0] += IS_CASE
    return pd.DataFrame(levels, SAMPLE_IDS, [f"g{index}" for index in range(8)])


@pytest.fixture(scope="module")
def assays():
    return {"rna": (2 ** simulate_levels(0)).round(), "proteins": simulate_levels(1)}


@pytest.fixture(scope="module")
def joined_assays(assays):
    return assays["rna"].add_prefix("rna:").join(assays["proteins"].add_prefix("proteins:"))


@pytest.fixture(scope="module")
def studies():
    obs = pd.DataFrame({"site": np.repeat(["a", "b"], 30), "group": IS_CASE}, SAMPLE_IDS)
    return AnnData(simulate_levels(0).add(5 * (obs["site"] == "b"), axis=0), obs)


def test_fit_preprocesses_each_assay_as_discover_panel_does(assays, joined_assays):
    classifier = dp.PanelClassifier(panel_size=2, preset=PRESETS).fit(joined_assays, IS_CASE)
    metadata = pd.DataFrame({"group": IS_CASE}, SAMPLE_IDS)
    fit = dp.discover_panel(assays, metadata, "group", panel_size=2, preset=PRESETS, outer_repeats=1)
    assert list(classifier.transform(joined_assays)[0]) == list(
        joined_assays[["rna:g0", "proteins:g0"]].iloc[0]
    )
    np.testing.assert_allclose(classifier.predict_proba(joined_assays)[:, 1], fit.predict(assays))


def test_cross_val_score_takes_several_assays(joined_assays):
    classifier = dp.PanelClassifier(panel_size=2, preset=PRESETS)
    assert cross_val_score(classifier, joined_assays, IS_CASE, cv=2, scoring="roc_auc").min() > 0.9


def test_fit_rejects_assays_that_are_not_joined(assays):
    with pytest.raises(dp.InputError, match="add_prefix"):
        dp.PanelClassifier(preset=PRESETS).fit(assays, IS_CASE)
    with pytest.raises(dp.InputError, match="name no assay"):
        dp.PanelClassifier(preset=PRESETS).fit(assays["rna"], IS_CASE)


def test_fit_harmonises_studies_as_discover_panel_does(studies):
    classifier = dp.PanelClassifier(panel_size=1, study="site").fit(studies, IS_CASE)
    fit = dp.discover_panel(studies, outcome="group", panel_size=1, preset="log", study="site")
    np.testing.assert_allclose(classifier.predict_proba(studies)[:, 1], fit.predict(studies))


def test_fit_harmonises_combined_studies_by_default(studies):
    combined = dp.combine_studies(
        {site: studies[studies.obs["site"] == site] for site in "ab"}, presets="log"
    )
    classifier = dp.PanelClassifier(panel_size=1).fit(combined, combined.obs["group"])
    assert sorted(classifier.model_.studies) == ["a", "b"]


def test_fit_needs_anndata_for_study(studies):
    with pytest.raises(dp.InputError, match="AnnData"):
        dp.PanelClassifier(study="site").fit(studies.to_df(), IS_CASE)
