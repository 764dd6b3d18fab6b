% Written by tools/generate.py from the Python source. Do not edit.
\name{load_settings}
\alias{load_settings}
\title{Read the settings of an exported discovery, from any release, as arguments for the current functions}
\description{
Read the settings of an exported discovery, from any release, as arguments for the current functions.

With the same data, \samp{discover_panel} repeats the discovery from them. \samp{permutation_test},
\samp{leave_one_study_out}, \samp{validate_temporal} and \samp{learning_curve} take them too. An export cannot hold your
own \samp{splits} or strategy object, so pass those again. If the settings include \samp{study}, also give
\samp{leave_one_study_out} the argument \samp{platform = "different"}.
}
\usage{
load_settings(path)
}
\arguments{
\item{path}{The directory of an exported discovery, nested validation, temporal validation or leave-one-study-out validation; or its run.json.}
}
\value{
A named list of \samp{outcome}, \samp{positive} and each setting that had a value, except \samp{n_jobs} and \samp{progress}. With several assays, a setting such as \samp{preset} is itself a named list by assay name.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
