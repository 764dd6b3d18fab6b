% Written by tools/generate.py from the Python source. Do not edit.
\name{export_results}
\alias{export_results}
\title{Write a discovery's or a validation's tables into a directory}
\description{
Write a discovery's or a validation's tables into a directory.

\samp{README.txt} says which file to open first, what each holds, and which may be shared. \samp{run.json} holds the
settings and the versions. An earlier export of the same cohort and outcome is replaced, whole or not at
all. If it held another model, it is kept in \samp{earlier_exports}. Attachments, and files that no export
created, are never removed.
}
\usage{
export_results(
  x,
  path,
  save_model = TRUE,
  report = FALSE,
  validations = c(),
  attachments = c(),
  overwrite = FALSE
)
}
\arguments{
\item{x}{A discovery, a model, a validation of any kind, or the result of a comparison or of planning.}
\item{path}{The output directory.}
\item{save_model}{Whether to write the locked model, as \samp{panel.json} and within \samp{result.json}.}
\item{report}{Whether to write \samp{report.html} too.}
\item{validations}{Further results for the report; see \samp{write_report}.}
\item{attachments}{Files to copy into the export, such as the script that made it.}
\item{overwrite}{Whether to replace the export of another cohort or outcome.}
}
\value{
The directory's path.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
