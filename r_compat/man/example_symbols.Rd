% Written by tools/generate.py from the Python source. Do not edit.
\name{example_symbols}
\alias{example_symbols}
\title{Load the gene symbols of the example's probes, for \samp{marker_names}}
\description{
Load the gene symbols of the example's probes, for \samp{marker_names}.
}
\usage{
example_symbols()
}
\value{
A named vector from probe to symbol. A few probes have none.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
