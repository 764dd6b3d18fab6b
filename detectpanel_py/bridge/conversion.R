# The R side of the conversion. Python calls these functions, which are kept in a private environment.

# Return strings as one block of NUL-terminated UTF-8, and the indices of NA.
# One block is far faster than a call for each string.
pack_text <- function(strings) {
  strings <- as.character(strings)
  needs_recoding <- Encoding(strings) == "latin1" | !validUTF8(strings)
  strings[needs_recoding] <- enc2utf8(strings[needs_recoding])
  list(writeBin(strings, raw(), useBytes = TRUE), which(is.na(strings)))
}

# The inverse of pack_text().
unpack_text <- function(bytes, string_count, missing_indices) {
  strings <- readBin(bytes, "character", string_count)
  Encoding(strings) <- "UTF-8"
  strings[missing_indices] <- NA
  strings
}

# Return a list of columns as a data frame, without checks or copies.
as_data_frame <- function(columns, row_count, row_names) {
  attr(columns, "row.names") <- if (is.null(row_names)) .set_row_names(row_count) else row_names
  class(columns) <- "data.frame"
  columns
}

# Return splits as detectPanel does. `indices` concatenates each split's analysis and assessment sets.
as_splits <- function(indices, set_sizes, repeat_id, fold) {
  offsets <- cumsum(set_sizes) - set_sizes
  get_set <- function(set_index) indices[offsets[set_index] + seq_len(set_sizes[set_index])]
  build_split <- function(split_index) {
    list(
      analysis = get_set(2L * split_index - 1L),
      assessment = get_set(2L * split_index),
      repeat_id = repeat_id[split_index],
      fold = fold[split_index]
    )
  }
  splits <- lapply(seq_along(fold), build_split)
  structure(splits, v = max(fold), repeats = max(repeat_id), class = c("detectPanel_splits", "list"))
}

# Reduce an R value to the few types that from_r.py reads. `layer` and `model_layers` select the assays of a
# container; see simplify_container().
simplify <- function(value, layer = NULL, model_layers = NULL) {
  if (isS4(value)) return(simplify_s4(value, layer, model_layers))
  if (is_surv(value)) return(simplify_surv(value))
  if (is.language(value)) return(deparse1(value))
  if (inherits(value, c("POSIXlt", "POSIXct"))) {
    wall_clock_time <- format(value, "%Y-%m-%d %H:%M:%OS6")
    return(as.POSIXct(wall_clock_time, tz = "UTC"))
  }
  if (is.data.frame(value)) return(simplify_data_frame(value))
  if (is.atomic(value)) value <- mask_declared_missing(value)
  if (is.list(value)) {
    elements <- simplify_elements(unclass(value), layer, model_layers)
    attributes(elements) <- attributes(value)
    return(elements)
  }
  is_supported <- (is.null(value) || is.atomic(value)) && !is.complex(value) && !is.raw(value)
  if (!is_supported) {
    stop("An R value of type '", typeof(value), "' cannot be used. Pass a matrix, data frame, vector or list.")
  }
  if (inherits(value, "integer64")) convert_integer64(value) else value
}

# Simplify each element of a list. A `layer` with names has a value for each element that it names.
simplify_elements <- function(elements, layer, model_layers) {
  if (is.null(names(layer))) return(lapply(elements, simplify, layer, model_layers))
  simplify_element <- function(index) {
    is_selected <- names(layer) %in% names(elements)[index]
    simplify(elements[[index]], if (any(is_selected)) layer[is_selected], model_layers)
  }
  stats::setNames(lapply(seq_along(elements), simplify_element), names(elements))
}

# readRDS() does not load bit64, and without its method the integers' bits would be read as doubles.
convert_integer64 <- function(values) {
  if (is.null(utils::getS3method("as.double", "integer64", optional = TRUE))) loadNamespace("bit64")
  structure(as.double(values), dim = dim(values), dimnames = dimnames(values), names = names(values))
}

# Replace SPSS's declared missing codes, such as -99, with NA. haven keeps them in attributes.
mask_declared_missing <- function(vector) {
  missing_codes <- attr(vector, "na_values", exact = TRUE)
  missing_range <- attr(vector, "na_range", exact = TRUE)
  if (is.null(missing_codes) && is.null(missing_range)) return(vector)
  values <- as.vector(unclass(vector))
  values[values %in% missing_codes] <- NA
  if (length(missing_range) == 2L) values[values >= missing_range[1L] & values <= missing_range[2L]] <- NA
  structure(values, names = names(vector))
}

# Return a column with haven's attributes for the missing codes that foreign::read.spss() declares.
declare_missing_codes <- function(column, declaration) {
  if (is.factor(column)) return(column) # Its integers index its levels, and are not SPSS's codes.
  if (declaration$type %in% c("one", "two", "three")) attr(column, "na_values") <- declaration$value
  if (declaration$type %in% c("range", "range+1")) attr(column, "na_range") <- declaration$value[1:2]
  if (declaration$type == "range+1") attr(column, "na_values") <- declaration$value[3L]
  column
}

is_surv <- function(value) inherits(value, c("Surv", "Surv2"))

# Return the arguments of `build_surv_vector` in survival.py, which checks the type only of an outcome.
simplify_surv <- function(surv) {
  values <- unclass(surv)
  arguments <- list(
    time = as.double(values[, 1L]),
    event = as.double(values[, ncol(values)]),
    surv_type = c(attr(surv, "type"), class(surv))[1L],
    sample_ids = rownames(values),
    states = attr(surv, "states")
  )
  structure(arguments, class = "bridge_survival")
}

# Matrix columns are dropped, except those of a single column, which scale() returns.
simplify_data_frame <- function(table) {
  columns <- unclass(table)
  declarations <- attr(table, "missings")
  for (name in intersect(names(declarations), names(columns))) {
    columns[[name]] <- declare_missing_codes(columns[[name]], declarations[[name]])
  }
  is_matrix <- vapply(columns, function(column) !is.null(dim(column)) && !is_surv(column), NA)
  is_single_column <- is_matrix & vapply(columns, function(column) is.atomic(column) && NCOL(column) == 1L, NA)
  columns[is_single_column] <- lapply(columns[is_single_column], as.vector)
  columns <- lapply(columns[is_single_column | !is_matrix], simplify)
  row_names <- if (.row_names_info(table) > 0L) attr(table, "row.names")
  simplified <- as_data_frame(columns, nrow(table), row_names)
  attr(simplified, "reordered") <- attr(table, "reordered", exact = TRUE) # set on a result's metadata
  simplified
}

# Return the arguments of `build_sparse_anndata` in containers.py.
simplify_sparse_matrix <- function(sparse) {
  for (class_name in c("dMatrix", "generalMatrix", "CsparseMatrix")) sparse <- methods::as(sparse, class_name)
  arguments <- list(
    data = sparse@x,
    indices = sparse@i,
    indptr = sparse@p,
    shape = sparse@Dim,
    feature_ids = rownames(sparse),
    sample_ids = colnames(sparse)
  )
  structure(arguments, class = "bridge_sparse")
}

simplify_s4 <- function(object, layer, model_layers) {
  if (methods::is(object, "MultiAssayExperiment")) return(simplify_multi_assay(object, layer, model_layers))
  for (class_name in names(container_readers)) {
    if (methods::is(object, class_name)) {
      return(simplify_container(container_readers[[class_name]](object), layer, model_layers))
    }
  }
  if (methods::is(object, "sparseMatrix")) return(simplify_sparse_matrix(object))
  if (methods::is(object, "DataFrame")) {
    return(simplify(as_data_frame(as.list(object@listData), object@nrows, object@rownames)))
  }
  if (methods::is(object, "SimpleList")) return(simplify(object@listData, layer, model_layers))
  if (length(dim(object)) == 2L) return(as.matrix(object))
  simplify(methods::as(object, "vector"))
}

# Simplify the only element of a list. Return it in a list, or else an error's message as a string,
# because rpy2 would print an error as well as raise it.
try_simplify <- function(wrapped_value, layer, model_layers) {
  tryCatch(list(simplify(wrapped_value[[1L]], layer, model_layers)), error = conditionMessage)
}
