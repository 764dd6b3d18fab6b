import os
from pathlib import Path

import pandas as pd
import pytest

import detectpanel_py as dp

pytestmark = pytest.mark.skipif("DETECTPANEL_DATA" not in os.environ, reason="DETECTPANEL_DATA is not set")


def read_gene_symbols(cohort_name):
    """Return a cohort's map from probes to gene symbols, or None if its features are symbols."""
    path = Path(os.environ["DETECTPANEL_DATA"]) / cohort_name / "probes.csv"
    return pd.read_csv(path, index_col="probe")["symbol"] if path.exists() else None


@pytest.fixture(scope="module")
def breast_discovery(real_cohort):
    return dp.discover_panel(*real_cohort("breast_er_vdx"), "er", preset="log")


@pytest.mark.parametrize(
    ("cohort_name", "esr1_auc"), [("breast_er_expo", 0.89), ("breast_er_nki", 1.00), ("breast_er_tcga", 0.96)]
)
def test_validate_external_applies_an_er_panel_to_other_platforms(
    breast_discovery, real_cohort, cohort_name, esr1_auc
):
    result = dp.validate_external(
        breast_discovery,
        *real_cohort(cohort_name),
        platform="different",
        model_feature_map=read_gene_symbols("breast_er_vdx"),
        feature_map=read_gene_symbols(cohort_name),
    )
    assert result.markers.set_index("symbol").loc["ESR1", "AUC"] == pytest.approx(esr1_auc, abs=0.005)
    assert result.performance["AUC"][0] > esr1_auc - 0.03
    assert result.independent


def test_leave_one_study_out_scores_a_site_of_controls(real_cohort):
    result = dp.leave_one_study_out(
        *real_cohort("csf_proteomics_ad"), "group", study="study", preset="intensity"
    )
    kiel = result.per_study.set_index("study").loc["Kiel"]
    assert kiel[["AUC", "specificity", "brier"]].isna().tolist() == [True, False, False]
    assert result.pooled["n_studies"][0] == 3


def test_check_design_flags_the_tissue_of_origin(real_cohort):
    _, metadata = real_cohort("mirna_tcga_paad")
    table = dp.check_design(metadata, "group").table.set_index("check")
    assert table.loc[["confounding: project", "confounding: sex"], "status"].tolist() == ["serious", "ok"]
