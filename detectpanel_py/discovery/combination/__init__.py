"""`combine_studies`: one matrix and sample sheet from several studies, each with its own ids and scale."""
