% Written by tools/generate.py from the Python source. Do not edit.
\name{flag_pca_outliers}
\alias{flag_pca_outliers}
\title{Return each sample's robust distance in the leading principal components, farthest first}
\description{
Return each sample's robust distance in the leading principal components, farthest first.

No sample is removed. Features that are constant or have missing values are not used.
}
\usage{
flag_pca_outliers(
  expression,
  group = NULL,
  n_components = 5L,
  threshold = NULL,
  layer = NULL
)
}
\arguments{
\item{expression}{Transformed values, features x samples, in any form that \samp{discover_panel} takes.}
\item{group}{A label for each sample. With a SummarizedExperiment, it may name a column of \samp{colData}.}
\item{n_components}{The maximum number of components.}
\item{threshold}{Samples beyond this distance are flagged. By default no sample is flagged.}
\item{layer}{The assay to use from a Bioconductor container; the first if omitted. With several containers, it may be named by container.}
}
\value{
A data frame with \samp{sample}, \samp{robust_pca_distance}, \samp{flagged} and the components. \samp{attr(x, "percent_variance")} has each component's percentage of the variance.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
