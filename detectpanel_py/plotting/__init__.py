"""Plots of results and of tables. matplotlib is imported only when something is drawn."""
