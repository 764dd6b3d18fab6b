"""Automatic checks of data and results. Each takes arrays or tables, and returns its finding as data."""
