% Written by tools/generate.py from the Python source. Do not edit.
\name{learning_curve}
\alias{learning_curve}
\title{Repeat the whole discovery on subsets of the training samples, to show whether more samples would help}
\description{
Repeat the whole discovery on subsets of the training samples, to show whether more samples would help.

Every size is scored on the same held-out samples. The largest is the discovery's own nested validation.
}
\usage{
learning_curve(
  counts,
  metadata = NULL,
  outcome = NULL,
  positive = NULL,
  fractions = c(0.25, 0.5, 0.75, 1.0),
  splits = NULL,
  sample_id = NULL,
  exclude = c(),
  exclude_regex = NULL,
  panel_size = 3,
  candidate_n = 10,
  transform_method = "log2_cpm",
  prior_count = 1,
  detection_threshold = 10,
  detectability_weights = c(0.5, 0.35, 0.15),
  preselection_weights = c(0.5, 0.5),
  min_mean = 100,
  min_median = 20,
  min_detection = 0.8,
  min_group_detection = 0.5,
  min_auc = 0.8,
  allow_fallback = FALSE,
  outer_v = 5,
  outer_repeats = 2,
  inner_v = 5,
  inner_repeats = 3,
  near_best_tolerance = 0.01,
  seed = 123,
  max_combinations = 50000,
  markers = NULL,
  clinical = NULL,
  marker_names = NULL,
  layer = NULL,
  preset = NULL,
  groups = NULL,
  strategy = "original",
  features = NULL,
  batch = NULL,
  force = c(),
  threshold_method = "youden",
  threshold_target = NULL,
  threshold_confidence = NULL,
  grey_zone = NULL,
  prevalence = NULL,
  n_jobs = NULL,
  progress = NULL,
  reference_features = c(),
  covariates = c(),
  missing_is_low = FALSE,
  clip = 0,
  negative = NULL,
  classes = NULL,
  time = NULL,
  time_unit = NULL,
  horizons = NULL,
  risk_groups = 2,
  aim = "auc",
  l1_ratio = 1.0,
  n_subsamples = 50,
  subsample_fraction = 0.7,
  selection_frequency = 0.8,
  class_weight = NULL
)
}
\arguments{
\item{counts}{Features x samples: a matrix, data frame, tibble, dgCMatrix or Bioconductor container.}
\item{metadata}{A data frame with a row for each sample. A Bioconductor container brings its own.}
\item{outcome}{The metadata column with the classes; or with \samp{time}, the events.}
\item{positive}{The class to detect. It may be left out where it is evident, as with 0 and 1.}
\item{fractions}{The proportions of each split's training subjects to use. 1 is always among them.}
\item{splits}{Folds from \samp{make_repeated_stratified_splits}, or a list of pairs of training and held-out positions, counted from 1.}
\item{sample_id}{The metadata column of sample ids, if they are not its row names.}
\item{exclude}{Features to remove before anything is computed.}
\item{exclude_regex}{Also remove features that match this, ignoring case.}
\item{panel_size}{Markers in a panel, or the sizes to choose among. For lasso, none by default.}
\item{candidate_n}{Maximum number of candidates that the screen passes to the strategy. For accurate, 2000 by default. For lasso, 5000 by default.}
\item{transform_method}{log2_cpm, log2, none or ct.}
\item{prior_count}{Added before a logarithm is taken.}
\item{detection_threshold}{A value at or above this counts as detected.}
\item{detectability_weights}{Weights of abundance, detection and stability. Only for original.}
\item{preselection_weights}{Weights of detectability and AUC in the candidate score. Only for original.}
\item{min_mean}{Minimum mean of a candidate's untransformed values.}
\item{min_median}{Minimum median of a candidate's untransformed values. For accurate, -inf by default. For lasso, -inf by default.}
\item{min_detection}{Minimum proportion of samples in which a candidate is detected. For accurate, 0.05 by default. For lasso, 0.05 by default.}
\item{min_group_detection}{Minimum proportion of each class in which a candidate is detected. For accurate, 0.0 by default. For lasso, 0.0 by default.}
\item{min_auc}{Minimum univariate AUC of a candidate. For accurate, 0.5 by default. For lasso, 0.5 by default.}
\item{allow_fallback}{If too few candidates pass, add features that failed the filters.}
\item{outer_v}{Folds of the outer cross-validation.}
\item{outer_repeats}{Repeats of the outer cross-validation.}
\item{inner_v}{Folds of the inner cross-validation.}
\item{inner_repeats}{Repeats of the inner cross-validation. For accurate, 1 by default. For lasso, 1 by default.}
\item{near_best_tolerance}{Panels this close to the best AUC count as tied. Only for original.}
\item{seed}{Seed of the folds. The same seed gives R's folds.}
\item{max_combinations}{Maximum number of panels in one search. Only for original.}
\item{markers}{The markers, if the data hold clinical variables too: names, a range first:last, or a pattern miR*.}
\item{clinical}{The clinical variables among the data. They join the metadata.}
\item{marker_names}{Names to show, such as gene symbols: a map from the ids, or a column of var. Ids stay the keys.}
\item{layer}{The assay to use from a Bioconductor container; the first if omitted.}
\item{preset}{Transform and filters for: counts, sparse_counts, proportion, log, intensity, concentration, ct, raw_ct, delta_ct.}
\item{groups}{Metadata column, such as the subject, that no split divides. FALSE: independent samples.}
\item{strategy}{How panels are chosen: original, accurate, lasso, or a strategy of your own.}
\item{features}{Only these may enter a panel, such as those that a target platform measures.}
\item{batch}{Metadata column within whose levels markers are chosen and weighted.}
\item{force}{Markers that are in every panel. They count towards its size.}
\item{threshold_method}{youden, midpoint, sensitivity, specificity or fixed. For accurate, midpoint by default. For lasso, midpoint by default.}
\item{threshold_target}{The sensitivity, specificity or fixed threshold.}
\item{threshold_confidence}{Probability with which a target is to hold. By default it holds on average.}
\item{grey_zone}{Sensitivity and specificity of two thresholds with a grey zone between them.}
\item{prevalence}{Proportion of positives among those who would be tested, for PPV, NPV and net benefit.}
\item{n_jobs}{Cores to use; all by default. The result does not depend on it.}
\item{progress}{Show a progress bar. By default, on long runs in a terminal.}
\item{reference_features}{Markers to normalise by; or how many stable ones to choose in training (auto is 3); or panel, for a panel that normalises itself.}
\item{covariates}{Metadata columns, such as age, that are in every model.}
\item{missing_is_low}{A missing value, or a zero before a logarithm, is below the detection limit. Always so for Ct.}
\item{clip}{Proportion of a marker's training values that is clipped at each end. For accurate, 0.05 by default.}
\item{negative}{With more than two labels: the label or labels to compare positive with, or rest.}
\item{classes}{The labels to distinguish, or all.}
\item{time}{Metadata column of follow-up times. outcome is then the event.}
\item{time_unit}{With time: its unit. By default, any in the column's name.}
\item{horizons}{With time: when to evaluate survival. By default, event quartiles.}
\item{risk_groups}{With time: number of risk groups, of equal size in training.}
\item{aim}{auc, or specificity, which weighs the controls three times as much. Only for accurate.}
\item{l1_ratio}{1 is the lasso, less is the elastic net. Only for lasso.}
\item{n_subsamples}{Number of subsamples. Only for lasso.}
\item{subsample_fraction}{Fraction of each class in a subsample. Only for lasso.}
\item{selection_frequency}{Minimum fraction of subsamples that select a kept marker. Only for lasso.}
\item{class_weight}{balanced weighs the classes equally. Only for lasso.}
}
\value{
A \samp{table} of held-out performance by training size, and the \samp{finding}.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
