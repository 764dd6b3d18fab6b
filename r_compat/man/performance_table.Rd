% Written by tools/generate.py from the Python source. Do not edit.
\name{performance_table}
\alias{performance_table}
\title{Return the held-out performance of a discovery or a validation, in the same columns for each}
\description{
Return the held-out performance of a discovery or a validation, in the same columns for each.
}
\usage{
performance_table(result, prevalence = NULL, subgroup = NULL, specificity = 0.9)
}
\arguments{
\item{result}{A discovery, or a nested, external, temporal or leave-one-study-out validation.}
\item{prevalence}{The proportion of cases in the population to be tested, for the positive and negative predictive values. By default, the one that the result was given.}
\item{subgroup}{A sample-sheet column, or a value for each sample. The performance is then also reported for each of its levels.}
\item{specificity}{The specificity at which \samp{sensitivity_at_specificity} is read, and above which \samp{partial_AUC} is computed.}
}
\value{
A data frame. Its first row covers all held-out predictions, and holds the result's own AUC and 95\% CI: the mean over the outer splits for nested cross-validation, and the pooled AUC for held-out studies. A row for each subgroup follows.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
