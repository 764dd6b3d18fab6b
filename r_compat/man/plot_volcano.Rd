% Written by tools/generate.py from the Python source. Do not edit.
\name{plot_volcano}
\alias{plot_volcano}
\title{Plot fold change against adjusted p-value, and name up to \samp{n_labels} of the most significant changes}
\description{
Plot fold change against adjusted p-value, and name up to \samp{n_labels} of the most significant changes.

A p-value of zero is drawn at the smallest positive one, and a missing one is not drawn.
}
\usage{
plot_volcano(
  results,
  feature_col = "feature",
  lfc_col = "log2FoldChange",
  padj_col = "padj",
  padj_cut = 0.05,
  lfc_cut = 1,
  n_labels = 5
)
}
\arguments{
\item{results}{A table of differential expression, such as the \samp{results} of \samp{run_deseq2}.}
\item{feature_col}{The column of feature names.}
\item{lfc_col}{The column of log2 fold changes.}
\item{padj_col}{The column of adjusted p-values.}
\item{padj_cut}{The adjusted p-value below which a feature is highlighted.}
\item{lfc_cut}{The absolute log2 fold change above which a feature is highlighted.}
\item{n_labels}{The maximum number of features to name.}
}
\value{
A ggplot.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
