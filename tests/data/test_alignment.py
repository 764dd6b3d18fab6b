"""Matching the samples of a matrix with those of its metadata."""

import unicodedata

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.data.alignment import align_samples

PANEL = ["G0", "G2"]


@pytest.fixture
def cohort(make_counts):
    return make_counts(2)


def test_discover_panel_matches_differently_written_ids(cohort, quick_discovery):
    counts, metadata = cohort
    expected = quick_discovery(counts, metadata).nested.predictions["probability"]
    bam_counts = counts.rename(columns="aligned/{}.bam".format).T
    zero_padded_counts = counts.set_axis([f"{number:04}" for number in range(1, 41)], axis=1)
    shuffled_metadata = metadata.assign(id=np.arange(1.0, 41)).sample(frac=1, random_state=0)
    metadata_with_empty_rows = shuffled_metadata.reset_index(drop=True).reindex(range(43))
    for fit in (
        quick_discovery(bam_counts, metadata.rename(" {} ".format)),
        quick_discovery(counts, metadata.rename(str.lower)),
        quick_discovery(zero_padded_counts, metadata_with_empty_rows, sample_id="id"),
    ):
        assert fit.nested.predictions["probability"].equals(expected)
        assert fit.nested.dropped_samples.empty


def test_align_samples_matches_decomposed_accents():
    counts = pd.DataFrame(1.0, index=["A"], columns=[unicodedata.normalize("NFD", "Müller"), "Meier"])
    metadata = pd.DataFrame({"age": [50, 60]}, index=["Meier", "Müller"])
    assert align_samples(counts, metadata).metadata["age"].tolist() == [60, 50]


def test_validate_assay_data_does_not_match_row_numbers_with_numeric_ids(cohort):
    counts, metadata = cohort
    counts = counts.set_axis([str(number) for number in range(1, 41)], axis=1)
    metadata = metadata.assign(sample=range(1, 41)).reset_index(drop=True)  # Its rows are numbered from 0.
    for table in (metadata, metadata[metadata["age"] > 55]):
        with pytest.raises(dp.InputError, match="sample_id='sample'"):
            dp.validate_assay_data(counts, table, "group")
    unlabelled = dp.validate_assay_data(counts.set_axis(range(40), axis=1), metadata, "group")
    assert unlabelled.outcome.tolist() == [0, 1] * 20


def test_discover_panel_does_not_match_row_numbers_with_r_column_names(cohort, quick_discovery):
    counts, metadata = cohort
    counts.columns = [f"X{number}" for number in range(1, 41)]
    with pytest.raises(dp.InputError, match="numbered from 0"):
        quick_discovery(counts, metadata.reset_index(drop=True))


def test_validate_assay_data_suggests_id_column(cohort):
    counts, metadata = cohort
    with pytest.raises(dp.InputError, match="sample_id='name'"):
        dp.validate_assay_data(counts, metadata.reset_index(names="name"), "group")


def test_discover_panel_reports_unmatched_samples(cohort, quick_discovery):
    counts, metadata = cohort
    with pytest.warns(dp.PanelWarning) as warnings:
        fit = quick_discovery(counts, metadata.rename({"S5": "S5b"}))
    assert fit.nested.dropped_samples.to_numpy().tolist() == [
        ["S5", "not in the metadata"],
        ["S5b", "not in the matrix"],
    ]
    assert sum("'S5'" in str(warning.message) for warning in warnings) == 1
    assert "'S5b'" in repr(fit)
    assert "39 of 39" in repr(fit)


@pytest.mark.parametrize("blank", ["", "  ", None, np.nan, pd.NA, "NA", "n/a"])
def test_public_functions_drop_samples_with_blank_outcome(cohort, quick_discovery, blank):
    counts, metadata = cohort
    metadata.loc[["S0", "S7"], "group"] = blank
    group = metadata["group"]
    labelled_counts = counts.drop(columns=["S0", "S7"])
    for compute_table in (
        lambda matrix: quick_discovery(matrix, metadata.loc[matrix.columns]).nested.predictions,
        lambda matrix: dp.fit_panel(matrix, group, PANEL).coefficient_table,
        lambda matrix: dp.evaluate_markers(matrix, group),
        lambda matrix: dp.score_detectability(matrix, group),
        lambda matrix: dp.search_panels(matrix, group, PANEL, 1, repeats=1).results,
    ):
        with pytest.warns(dp.PanelWarning, match="missing.*'S0', 'S7'"):
            table = compute_table(counts)
        assert table.equals(compute_table(labelled_counts))
    aligned = dp.validate_assay_data(counts, metadata, "group")
    assert aligned.dropped_samples["sample"].tolist() == ["S0", "S7"]
    with pytest.raises(dp.InputError, match="exactly two classes"):
        dp.validate_assay_data(counts, metadata.replace({"case": ""}), "group")
