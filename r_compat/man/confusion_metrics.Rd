% Written by tools/generate.py from the Python source. Do not edit.
\name{confusion_metrics}
\alias{confusion_metrics}
\title{Compute the AUC, and the sensitivity, specificity and counts at a threshold}
\description{
Compute the AUC, and the sensitivity, specificity and counts at a threshold.

If both vectors have sample ids, they are aligned by id. Samples with a missing value are left out, with a
diagnostic.
}
\usage{
confusion_metrics(response, probability, threshold = 0.5, positive = NULL)
}
\arguments{
\item{response}{Each sample's true class.}
\item{probability}{Each sample's predicted probability of the positive class.}
\item{threshold}{A sample is classified as positive at or above this probability.}
\item{positive}{The label of the cases. It can be omitted where the labels make it evident, as 0 and 1 do.}
}
\value{
A data frame of one row: \samp{n}, \samp{AUC}, \samp{threshold}, \samp{sensitivity}, \samp{specificity}, \samp{accuracy}, \samp{balanced_accuracy}, \samp{TN}, \samp{FP}, \samp{FN} and \samp{TP}.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
