% Written by tools/generate.py from the Python source. Do not edit.
\name{load_model}
\alias{load_model}
\title{Read a model that \samp{save} wrote}
\description{
Read a model that \samp{save} wrote. Nothing in the file is executed.
}
\usage{
load_model(path)
}
\arguments{
\item{path}{The model's file.}
}
\value{
The model, ready to predict.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
