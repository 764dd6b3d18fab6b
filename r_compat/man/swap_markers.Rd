% Written by tools/generate.py from the Python source. Do not edit.
\name{swap_markers}
\alias{swap_markers}
\title{Replace or drop some markers of a discovery's panel, and lock the new model}
\description{
Replace or drop some markers of a discovery's panel, and lock the new model.

The weights and the threshold are refitted on the discovery's samples, with its settings and references.
}
\usage{
swap_markers(
  fit,
  counts,
  swaps,
  metadata = NULL,
  sample_id = NULL,
  layer = NULL,
  marker_names = NULL
)
}
\arguments{
\item{fit}{A discovery, or the path of its export directory.}
\item{counts}{Features x samples: a matrix, data frame, tibble, dgCMatrix or Bioconductor container. Several assays are a named list of those, or a MultiAssayExperiment; a setting such as \samp{preset} may then be a vector or list that is named by assay.}
\item{swaps}{A mapping from each marker to its replacement, or to NULL to drop the marker.}
\item{metadata}{The sample sheet: a data frame with a row for each sample. A Bioconductor container brings its own.}
\item{sample_id}{The column of the sample sheet that holds the sample ids, if they are not its row names.}
\item{layer}{The assay to use from a Bioconductor container; the first if omitted. With several containers, it may be named by container.}
\item{marker_names}{The names to show beside the feature ids, such as gene symbols: a vector named by feature, or a column of a container's rowData.}
}
\value{
A locked model, whose \samp{history} has the swap.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
