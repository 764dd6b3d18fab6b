% Written by tools/generate.py from the Python source. Do not edit.
\name{combine_studies}
\alias{combine_studies}
\title{Join studies that have their own feature ids, presets and platforms, for one discovery}
\description{
Join studies that have their own feature ids, presets and platforms, for one discovery.

Each study is transformed to a log scale by its preset, and the features that all studies measure are
kept. Nothing is centred or scaled, and no outcome is used. \samp{discover_panel} then harmonises the studies
within each training split. Two steps use all the samples of a study. A gene takes its probe of highest
variance, and a non-detect takes its feature's lowest value.

A subject who appears in two studies is reported, and gets one id in the sample sheet.
}
\usage{
combine_studies(studies, feature_maps = NULL, presets = NULL)
}
\arguments{
\item{studies}{A list of the studies, by name. Each is a Bioconductor container, or a list of a matrix and its sample sheet. Studies without names are numbered from 1.}
\item{feature_maps}{A list, named by study, of the gene symbols of each study that needs them. Each is a vector named by feature, or a data frame of ids and symbols.}
\item{presets}{The preset of each study, by name, or one preset for all. By default it is that of the study's file format, or else it is inferred from the values.}
}
\value{
A SummarizedExperiment of the shared features. Its colData has the column \samp{study}, its rowData has each study's original ids, and its metadata has the tables \samp{studies}, \samp{dropped_samples} and \samp{shared_subjects}.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
