"""Validation beyond cross-validation: external, temporal and study-wise, permutation tests, design checks."""
