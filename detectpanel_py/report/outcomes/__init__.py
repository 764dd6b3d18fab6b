"""The text of summaries and reports, with one module for each outcome type."""
