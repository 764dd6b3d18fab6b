% Written by tools/generate.py from the Python source. Do not edit.
\name{collapse_probes}
\alias{collapse_probes}
\title{Keep one row for each gene symbol: that of its probe of highest variance}
\description{
Keep one row for each gene symbol: that of its probe of highest variance.

Ids match in any letter case and Ensembl version. Probes without a symbol are dropped. A probe that is
mapped to "A /// B" is used for each of those genes that has no probe of its own.
}
\usage{
collapse_probes(expression, feature_map, layer = NULL)
}
\arguments{
\item{expression}{The probes' values, in any form that \samp{discover_panel} takes.}
\item{feature_map}{The gene symbol of each feature, as a vector named by feature.}
\item{layer}{The assay to use from a Bioconductor container; the first if omitted. With several containers, it may be named by container.}
}
\value{
A data frame of symbols x samples, with the symbols in upper case.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
