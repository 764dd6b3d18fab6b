"""The plots that depend on the outcome type, with one module for each type."""
