"""In-memory data: assays, sample alignment, metadata columns, splits and the `DataSpec`."""
