"""R's plots match Python's, and accept the ggplot2 components that users of the original add."""

import numpy as np
import pytest
from matplotlib import pyplot

import detectpanel_py as dp


@pytest.fixture(autouse=True)
def plotting_setup(require_r_packages, tmp_path, monkeypatch):
    require_r_packages("ggplot2")
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


def test_ggplot_layers_hold_same_numbers_as_python_plots(run_in_r):
    variables = run_in_r(
        """
        counts[1:3, group == "Case"] <- counts[1:3, group == "Case"] - 52
        fit <- run_example(counts, meta)
        get_coordinates <- function(plot) ggplot2::layer_data(plot)[c("x", "y")]
        roc <- get_coordinates(plot(fit) + ggplot2::theme_bw())
        bars <- get_coordinates(plot(fit, "feature"))
        markers <- get_coordinates(plot_marker_roc(counts, group, c("m5", "m1"), "Case"))
        de_table <- data.frame(feature = 1:4, log2FoldChange = c(2, -2, 1, 3), padj = c(0, 1e-4, 0.01, NA))
        volcano <- plot_volcano(de_table)$data
        meta$group <- factor(group, c("Control", "unused", "Case"))
        boxes <- plot_marker_expression(counts, meta[36:1, , drop = FALSE], "m1", "group")
        medians <- ggplot2::layer_data(boxes)$middle
        """,
        *["fit", "counts", "group", "roc", "bars", "markers", "volcano", "medians"],
    )
    fit = variables["fit"]
    counts = variables["counts"]
    np.testing.assert_array_equal(variables["roc"], dp.plot(fit).lines[0].get_xydata())
    assert 0.5 < np.trapezoid(variables["roc"]["y"], variables["roc"]["x"]) < 1
    bar_lengths = variables["bars"].sort_values("x", ascending=False)["y"]
    assert bar_lengths.tolist() == fit.nested.feature_frequency["frequency"].tolist()
    lines = dp.plot_marker_roc(counts, variables["group"], ["m5", "m1"], "Case").lines[:2]
    np.testing.assert_array_equal(variables["markers"], np.vstack([line.get_xydata() for line in lines]))
    assert variables["volcano"]["change"].tolist() == ["Up", "Down", "NS"]
    assert variables["volcano"]["neg_log10_padj"].tolist() == pytest.approx([4, 4, 2])
    assert variables["medians"].tolist() == [counts.iloc[0, :18].median(), counts.iloc[0, 18:].median()]


def test_every_plot_accepts_components_and_is_saved_by_ggsave(run_in_r):
    run_in_r(
        """
        library(ggplot2)
        special_name <- "_a$b^$ `c`"
        rownames(counts)[1] <- special_name
        fit <- run_example(counts, meta)
        de_table <- data.frame(feature = c(special_name, "b"), log2FoldChange = 2:1, padj = 0.01)
        plots <- alist(
          plot(fit, "feature_frequency") + geom_text(aes(label = frequency)),
          plot(fit, "panel_frequency"),
          plot_marker_expression(counts, meta, c(special_name, "m2"), "group") + scale_fill_grey(),
          plot_marker_roc(counts, group, rownames(counts), "Case") + geom_point(aes(1 - specificity)),
          plot_volcano(de_table) + scale_colour_manual(values = c(Up = "red", NS = "grey")),
          plot(fit) + geom_point(aes(fpr, sensitivity)),
          plot(fit, "calibration")
        )
        state <- .Random.seed
        pages <- vapply(plots, function(code) {
          ggplot() + ggtitle("Earlier")
          suppressMessages(eval(code))
          withCallingHandlers(
            ggsave("plot.pdf", width = 7, height = 5, compress = FALSE, useKerning = FALSE), warning = stop
          )
          stopifnot(inherits(last_plot() + theme_bw(), "ggplot"))
          lines <- readLines("plot.pdf", warn = FALSE, skipNul = TRUE)
          paste(iconv(lines, "latin1", "ASCII", ""), collapse = "")
        }, "")
        stopifnot(
          !grepl("Earlier", pages),
          grepl(special_name, pages[1:5], fixed = TRUE),
          identical(state, .Random.seed),
          grepl("/Subtype /Image", pages) == (seq_along(pages) == 7)
        )
        """
    )


def test_plots_without_markers_or_hits_are_drawn(run_in_r):
    run_in_r(
        """
        fit <- run_example(counts, meta)
        fit$nested$feature_frequency <- fit$nested$feature_frequency[0, ]
        null_results <- data.frame(feature = "a", log2FoldChange = 0, padj = 1)
        pdf(NULL)
        stopifnot(print(plot(fit, "feature_frequency"))$labels$subtitle == "No marker was selected")
        stopifnot(print(plot_volcano(null_results))$data$change == "NS")
        invisible(dev.off())
        """
    )
