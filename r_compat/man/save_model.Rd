% Written by tools/generate.py from the Python source. Do not edit.
\name{save_model}
\alias{save_model}
\title{Write the model as one JSON file, atomically}
\description{
Write the model as one JSON file, atomically. It holds no per-sample data.
}
\usage{
save_model(model, path)
}
\arguments{
\item{model}{A fitted panel, such as \samp{fit$final_model}.}
\item{path}{The file to write. An existing file is replaced only if it is a model.}
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
