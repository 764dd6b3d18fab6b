# ggplots of the charts that Python computes: see detectpanel_py/plotting/charts.py and bridge/figures.py.
# Columns and aesthetics have the original's names, so that layers and scales written for its plots apply.

.data <- NULL # ggplot2 supplies this pronoun. The binding only silences R CMD check.

as_ggplot <- function(chart) {
  if (!requireNamespace("ggplot2", quietly = TRUE)) {
    stop_setup_error('Plots need ggplot2. Run install.packages("ggplot2").')
  }
  draw <- switch(chart$type,
    banded_roc = draw_banded_roc,
    roc_curves = draw_roc_curves,
    frequency = draw_frequency,
    boxes = draw_boxes,
    volcano = draw_volcano,
    image = draw_image
  )
  draw(chart)
}

null_if_empty <- function(text) if (nzchar(text)) text

# Return the diagonal, axes and theme of a ROC plot.
build_roc_axes <- function(chart) {
  list(
    ggplot2::geom_abline(linetype = "dashed", colour = chart$greys$medium),
    ggplot2::coord_equal(xlim = 0:1, ylim = 0:1),
    ggplot2::labs(x = "1 - specificity", y = "Sensitivity"),
    ggplot2::theme_bw()
  )
}

draw_banded_roc <- function(chart) {
  texts <- chart$texts
  ggplot2::ggplot(chart$data, ggplot2::aes(.data$fpr, .data$sensitivity)) +
    ggplot2::geom_path(colour = chart$colours[1L], linewidth = 0.8) +
    ggplot2::geom_ribbon(
      ggplot2::aes(.data$fpr, ymin = .data$low, ymax = .data$high), chart$band,
      inherit.aes = FALSE, fill = chart$colours[1L], alpha = 0.15
    ) +
    ggplot2::geom_point(data = chart$point, colour = chart$greys$dark, size = 2.5) +
    build_roc_axes(chart) +
    ggplot2::labs(
      title = texts$title, subtitle = gsub("\n", " ", texts$curve),
      caption = sprintf("Shade: %s\nPoint: %s", texts$band, texts$point)
    )
}

# Return the components that distinguish curves of the same colour by line type, or NULL if none share one.
build_linetype_scale <- function(chart, curve_count, legend_names) {
  if (curve_count <= length(chart$colours)) return(NULL)
  linetypes <- rep(c("solid", "dashed", "dotted", "dotdash"), each = length(chart$colours))
  list(
    ggplot2::aes(linetype = .data$feature),
    ggplot2::scale_linetype_manual(values = rep_len(linetypes, curve_count), breaks = legend_names),
    ggplot2::labs(linetype = null_if_empty(chart$texts$legend))
  )
}

draw_roc_curves <- function(chart) {
  data <- chart$data
  curve_names <- make.unique(data$label[!duplicated(data$curve)], " ") # Shortened names can coincide.
  data$feature <- factor(curve_names[data$curve], curve_names)
  legend_names <- curve_names[seq_len(chart$legend_entry_count)]
  title_lines <- strsplit(chart$texts$title, "\n")[[1L]]
  ggplot2::ggplot(data, ggplot2::aes(.data$fpr, .data$sensitivity, colour = .data$feature)) +
    ggplot2::geom_path(linewidth = 0.8) +
    ggplot2::scale_colour_manual(values = rep_len(chart$colours, length(curve_names)), breaks = legend_names) +
    ggplot2::labs(colour = null_if_empty(chart$texts$legend)) +
    build_linetype_scale(chart, length(curve_names), legend_names) +
    build_roc_axes(chart) +
    ggplot2::labs(title = title_lines[1L], subtitle = null_if_empty(paste(title_lines[-1L], collapse = "\n")))
}

draw_frequency <- function(chart) {
  data <- chart$data
  if (!nrow(data)) {
    return(ggplot2::ggplot(data) + ggplot2::labs(title = chart$texts$title, subtitle = chart$texts$empty))
  }
  item_column <- chart$item_column # "feature" or "panel"
  labels <- stats::setNames(data$label, data[[item_column]])
  data[[item_column]] <- factor(data[[item_column]], rev(data[[item_column]]))
  fills <- c("Final panel" = chart$colours[1L], Selected = chart$colours[1L], Other = chart$greys$light)
  needs_legend <- length(unique(data$status)) > 1L
  ggplot2::ggplot(data, ggplot2::aes(.data[[item_column]], .data$frequency)) +
    ggplot2::geom_col(ggplot2::aes(fill = .data$status), width = 0.7, show.legend = needs_legend) +
    ggplot2::scale_fill_manual(values = fills[names(fills) %in% data$status]) +
    ggplot2::scale_x_discrete(labels = labels) +
    ggplot2::expand_limits(y = 0:1) +
    ggplot2::coord_flip() +
    ggplot2::labs(title = chart$texts$title, x = NULL, y = chart$texts$frequency_label, fill = NULL) +
    ggplot2::theme_bw()
}

draw_boxes <- function(chart) {
  data <- chart$data
  facet_titles <- stats::setNames(chart$features$label, levels(data$feature))
  group_labels <- stats::setNames(chart$groups$label, levels(data$group))
  fills <- stats::setNames(rep_len(chart$colours, length(group_labels)), names(group_labels))
  ggplot2::ggplot(data, ggplot2::aes(.data$group, .data$expression, fill = .data$group)) +
    ggplot2::geom_boxplot(outlier.shape = NA, alpha = 0.45, width = 0.6) +
    ggplot2::geom_point(
      position = ggplot2::position_jitter(width = 0.17, height = 0, seed = 1L),
      size = 1.1, alpha = 0.6, show.legend = FALSE
    ) +
    ggplot2::geom_text(
      ggplot2::aes(.data$group, Inf, label = paste("n =", .data$n)), chart$sizes,
      inherit.aes = FALSE, vjust = 1.5, size = 2.8, colour = chart$greys$medium
    ) +
    ggplot2::facet_wrap("feature", scales = "free_y", labeller = ggplot2::as_labeller(facet_titles)) +
    ggplot2::scale_x_discrete(labels = group_labels) +
    ggplot2::scale_y_continuous(expand = ggplot2::expansion(c(0.05, 0.12))) +
    ggplot2::scale_fill_manual(values = fills, labels = group_labels) +
    ggplot2::labs(x = NULL, y = "Expression", fill = chart$texts$outcome) +
    ggplot2::theme_bw()
}

draw_volcano <- function(chart) {
  colours <- c(Down = chart$colours[1L], NS = chart$greys$light, Up = chart$colours[2L])
  label_layer <- if (nrow(chart$names)) {
    ggplot2::geom_text(
      ggplot2::aes(.data$x, .data$y, label = paste0("  ", .data$label, "  "), hjust = (1 - .data$side) / 2),
      chart$names, inherit.aes = FALSE, size = 2.8, colour = chart$greys$dark
    )
  }
  ggplot2::ggplot(chart$data, ggplot2::aes(.data$log2FoldChange, .data$neg_log10_padj, colour = .data$change)) +
    ggplot2::geom_point(size = 1.3, alpha = 0.8) +
    ggplot2::geom_hline(yintercept = chart$y_threshold, linetype = "dashed", colour = chart$greys$medium) +
    ggplot2::geom_vline(xintercept = c(-1, 1) * chart$x_threshold, linetype = "dashed", colour = chart$greys$medium) +
    label_layer +
    ggplot2::scale_colour_manual(values = colours, labels = unlist(chart$texts)) +
    ggplot2::labs(x = "log2 fold change", y = "-log10 adjusted p-value", colour = NULL) +
    ggplot2::theme_bw()
}

# Wrap matplotlib's image in a ggplot, so that ggsave() and `+` act on this plot and not on the previous one.
draw_image <- function(chart) {
  pixels <- chart$pixels
  raster <- structure(as.vector(pixels), dim = rev(dim(pixels)), class = "nativeRaster", channels = 4L)
  ggplot2::ggplot() +
    ggplot2::annotation_custom(grid::rasterGrob(raster, width = grid::unit(1, "npc"), height = grid::unit(1, "npc"))) +
    ggplot2::coord_fixed(nrow(raster) / ncol(raster)) +
    ggplot2::theme_void()
}

# Draw a plot immediately, as pheatmap does.
print_invisibly <- function(plot) invisible(print(plot))
