% Written by tools/generate.py from the Python source. Do not edit.
\name{shared_features}
\alias{shared_features}
\title{List the features of the discovery platform that a target platform also measures}
\description{
List the features of the discovery platform that a target platform also measures.

Pass the list as \samp{features} to \samp{discover_panel}, so that the panel can be validated on the target
platform. Only the ids are read. For several targets, pass the list to this function again as \samp{discovery}.
}
\usage{
shared_features(discovery, target, feature_map = NULL, model_feature_map = NULL)
}
\arguments{
\item{discovery}{The discovery platform: a features x samples data frame, a SummarizedExperiment, or a list of ids. Several assays are given by name, and their features are returned as \samp{assay:feature}.}
\item{target}{The target platform, in the same forms.}
\item{feature_map}{The gene symbol of each feature, as a vector named by feature.}
\item{model_feature_map}{The gene symbol of each training feature, as a vector named by feature.}
}
\value{
The shared features, under the discovery platform's ids.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
