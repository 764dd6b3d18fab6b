"""Marker selection on one set of training samples: univariate screening, then a `Strategy`, then the fit.

`context.py` defines the inputs, and `panel_selection.py` runs the stages after `screening.py`.
"""
