import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.data.identifiers import match_ids

PANEL = ["G0", "G2"]


@pytest.mark.parametrize(
    ("requested", "available", "expected"),
    [
        (["s1", " S 2", "S3\u00a0"], ["S3", "S2", "S1"], [2, 1, 0]),
        (["01005", "0", "S01"], ["S1", "1005", "000"], [1, 2, -1]),
        (["a", "A"], ["A", "a"], [1, 0]),
        (["ab", "AB"], ["Ab"], [-1, -1]),
        (["1"], ["01", "001"], [-1]),
        (["1", "01"], ["01"], [-1, 0]),
        (["TCGA.A1.01", "1.12"], ["11-2", "TCGA-A1-01"], [1, -1]),
        (["aligned/S1.bam", "C:\\runs\\S10.sorted.bam", "007.sam"], ["7", "S10", "S1"], [2, 1, 0]),
        (["star/S1_Aligned.sortedByCoord.out.bam", "S2Aligned.out.bam"], ["S2", "S1"], [1, 0]),
        (["run1/S1.bam", "run2/S1.bam"], ["S1"], [-1, -1]),
        (["CD11b/c", "S1_L001.bam"], ["c", "S1"], [-1, -1]),
        (
            ["X01005", "X12.A", r"D:\runs\S1.raw", "/runs/S2.d", "X7", "7"],
            ["S2", "S1", "12-A", "1005", "07"],
            [3, 2, 1, 0, -1, -1],
        ),
    ],
)
def test_match_ids_matches_only_unambiguous_variants(requested, available, expected):
    assert match_ids(pd.Index(requested), pd.Index(available)).tolist() == expected


def test_discover_panel_finds_column_in_other_letter_case(make_counts, quick_discovery):
    counts, metadata = make_counts()
    expected = quick_discovery(counts, metadata)
    fit = quick_discovery(counts, metadata.rename(columns=str.upper))
    assert fit.final_model.to_json() == expected.final_model.to_json()


def test_discover_panel_rejects_outcome_as_covariate_in_other_letter_case(make_counts, quick_discovery):
    with pytest.raises(dp.InputError, match="cannot be a covariate"):
        quick_discovery(*make_counts(), covariates="GROUP")


FUNCTIONS_OF_VECTOR = {
    "fit_panel": lambda counts, y: dp.fit_panel(counts, y, PANEL).coefficient_table,
    "evaluate_markers": dp.evaluate_markers,
    "score_detectability": dp.score_detectability,
    "search_panels": lambda counts, y: dp.search_panels(counts, y, PANEL, 1).results,
    "flag_pca_outliers": lambda counts, y: dp.flag_pca_outliers(counts, y).astype({"group": object}),
}


@pytest.mark.parametrize("function", FUNCTIONS_OF_VECTOR.values(), ids=FUNCTIONS_OF_VECTOR)
def test_align_vector_aligns_by_label_or_position(make_counts, function):
    counts, metadata = make_counts(2)
    group = metadata["group"]
    expected = function(counts, group.tolist())
    for vector in (group[::-1], group[::-1].to_dict(), group.reset_index(drop=True)):
        assert function(counts, vector).equals(expected)
    with pytest.raises(dp.InputError, match="no value labelled 'S0'"):
        function(counts, group.rename({"S0": "other"}))
    with pytest.raises(dp.InputError, match="39 values for 40"):
        function(counts, group.tolist()[1:])


def test_weights_are_aligned_by_label(make_counts, quick_discovery):
    counts, metadata = make_counts(2)
    detectability_weights = {"stability": 0.7, "abundance": 0.1, "detection": 0.2}
    preselection_weights = {"auc": 0.9, "detectability": 0.1}

    detectability = dp.score_detectability(counts, weights=pd.Series(detectability_weights))
    assert detectability.equals(dp.score_detectability(counts, weights=(0.1, 0.2, 0.7)))

    markers = dp.evaluate_markers(counts, metadata["group"])
    preselection = dp.preselect_markers(detectability, markers, weights=preselection_weights)
    assert preselection.equals(dp.preselect_markers(detectability, markers, weights=(0.1, 0.9)))

    fit = quick_discovery(
        counts,
        metadata,
        detectability_weights=detectability_weights,
        preselection_weights=preselection_weights,
    )
    assert fit.nested.settings["detectability_weights"] == [0.1, 0.2, 0.7]
    assert fit.nested.settings["preselection_weights"] == [0.1, 0.9]


@pytest.mark.parametrize("axis", ["index", "columns"])
def test_public_functions_reject_duplicate_ids(make_counts, quick_discovery, axis):
    counts, metadata = make_counts(2)
    y = metadata["group"].tolist()
    model = dp.fit_panel(counts, metadata["group"], PANEL)
    duplicated = counts.rename({"G7": "G0", "S7": "S0"}, axis=axis)
    for call in (
        lambda: quick_discovery(duplicated, metadata),
        lambda: quick_discovery(counts, metadata.rename({"S7": "S0"})),
        lambda: dp.fit_panel(duplicated, y, PANEL),
        lambda: model.predict(duplicated),
        lambda: dp.evaluate_markers(duplicated, y),
        lambda: dp.search_panels(duplicated, y, PANEL, 1),
        lambda: dp.score_detectability(duplicated),
        lambda: dp.transform_assay(duplicated),
        lambda: dp.exclude_features(duplicated),
        lambda: dp.flag_pca_outliers(duplicated),
    ):
        with pytest.raises(dp.InputError, match=r"duplicate .*'[GS]0'"):
            call()
