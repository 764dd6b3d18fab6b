% Written by tools/generate.py from the Python source. Do not edit.
\name{make_repeated_stratified_splits}
\alias{make_repeated_stratified_splits}
\title{Make stratified cross-validation splits for a binary outcome, as R's detectPanel does}
\description{
Make stratified cross-validation splits for a binary outcome, as R's detectPanel does.
}
\usage{
make_repeated_stratified_splits(
  outcome,
  v = 5L,
  repeats = 10L,
  seed = 123L,
  groups = NULL
)
}
\arguments{
\item{outcome}{Each sample's class.}
\item{v}{The number of folds. It is capped at the size of the smaller class.}
\item{repeats}{The number of repeats.}
\item{seed}{The seed of the folds. R's detectPanel makes the same folds from the same seed.}
\item{groups}{Each sample's subject. The samples of one subject stay in the same fold.}
}
\value{
A list of splits, each with its training (\samp{analysis}) and held-out (\samp{assessment}) positions, counted from 1.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
