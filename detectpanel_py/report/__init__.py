"""The HTML report, and the printed summaries of results."""
