% Written by tools/generate.py from the Python source. Do not edit.
\name{plot_pca_outliers}
\alias{plot_pca_outliers}
\title{Plot the first two components of \samp{flag_pca_outliers} by group, and circle and name flagged samples}
\description{
Plot the first two components of \samp{flag_pca_outliers} by group, and circle and name flagged samples.

A sample can be flagged for a later component, and look ordinary in these two.
}
\usage{
plot_pca_outliers(outliers)
}
\arguments{
\item{outliers}{The table from \samp{flag_pca_outliers}.}
}
\value{
A ggplot that holds the picture as an image.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
