"""Where R's conventions differ from Python's, by the name of the field, argument or function."""

import numpy as np

from ..messages import FunctionName, InterfaceText, Message, Reference, format_r_value
from ..records import Record
from ..registry import get_result_type
from ..serialization.codec import get_storage_key

# The attribute of an R result from which it is rebuilt in Python.
LAYOUT_ATTRIBUTE = "python_layout"
# Class labels, which are strings in R, as in the original.
LABEL_NAMES = frozenset({"positive", "negative"})
# Tables of features x samples, which are matrices in R. Any other DataFrame is a data frame.
MATRIX_NAMES = frozenset(
    {
        "assay",
        "counts",
        "expression",
        "newdata",
        "paired_with",
        "transform_assay",
        "read_assay",
        "collapse_probes",
    }
)
# Function -> the names of the items that it returns. R cannot unpack a tuple, so it gets a named list.
TUPLE_ITEM_NAMES = {"load_example": ("expression", "metadata")}


def format_r_label(label: object) -> str:
    """Return a class label as R's `as.character` writes it."""
    return str(label).upper() if isinstance(label, bool | np.bool_) else str(label)


def format_r_reference(reference: Reference) -> str:
    """Return a message's reference to an argument or function in R's spelling."""
    if isinstance(reference, InterfaceText):
        return format_r_message(reference.r)
    if isinstance(reference, FunctionName):
        return str(reference)
    if reference.value is None or reference.value is ...:
        return f"`{reference.name}`"
    return f"{reference.name} = {format_r_value(reference.value)}"


def format_r_message(text: str) -> str:
    """Return a message in R's spelling. Any other text is returned unchanged."""
    return text.render(format_r_reference) if isinstance(text, Message) else text


def get_r_classes(result: Record) -> list[str]:
    """Return the S3 classes of a result. The original's is last, so that its methods never take priority."""
    classes = [f"detectpanelpy_{get_storage_key(type(result))}", "detectpanelpy_result"]
    original_class = get_result_type(result).original_r_class
    return classes if original_class is None else [*classes, original_class]
