"""From a locked model to an assay: transfer, recalibration, marker substitution and the assay sheet."""
