\name{detectpanelpy-package}
\alias{detectpanelpy-package}
\alias{detectpanelpy}
\docType{package}
\title{Small biomarker panels, computed by detectpanel-py}
\description{
The functions of detectPanel, with the same arguments, and the additions of detectpanel-py.
Call \code{\link{setup_python}} once, then start with \code{\link{discover_panel}}.
}
\section{Input}{
A matrix of features x samples may be a matrix, a data frame, a tibble with the ids in its first
column, a dgCMatrix, or a Bioconductor container, whose sample table then serves as the metadata:
a SummarizedExperiment, DESeqDataSet, SingleCellExperiment, ExpressionSet, DGEList or EList.
Several assays are a named list of those, or a MultiAssayExperiment. A setting of one assay, such as
\code{preset}, may then be a vector or list that is named by assay.
\code{outcome} may be a right-censored \code{Surv}, or name a column that is one.
Only the arguments that you give are passed on, so they win over a \code{preset}.
}
\section{Results}{
Results are lists of data frames and vectors, and may be kept with \code{saveRDS}.
See \link{result-methods}.
}
\section{Conditions}{
Errors have the class \code{detectpanelpy_error}. Bad input adds \code{detectpanelpy_input_error},
and a missing Python side adds \code{detectpanelpy_setup_error}. Any other error has a
\code{python_traceback} field. Warnings have the class \code{detectpanelpy_warning}.
}
