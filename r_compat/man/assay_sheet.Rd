% Written by tools/generate.py from the Python source. Do not edit.
\name{assay_sheet}
\alias{assay_sheet}
\title{Write a model as laboratory instructions: the assays to order, the score, the threshold and an example}
\description{
Write a model as laboratory instructions: the assays to order, the score, the threshold and an example.
}
\usage{
assay_sheet(fit_or_model, study = NULL)
}
\arguments{
\item{fit_or_model}{A discovery, a model, or the path of an export directory or a model file.}
\item{study}{For a model of several studies, the training study whose scale the sheet reads. The default is the reference study.}
}
\value{
The \samp{assays}, the \samp{steps} and an \samp{example}. Print it to see them all.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
