"""From measurements to model inputs, in steps that are fitted on training samples."""
