% Written by tools/generate.py from the Python source. Do not edit.
\name{load_example}
\alias{load_example}
\title{Load the expression and metadata of a leukaemia study}
\description{
Load the expression and metadata of a leukaemia study.

The outcome is \samp{group}, "BCR/ABL" or "NEG". Use it with preset = "log". The data are from Chiaretti et al.
(2004), through Bioconductor's ALL package (Artistic-2.0). The probes are those of highest variance,
chosen without the outcome.
}
\usage{
load_example()
}
\value{
The \samp{expression} (2,000 probes x 79 patients, log2) and the \samp{metadata}.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
