% Written by tools/generate.py from the Python source. Do not edit.
\name{preselect_markers}
\alias{preselect_markers}
\title{Keep the features that pass every filter, with the best candidate first}
\description{
Keep the features that pass every filter, with the best candidate first.
}
\usage{
preselect_markers(
  detectability,
  marker_metrics,
  min_mean = 100,
  min_median = 20,
  min_detection = 0.8,
  min_group_detection = 0.5,
  min_auc = 0.8,
  weights = c(detectability = 0.5, auc = 0.5),
  fallback_n = 0L
)
}
\arguments{
\item{detectability}{The table from \samp{score_detectability}.}
\item{marker_metrics}{The table from \samp{evaluate_markers}.}
\item{min_mean}{The minimum mean of the untransformed values.}
\item{min_median}{The minimum median of the untransformed values.}
\item{min_detection}{The minimum proportion of samples in which a feature is detected.}
\item{min_group_detection}{The minimum detection rate within each group.}
\item{min_auc}{The minimum AUC of a feature alone.}
\item{weights}{The weights of detectability and AUC in the candidate score. They sum to 1.}
\item{fallback_n}{If fewer features than this pass, the best of those that fail are added and flagged.}
}
\value{
A data frame with a row for each candidate. \samp{attr(x, "audit")} holds a table that shows which filters each feature passed.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
