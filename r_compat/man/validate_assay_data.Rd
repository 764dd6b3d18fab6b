% Written by tools/generate.py from the Python source. Do not edit.
\name{validate_assay_data}
\alias{validate_assay_data}
\title{Check an expression matrix and its sample sheet, and align them by sample id}
\description{
Check an expression matrix and its sample sheet, and align them by sample id.
}
\usage{
validate_assay_data(
  assay,
  metadata,
  outcome,
  positive = NULL,
  sample_id = NULL,
  layer = NULL
)
}
\arguments{
\item{assay}{Features x samples: a matrix, data frame, tibble, dgCMatrix or Bioconductor container.}
\item{metadata}{The sample sheet: a data frame with a row for each sample. A Bioconductor container brings its own.}
\item{outcome}{The sample-sheet column with the two classes.}
\item{positive}{The label of the cases. It can be omitted where the labels make it evident, as 0 and 1 do.}
\item{sample_id}{The column of the sample sheet that holds the sample ids, if they are not its row names.}
\item{layer}{The assay to use from a Bioconductor container; the first if omitted. With several containers, it may be named by container.}
}
\value{
The aligned \samp{assay} (features x samples) and \samp{metadata}, and an \samp{outcome} that is 1 for the positive class.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
