% Written by tools/generate.py from the Python source. Do not edit.
\name{write_report}
\alias{write_report}
\title{Write one self-contained HTML report}
\description{
Write one self-contained HTML report. It is shareable: it holds no ids or dates.
}
\usage{
write_report(result, path, validations = c(), figures = NULL, marker_names = NULL)
}
\arguments{
\item{result}{A discovery, a model or a validation; or the directory that it was exported to.}
\item{path}{The file. An earlier report there is replaced; any other file is not.}
\item{validations}{Further results on the same model or data: validations of any kind, permutation tests, design checks, comparisons, plans, learning curves, substitutes and changed models, or their directories; as a list or a named list by name.}
\item{figures}{Also save each figure in this vector format, and each table as CSV, in a directory beside the report: report_files for report.html.}
\item{marker_names}{The names to show beside the feature ids, such as gene symbols, as a vector named by feature. They replace any names that the results have. The results and the model do not change.}
}
\value{
The report's path.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
