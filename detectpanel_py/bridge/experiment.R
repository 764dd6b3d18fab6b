# The R side of experiment.py.

has_summarized_experiment <- function() requireNamespace("SummarizedExperiment", quietly = TRUE)

# Return a SummarizedExperiment of a features x samples matrix. The annotations keep their column names.
as_experiment <- function(values, samples, features, metadata) {
  SummarizedExperiment::SummarizedExperiment(
    list(expression = values),
    rowData = S4Vectors::DataFrame(features, check.names = FALSE),
    colData = S4Vectors::DataFrame(samples, check.names = FALSE),
    metadata = metadata
  )
}
