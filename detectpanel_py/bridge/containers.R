# Readers of Bioconductor's containers, by S4 class. Each returns a list with:
#   assay_names  the names of the assays, with the default first
#   get_assay    a function that returns one assay, by name or index
#   samples      the sample annotation
#   features     the feature annotation
#   factors      a description of the normalisation factors that it carries, or NULL
#   study_records  what combine_studies() recorded of its studies, or NULL

container_readers <- list(
  SummarizedExperiment = function(container) { # also a DESeqDataSet or SingleCellExperiment
    samples <- SummarizedExperiment::colData(container)
    assay_names <- SummarizedExperiment::assayNames(container)
    has_factors <- "normalizationFactors" %in% assay_names || any(samples[["sizeFactor"]] != 1, na.rm = TRUE)
    list(
      assay_names = assay_names,
      get_assay = function(key) SummarizedExperiment::assay(container, key),
      samples = samples,
      features = SummarizedExperiment::rowData(container),
      factors = if (has_factors) paste0(class(container), "'s size factors"),
      study_records = get_study_records(S4Vectors::metadata(container))
    )
  },
  ExpressionSet = function(container) {
    assay_names <- union("exprs", Biobase::assayDataElementNames(container))
    names_by_key <- stats::setNames(assay_names, assay_names)
    list(
      assay_names = assay_names,
      get_assay = function(key) Biobase::assayDataElement(container, names_by_key[[key]]),
      samples = Biobase::pData(container),
      features = Biobase::fData(container)
    )
  },
  DGEList = function(container) {
    has_factors <- !is.null(container$offset) || any(container$samples$norm.factors != 1, na.rm = TRUE)
    list(
      assay_names = "counts",
      get_assay = function(key) container$counts,
      samples = container$samples,
      features = container$genes,
      factors = if (has_factors) "DGEList's normalisation factors"
    )
  },
  EList = function(container) {
    list(
      assay_names = "E",
      get_assay = function(key) container$E,
      samples = container$targets,
      features = container$genes
    )
  }
)

# Return the entries of a container's metadata that a discovery reads, or NULL unless combine_studies() made it.
get_study_records <- function(metadata) {
  if (is.null(metadata[["detectpanel_study_sources"]])) return(NULL)
  metadata[intersect(c("detectpanel_study_sources", "studies"), names(metadata))]
}

# Return the atomic columns of a feature annotation as a data frame, or NULL if it has none.
simplify_feature_annotation <- function(features) {
  is_atomic_vector <- function(column) is.atomic(column) && is.null(dim(column))
  columns <- Filter(is_atomic_vector, as.list(features))
  if (!length(columns)) return(NULL)
  simplify(as_data_frame(columns, length(columns[[1L]]), NULL))
}

# Return the arguments of `build_experiment_anndata` in containers.py, from a reader's list.
# Assays may be large and on disk, so only `layer`, or else the first, is converted. So are those of
# `model_layers`, on which a model was trained, if the container has them.
simplify_container <- function(contents, layer, model_layers) {
  layer <- unlist(layer, use.names = FALSE)
  if (!all(layer %in% contents$assay_names)) {
    stop("There is no assay '", layer[1L], "'. The assays are: ", toString(contents$assay_names), ".")
  }
  values <- contents$get_assay(if (length(layer)) layer[1L] else 1L)
  samples <- contents$samples
  if (is.null(samples)) samples <- as_data_frame(list(), ncol(values), NULL)
  other_names <- intersect(model_layers, contents$assay_names)
  used_names <- c(c(layer, contents$assay_names)[1L], other_names)
  arguments <- list(
    values = simplify(values),
    samples = simplify(samples),
    features = simplify_feature_annotation(contents$features),
    layer = layer,
    other_layers = sapply(other_names, function(name) simplify(contents$get_assay(name)), simplify = FALSE),
    unused_factors = if ("counts" %in% used_names) contents$factors,
    study_records = simplify(contents$study_records)
  )
  structure(arguments, class = "bridge_experiment")
}

# Return the arguments of `build_multi_assay` in containers.py, from a MultiAssayExperiment.
simplify_multi_assay <- function(container, layer, model_layers) {
  experiments <- as.list(MultiAssayExperiment::experiments(container))
  sample_map <- MultiAssayExperiment::sampleMap(container)
  get_primary_ids <- function(name) {
    rows <- sample_map[sample_map$assay == name, ]
    rows$primary[match(colnames(experiments[[name]]), rows$colname)]
  }
  arguments <- list(
    experiments = simplify_elements(experiments, layer, model_layers),
    primary_ids = sapply(names(experiments), get_primary_ids, simplify = FALSE),
    samples = simplify(MultiAssayExperiment::colData(container))
  )
  structure(arguments, class = "bridge_multi_assay")
}
