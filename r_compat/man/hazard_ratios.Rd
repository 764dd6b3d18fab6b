% Written by tools/generate.py from the Python source. Do not edit.
\name{hazard_ratios}
\alias{hazard_ratios}
\title{Return the hazard ratios of a time-to-event model, per training SD and per unit of each input}
\description{
Return the hazard ratios of a time-to-event model, per training SD and per unit of each input.
}
\usage{
hazard_ratios(model)
}
\arguments{
\item{model}{A fitted panel, such as \samp{fit$final_model}.}
}
\value{
A data frame with each input's \samp{hazard_ratio} per SD, \samp{low}, \samp{high}, \samp{hazard_ratio_per_unit}, a \samp{note}, and \samp{proportional_p}, which is small if its effect changes with time.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
