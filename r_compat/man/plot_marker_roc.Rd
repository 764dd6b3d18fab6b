% Written by tools/generate.py from the Python source. Do not edit.
\name{plot_marker_roc}
\alias{plot_marker_roc}
\title{Plot each feature's ROC curve, from transformed values}
\description{
Plot each feature's ROC curve, from transformed values.

On validation data, pass \samp{direction}. A marker that has reversed then shows an AUC below 0.5. Without it,
each curve takes the direction of these samples, which only describes them, and the title says so.
}
\usage{
plot_marker_roc(
  expression,
  outcome,
  features,
  positive = NULL,
  direction = NULL,
  layer = NULL
)
}
\arguments{
\item{expression}{Transformed values, features x samples, in any form that \samp{discover_panel} takes.}
\item{outcome}{Each sample's class. With a SummarizedExperiment, it may name a column of \samp{colData}.}
\item{features}{The features to show.}
\item{positive}{The class to detect. It may be left out where it is evident, as with 0 and 1.}
\item{direction}{What training found: the discovery, its model, the table of \samp{evaluate_markers}, or a named list from feature to 1 or -1.}
\item{layer}{The assay to use from a Bioconductor container; the first if omitted. With several containers, it may be named by container.}
}
\value{
A ggplot.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
