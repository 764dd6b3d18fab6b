% Written by tools/generate.py from the Python source. Do not edit.
\name{odds_ratios}
\alias{odds_ratios}
\title{Return the odds ratios of the model's own coefficients, per training SD and per unit of each input}
\description{
Return the odds ratios of the model's own coefficients, per training SD and per unit of each input.

Only an unpenalised fit has 95\% CIs. They are too narrow, because they ignore that the markers were
selected on the same samples.
}
\usage{
odds_ratios(model)
}
\arguments{
\item{model}{A fitted panel, such as \samp{fit$final_model}.}
}
\value{
A data frame with each input's \samp{odds_ratio} per SD, its Wald 95\% CI (\samp{low}, \samp{high}), \samp{odds_ratio_per_unit} and a \samp{note}. A multiclass outcome has these for each \samp{class} against the first.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
