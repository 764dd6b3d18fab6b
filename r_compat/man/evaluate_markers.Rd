% Written by tools/generate.py from the Python source. Do not edit.
\name{evaluate_markers}
\alias{evaluate_markers}
\title{Rank the features by their AUC, and give the direction in which each differs between the classes}
\description{
Rank the features by their AUC, and give the direction in which each differs between the classes.
}
\usage{
evaluate_markers(expression, outcome, positive = NULL, layer = NULL)
}
\arguments{
\item{expression}{Transformed values, features x samples, in any form that \samp{discover_panel} takes.}
\item{outcome}{Each sample's class. With a SummarizedExperiment, it may name a column of \samp{colData}.}
\item{positive}{The label of the cases. It can be omitted where the labels make it evident, as 0 and 1 do.}
\item{layer}{The assay to use from a Bioconductor container; the first if omitted. With several containers, it may be named by container.}
}
\value{
A data frame with a row for each feature. \samp{attr(x, "positive")} names the positive class.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
