import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from detectpanel_py.discovery.stages.deseq2 import run_deseq2
from detectpanel_py.errors import InputError, PanelWarning

pytest.importorskip("pydeseq2")

RECORDING_DIRECTORY = Path(__file__).parent / "deseq2"
COUNTS = pd.read_csv(RECORDING_DIRECTORY / "counts.csv", index_col=0)
METADATA = pd.read_csv(RECORDING_DIRECTORY / "metadata.csv", index_col=0)
SMALL_COUNTS = COUNTS.iloc[:60]
CONTRAST = ("group", "Case", "Control")
ANALYSES = {
    "plain": ("~ group", CONTRAST, {}),
    "adjusted": ("~ batch + age + group", CONTRAST, {}),
    "interaction": ("~ batch * group", CONTRAST, {}),
    "numeric": ("~ group + age", "age", {}),
    "threshold": ("~ group", CONTRAST, {"lfcThreshold": 0.5, "alpha": 0.05}),
    "less": ("~ group", CONTRAST, {"lfcThreshold": 0.5, "altHypothesis": "less"}),
    "lessAbs": ("~ group", ("group", "Other", "Control"), {"lfcThreshold": 1, "altHypothesis": "lessAbs"}),
}


@pytest.mark.parametrize("analysis", ANALYSES)
def test_run_deseq2_agrees_with_r(analysis):
    design, contrast, options = ANALYSES[analysis]
    results = run_deseq2(COUNTS, METADATA, design, contrast, **options)["results"]
    recorded = (
        pd.read_csv(RECORDING_DIRECTORY / "results.csv.gz", index_col="case")
        .loc[analysis]
        .reset_index(drop=True)
    )
    assert list(results.columns) == list(recorded.columns)
    assert list(results["feature"]) == list(recorded["feature"])
    np.testing.assert_allclose(results["baseMean"], recorded["baseMean"], rtol=1e-6)
    np.testing.assert_allclose(results["log2FoldChange"], recorded["log2FoldChange"], atol=0.07)
    # The two programs estimate dispersions with different optimisers.
    assert (results["lfcSE"] / recorded["lfcSE"] - 1).abs().quantile(0.95) < 0.05
    assert (results["stat"] - recorded["stat"]).abs().quantile(0.95) < 0.05
    assert (results["pvalue"] - recorded["pvalue"]).abs().quantile(0.95) < 0.02
    assert results["pvalue"].isna().equals(recorded["pvalue"].isna())
    assert ((results["padj"] < 0.1) != (recorded["padj"] < 0.1)).sum() <= 1


@pytest.fixture(scope="module")
def expected():
    return run_deseq2(SMALL_COUNTS, METADATA, "~ batch + group", CONTRAST).results


def test_run_deseq2_gives_no_change_for_a_feature_absent_from_both_groups(expected):
    assert expected.loc[0, ["feature", "log2FoldChange", "stat", "pvalue"]].tolist() == ["G001", 0, 0, 1]


def test_run_deseq2_reads_an_anndata_layer(expected):
    import anndata
    from scipy import sparse

    data = anndata.AnnData(
        np.log1p(SMALL_COUNTS.T), METADATA, layers={"counts": sparse.csr_matrix(SMALL_COUNTS.T)}
    )
    result = run_deseq2(data, design="~ batch + group", contrast=CONTRAST, layer="counts")
    assert_frame_equal(result.results, expected)
    assert list(data.obs.columns) == list(METADATA.columns)
    assert "24 samples" in repr(result)


def test_run_deseq2_accepts_irregular_names_and_labels(expected):
    metadata = pd.DataFrame({"disease state": METADATA["group"], "run (no.)": (METADATA["batch"] == "B") + 1})
    metadata.iloc[0, 0] = " case"
    metadata.loc["extra"] = ["Case", 1]
    with pytest.warns(PanelWarning, match="'extra'"):
        result = run_deseq2(
            SMALL_COUNTS.T,
            metadata[::-1],
            "factor(`run (no.)`) + disease state",
            ["disease state", "CASE", "control"],
        )
    assert_frame_equal(result.results, expected)


def test_run_deseq2_gives_nan_for_a_feature_without_reads():
    counts = SMALL_COUNTS.copy()
    counts.iloc[5] = 0
    results = run_deseq2(counts, METADATA, "~ group", CONTRAST, 0).results
    assert results.iloc[5, 2:].isna().all()
    assert results["pvalue"].notna().sum() > 50


@pytest.mark.parametrize("term", ["{%s}", "I(%s)", "%s", "`%s`", "C(%s)", "batch(%s)"])
def test_run_deseq2_never_evaluates_the_formula(tmp_path, term):
    code = f"open('{tmp_path / 'executed'}', 'w')"
    with pytest.raises(InputError):
        run_deseq2(SMALL_COUNTS, METADATA, "~ group + " + term % code, CONTRAST)
    assert not (tmp_path / "executed").exists()


def test_run_deseq2_never_evaluates_a_column_name(tmp_path, expected):
    code = f"open('{tmp_path / 'executed'}', 'w')"
    result = run_deseq2(SMALL_COUNTS, METADATA.rename(columns={"batch": code}), f"~ {code} + group", CONTRAST)
    assert_frame_equal(result.results, expected)
    assert not (tmp_path / "executed").exists()


@pytest.mark.parametrize(
    ("changed_arguments", "message"),
    [
        ({"design": "~ grup"}, "nearest: 'group'"),
        ({"design": "~ group +"}, "not a valid formula"),
        ({"design": "~ (group"}, "not a valid formula"),
        ({"design": "~ batch"}, "not in the design"),
        ({"design": "~ batch + group - group"}, "subtracts"),
        ({"design": "~ group + factor(age)"}, "no replicates"),
        ({"design": "~ group + site", "metadata": METADATA.assign(site=METADATA["group"])}, "confounded"),
        ({"metadata": METADATA.assign(group=[None, *METADATA["group"][1:]])}, "no value for 'S01'"),
        ({"contrast": ("group", "Case", "Healthy")}, "two of the levels 'Case', 'Control', 'Other'"),
        ({"contrast": "group"}, "numerator"),
        ({"contrast": None}, "numerator"),
        ({"counts": SMALL_COUNTS - 1}, "raw counts"),
        ({"counts": SMALL_COUNTS.where(SMALL_COUNTS > 0)}, "raw counts"),
        ({"counts": SMALL_COUNTS.assign(S01=0)}, "'S01' has no counts"),
        ({"counts": SMALL_COUNTS[(SMALL_COUNTS == 0).any(axis=1)]}, "poscounts"),
        ({"min_total_count": 1e9}, "min_total_count"),
        ({"alpah": 0.05}, "nearest: 'alpha'"),
        ({"alpha": 5}, "from 0 up to 1"),
        ({"cooksCutoff": 1}, "`cooksCutoff` is 1.*True or False"),
        ({"n_jobs": 0}, "`n_jobs` is 0"),
        ({"n_jobs": "all"}, "`n_jobs` is 'all'"),
    ],
)
def test_run_deseq2_rejects_invalid_input(changed_arguments, message):
    with pytest.raises(InputError, match=message):
        run_deseq2(
            **{"counts": SMALL_COUNTS, "metadata": METADATA, "design": "~ group", "contrast": CONTRAST}
            | changed_arguments
        )


def test_run_deseq2_names_the_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pydeseq2.dds", None)
    with pytest.raises(ImportError, match=r"detectpanel-py\[deseq2\]"):
        run_deseq2(SMALL_COUNTS, METADATA, "~ group", CONTRAST)
