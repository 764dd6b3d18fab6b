"""The summaries of the markers and the samples that exports and reports derive from a discovery."""

import numpy as np
from matplotlib import pyplot

import detectpanel_py as dp
from detectpanel_py.export.tables import collect_tables

SAMPLE_COUNT = 80


def get_fold_changes(fit):
    return collect_tables(fit)["markers_by_class"].set_index("marker")["fold_change"]


def test_collect_tables_gives_fold_change_of_geometric_means(make_counts, quick_discovery):
    counts, metadata = make_counts(0, SAMPLE_COUNT)
    fit = quick_discovery(counts, metadata, strategy="accurate")
    log_cpm = np.log(counts / counts.sum() * 1e6 + 1)
    class_means = log_cpm.T.groupby(metadata["group"]).mean()[fit.final_panel]
    expected = np.exp(class_means.loc["case"] - class_means.loc["control"])
    np.testing.assert_allclose(get_fold_changes(fit), expected)


def test_collect_tables_gives_fold_change_above_one_for_lower_ct(make_counts, quick_discovery):
    counts, metadata = make_counts(0, SAMPLE_COUNT)
    fit = quick_discovery(35 - np.log2(counts), metadata, preset="ct", force="G0")
    assert get_fold_changes(fit)["G0"] > 1.5


def test_plot_pca_shows_batch_and_not_depth(make_counts, quick_discovery):
    counts, metadata = make_counts(0, SAMPLE_COUNT)
    is_second_batch = np.arange(SAMPLE_COUNT) >= 40
    is_deep = np.arange(SAMPLE_COUNT) % 4 < 2
    counts.iloc[10:20] *= np.where(is_second_batch, 8, 1)
    axes = dp.plot(quick_discovery(counts * np.where(is_deep, 20, 1), metadata), "pca")
    pyplot.close(axes.figure)
    control_scores = axes.lines[0].get_xdata()
    assert abs(np.corrcoef(control_scores, is_second_batch[::2])[0, 1]) > 0.95
    assert abs(np.corrcoef(control_scores, is_deep[::2])[0, 1]) < 0.1
