"""How a diagnostic, a table or a plot names one of several assays. A single matrix needs no name."""

UNNAMED_ASSAY = ""  # the name of the only assay of a single matrix


def format_assay_prefix(assay_name: str) -> str:
    """Return the start of a diagnostic on one assay, which is empty for `UNNAMED_ASSAY`."""
    return assay_name and f"Assay {assay_name!r}: "


def qualify_label(label: str, assay_name: str) -> str:
    """Return a label such as "depth (proteins)", or `label` itself for `UNNAMED_ASSAY`."""
    return f"{label} ({assay_name})" if assay_name else label
