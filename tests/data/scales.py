"""Conversion of simulated counts to other measurement scales."""

import numpy as np

import detectpanel_py as dp


def convert_to_ct(counts, median):
    cycles = -np.log2(counts)
    return (cycles - np.median(cycles) + median).round(2)


def convert_to_tpm(counts):
    gene_lengths = np.random.default_rng(0).uniform(0.5, 3, len(counts))
    rates = counts.div(gene_lengths, axis=0)
    return 1e6 * rates / rates.sum()


def replace_marker_value(values, value):
    """Return a copy with `value` for feature G0 in sample S1."""
    modified = values.copy()
    modified.loc["G0", "S1"] = value
    return modified


def fit_two_markers(values, metadata, preset=None):
    return dp.fit_panel(values, metadata["group"], ["G0", "G1"], preset=preset)
