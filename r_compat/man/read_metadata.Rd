% Written by tools/generate.py from the Python source. Do not edit.
\name{read_metadata}
\alias{read_metadata}
\title{Read a sample sheet as a data frame of samples × fields, indexed by text ids}
\description{
Read a sample sheet as a data frame of samples × fields, indexed by text ids.

Reads tables as text, workbooks and Parquet, and QIIME 2's sheets. From an h5ad, GEO, SomaScan or
MetaboAnalyst file it reads the sample annotation. Columns of plain numbers become numeric; ids, codes,
dates and labels stay text. A table of markers without ids is indexed by row number, from 1.
}
\usage{
read_metadata(path, sample_id = NULL, sheet = NULL, decimal = NULL, pad_rows = FALSE)
}
\arguments{
\item{path}{The file.}
\item{sample_id}{The column of sample ids, if it is not the one found.}
\item{sheet}{The sheet of a workbook that has several.}
\item{decimal}{"." or ",", for a column in which 1,234 is ambiguous.}
\item{pad_rows}{Whether a row with too few cells only omits empty cells at its end. By default it is refused if it could have lost a cell elsewhere.}
}
\value{
A data frame with a row for each sample.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
