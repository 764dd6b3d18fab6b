% Written by tools/generate.py from the Python source. Do not edit.
\name{plot_panel_heatmap}
\alias{plot_panel_heatmap}
\title{Draw a heatmap of features x samples, with a strip for each column in \samp{annotation_cols}}
\description{
Draw a heatmap of features x samples, with a strip for each column in \samp{annotation_cols}.

Rows and columns are ordered by complete-linkage clustering.
}
\usage{
plot_panel_heatmap(
  expression,
  features,
  metadata = NULL,
  annotation_cols = NULL,
  scale = "row",
  ...,
  cluster_rows = TRUE,
  cluster_cols = TRUE,
  layer = NULL
)
}
\arguments{
\item{expression}{Transformed values, features x samples, in any form that \samp{discover_panel} takes.}
\item{features}{The features to show.}
\item{metadata}{The sample sheet: a data frame with a row for each sample. A Bioconductor container brings its own.}
\item{annotation_cols}{The sample-sheet columns to show as strips.}
\item{scale}{Standardise each "row", each "column", or "none".}
\item{...}{Further named arguments.}
\item{cluster_rows}{Whether to cluster the features.}
\item{cluster_cols}{Whether to cluster the samples.}
\item{layer}{The assay to use from a Bioconductor container; the first if omitted. With several containers, it may be named by container.}
}
\value{
A ggplot that holds the picture as an image, invisibly. It is drawn at once.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
