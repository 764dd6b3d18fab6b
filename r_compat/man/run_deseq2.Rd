% Written by tools/generate.py from the Python source. Do not edit.
\name{run_deseq2}
\alias{run_deseq2}
\title{Test each feature for differential expression with PyDESeq2}
\description{
Test each feature for differential expression with PyDESeq2.

This function needs the \samp{deseq2} extra.
}
\usage{
run_deseq2(
  counts,
  metadata,
  design,
  contrast,
  min_total_count = 10,
  ...,
  layer = NULL,
  sample_id = NULL,
  n_jobs = 1
)
}
\arguments{
\item{counts}{Raw counts, in any form that \samp{discover_panel} takes. Fractions are rounded.}
\item{metadata}{The sample sheet: a data frame with a row for each sample. A Bioconductor container brings its own.}
\item{design}{A formula of sample-sheet columns, such as "~ batch + group". It is never run as code.}
\item{contrast}{A column, its numerator level and its denominator level; or the name of a numeric column, to test its slope.}
\item{min_total_count}{Features with a smaller total count are not tested.}
\item{...}{DESeq2's \samp{alpha}, \samp{lfcThreshold}, \samp{altHypothesis}, \samp{cooksCutoff}, \samp{independentFiltering} and \samp{sfType}.}
\item{layer}{The assay to use from a Bioconductor container; the first if omitted. With several containers, it may be named by container.}
\item{sample_id}{The column of the sample sheet that holds the sample ids, if they are not its row names.}
\item{n_jobs}{The number of processes.}
}
\value{
The \samp{results}, with DESeq2's columns, and PyDESeq2's fitted data set (\samp{dds}).
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
