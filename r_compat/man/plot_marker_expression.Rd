% Written by tools/generate.py from the Python source. Do not edit.
\name{plot_marker_expression}
\alias{plot_marker_expression}
\title{Draw a box plot with every sample for each feature, grouped by the sample-sheet column \samp{outcome}}
\description{
Draw a box plot with every sample for each feature, grouped by the sample-sheet column \samp{outcome}.
}
\usage{
plot_marker_expression(
  expression,
  metadata,
  features,
  outcome,
  sample_id = NULL,
  layer = NULL
)
}
\arguments{
\item{expression}{Transformed values, features x samples, in any form that \samp{discover_panel} takes.}
\item{metadata}{The sample sheet: a data frame with a row for each sample. A Bioconductor container brings its own.}
\item{features}{The features to show.}
\item{outcome}{The sample-sheet column of the groups to compare.}
\item{sample_id}{The column of the sample sheet that holds the sample ids, if they are not its row names.}
\item{layer}{The assay to use from a Bioconductor container; the first if omitted. With several containers, it may be named by container.}
}
\value{
A ggplot.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
