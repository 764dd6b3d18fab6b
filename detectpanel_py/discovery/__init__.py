"""Nested cross-validation of a selection procedure, the final model, and their results."""
