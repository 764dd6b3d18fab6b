% Written by tools/generate.py from the Python source. Do not edit.
\name{transform_assay}
\alias{transform_assay}
\title{Transform an expression matrix to the scale on which models are fitted}
\description{
Transform an expression matrix to the scale on which models are fitted.
}
\usage{
transform_assay(
  assay,
  method = c("log2_cpm", "log2", "none"),
  prior_count = 1,
  layer = NULL,
  preset = NULL
)
}
\arguments{
\item{assay}{Features x samples: a matrix, data frame, tibble, dgCMatrix or Bioconductor container.}
\item{method}{The transform. "log2_cpm" is log2(count / (library size / 1e6) + prior_count), "log2" is log2(value + prior_count), "ct" is minus the value, and "none" leaves the values unchanged.}
\item{prior_count}{The pseudocount that is added before a logarithm is taken.}
\item{layer}{The assay to use from a Bioconductor container; the first if omitted. With several containers, it may be named by container.}
\item{preset}{The type of assay. "counts" overrides the check for log-scale input.}
}
\value{
A data frame of features x samples.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
