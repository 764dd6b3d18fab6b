% Written by tools/generate.py from the Python source. Do not edit.
\name{exclude_features}
\alias{exclude_features}
\title{Remove features by name or by regular expression, and list them with the reason}
\description{
Remove features by name or by regular expression, and list them with the reason.
}
\usage{
exclude_features(
  assay,
  features = character(),
  regex = NULL,
  ignore_case = TRUE,
  layer = NULL
)
}
\arguments{
\item{assay}{Features x samples: a matrix, data frame, tibble, dgCMatrix or Bioconductor container.}
\item{features}{The features to remove.}
\item{regex}{A regular expression. Features whose ids match it are removed too.}
\item{ignore_case}{Whether \samp{regex} ignores letter case.}
\item{layer}{The assay to use from a Bioconductor container; the first if omitted. With several containers, it may be named by container.}
}
\value{
The remaining matrix (\samp{assay}), and a table of the removed features (\samp{excluded}).
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
