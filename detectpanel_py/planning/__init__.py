"""Planning the next study: comparisons of panels, sample sizes and learning curves."""
