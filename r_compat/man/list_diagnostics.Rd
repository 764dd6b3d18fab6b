% Written by tools/generate.py from the Python source. Do not edit.
\name{list_diagnostics}
\alias{list_diagnostics}
\title{List a result's diagnostics, the most serious first}
\description{
List a result's diagnostics, the most serious first.

These are the items of its \samp{warnings}, and those that its printout and report derive from its estimates.
}
\usage{
list_diagnostics(result)
}
\arguments{
\item{result}{A discovery, a model, a validation, or any other result with \samp{warnings}.}
}
\value{
A row for each diagnostic: its \samp{code}, its \samp{severity} ("note", "warning" or "critical"), the \samp{finding}, the \samp{remedy}, and the \samp{sample_ids} that it concerns, joined by commas.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
