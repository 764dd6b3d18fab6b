"""General utilities: formatting, atomic files and parallel execution."""
