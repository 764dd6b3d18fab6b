% Written by tools/generate.py from the Python source. Do not edit.
\name{format_conclusion}
\alias{format_conclusion}
\title{Return the conclusion with which a report on these results opens}
\description{
Return the conclusion with which a report on these results opens.
}
\usage{
format_conclusion(result, validations = c())
}
\arguments{
\item{result}{A discovery, a model or a validation; or the directory that it was exported to.}
\item{validations}{Further results on the same model or data, as for \samp{write_report}.}
}
\value{
A paragraph each on the finding, the expected performance, the evidence, the main limitation and the next step.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
