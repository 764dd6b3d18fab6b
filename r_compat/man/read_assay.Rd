% Written by tools/generate.py from the Python source. Do not edit.
\name{read_assay}
\alias{read_assay}
\title{Read measurements as a float64 data frame of features × samples, with text ids}
\description{
Read measurements as a float64 data frame of features × samples, with text ids.

Reads tables as text, workbooks and Parquet; h5ad, GCT and GEO files; and the output of RNA-seq pipelines,
qPCR instruments, Olink, SomaScan, NanoString, MaxQuant, DIA-NN and MetaPhlAn. Several files, or a
directory, are joined by feature. Controls, annotation and summaries are left out. A plain table keeps the
orientation that it has in the file. A known format sets the default preset of the analysis.
}
\usage{
read_assay(
  path_or_paths,
  feature_id = NULL,
  sheet = NULL,
  layer = NULL,
  strand = NULL,
  decimal = NULL,
  values = NULL,
  rank = NULL,
  pad_rows = FALSE
)
}
\arguments{
\item{path_or_paths}{A file, a directory, or a list of files.}
\item{feature_id}{The column of ids. By default it is detected.}
\item{sheet}{The sheet of a workbook that has several.}
\item{layer}{The layer of an h5ad file; \samp{X} if omitted.}
\item{strand}{STAR's "unstranded" (the default), "forward" or "reverse" counts.}
\item{decimal}{"." or ",", for a file in which 1,234 is ambiguous.}
\item{values}{The columns of measurements: the label that they share, such as "iBAQ" or "TPM", or names, a range "first:last" or a pattern. By default they are detected.}
\item{rank}{The taxonomic rank to read from a profile that lists several. By default, species.}
\item{pad_rows}{Whether a row with too few cells only omits empty cells at its end. By default it is refused if it could have lost a cell elsewhere.}
}
\value{
A data frame of the measurements.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
