"""Calls between R and Python, through rpy2."""
