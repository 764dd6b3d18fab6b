% Written by tools/generate.py from the Python source. Do not edit.
\name{score_detectability}
\alias{score_detectability}
\title{Rank the features by their abundance, detection rate and stability within groups}
\description{
Rank the features by their abundance, detection rate and stability within groups.

A missing value counts as not detected.
}
\usage{
score_detectability(
  counts,
  group = NULL,
  detection_threshold = 10,
  weights = c(abundance = 0.5, detection = 0.35, stability = 0.15),
  stability_transform = c("log2", "none"),
  layer = NULL
)
}
\arguments{
\item{counts}{Features x samples: a matrix, data frame, tibble, dgCMatrix or Bioconductor container. Several assays are a named list of those, or a MultiAssayExperiment; a setting such as \samp{preset} may then be a vector or list that is named by assay.}
\item{group}{A label for each sample. With a SummarizedExperiment, it may name a column of \samp{colData}.}
\item{detection_threshold}{A value at or above this counts as detected.}
\item{weights}{The weights of abundance, detection and stability, in that order or by name.}
\item{stability_transform}{The scale on which stability is measured: "log2" or "none".}
\item{layer}{The assay to use from a Bioconductor container; the first if omitted. With several containers, it may be named by container.}
}
\value{
A data frame with a row for each feature: its \samp{detectability_score}, and the statistics behind it.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
