% Written by tools/generate.py from the Python source. Do not edit.
\name{detectPanel}
\alias{detectPanel}
\title{Find a panel, estimate its performance by nested cross-validation, and fit the final model}
\description{
Find a panel, estimate its performance by nested cross-validation, and fit the final model.
}
\usage{
detectPanel(...)
}
\arguments{
\item{...}{The arguments of \samp{discover_panel}.}
}
\value{
A discovery, with the nested cross-validation (\samp{nested}), the markers (\samp{final_panel}) and the locked model (\samp{final_model}).
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
