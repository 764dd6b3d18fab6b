"""Typed settings in frozen groups, their validators, and the assay presets."""
