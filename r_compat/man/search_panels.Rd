% Written by tools/generate.py from the Python source. Do not edit.
\name{search_panels}
\alias{search_panels}
\title{Cross-validate every combination of the candidates in a transformed matrix, on shared splits}
\description{
Cross-validate every combination of the candidates in a transformed matrix, on shared splits.

The best panel's AUC is optimistic, because the same splits selected it. \samp{discover_panel} corrects for
that.
}
\usage{
search_panels(
  expression,
  outcome,
  candidates,
  panel_size = 3L,
  splits = NULL,
  candidate_table = NULL,
  v = 5L,
  repeats = 10L,
  seed = 123L,
  near_best_tolerance = 0.01,
  max_combinations = 50000L,
  positive = NULL,
  groups = NULL,
  layer = NULL,
  n_jobs = NULL,
  progress = NULL
)
}
\arguments{
\item{expression}{Transformed values, features x samples, in any form that \samp{discover_panel} takes.}
\item{outcome}{Each sample's class. With a SummarizedExperiment, it may name a column of \samp{colData}.}
\item{candidates}{The features to combine.}
\item{panel_size}{The number of markers in a panel.}
\item{splits}{Splits from \samp{make_repeated_stratified_splits}, or a list of pairs of training and held-out positions, counted from 1.}
\item{candidate_table}{The table from \samp{preselect_markers}. Its scores break ties between panels.}
\item{v}{The number of folds. It is capped at the size of the smaller class.}
\item{repeats}{The number of repeats.}
\item{seed}{The seed of the folds. R's detectPanel makes the same folds from the same seed.}
\item{near_best_tolerance}{Panels whose mean AUC is within this distance of the best count as tied.}
\item{max_combinations}{A search of more panels than this is refused.}
\item{positive}{The label of the cases. It can be omitted where the labels make it evident, as 0 and 1 do.}
\item{groups}{Each sample's subject. With a SummarizedExperiment, it may name a column of \samp{colData}.}
\item{layer}{The assay to use from a Bioconductor container; the first if omitted. With several containers, it may be named by container.}
\item{n_jobs}{The number of cores to use. The default is all of them.}
\item{progress}{Whether to show a progress bar. By default, long runs in a terminal show one.}
}
\value{
The \samp{results} of all panels, those that are \samp{near_best}, and the \samp{best_panel}.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
