"""Performance metrics with their confidence intervals. Solvers are in `families`, and text is in `report`.

Throughout, a higher score means the positive class (a *case*; the other class is a *control*). An
`estimate_*` function returns an `Interval`. Its `inflation` argument multiplies the variance: it is 1 for a
locked model, and larger for a cross-validated selection (see `cross_validation.py`).
"""
