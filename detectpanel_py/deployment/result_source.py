"""Access to the result that a model came from, whether it is in memory or in an export directory."""

import os
from typing import Any

from .._utils.files import expand_user_path
from ..discovery.results import Nested
from ..serialization.manifest import MODEL_FILE
from ..serialization.result_file import is_exported_model, read_result


def resolve_result(result_or_path: object) -> Any:
    """Return the result in an export, given its directory or its model file; None for another path.

    An argument that is no path is returned as it is.
    """
    if not isinstance(result_or_path, str | os.PathLike):
        return result_or_path
    path = expand_user_path(result_or_path)
    if path.name == MODEL_FILE:
        directory = path.parent
    elif path.is_dir():
        directory = path
    else:
        return None
    model_path = directory / MODEL_FILE
    if model_path.exists() and not is_exported_model(model_path):
        return None
    return read_result(directory)


def resolve_nested_result(result_or_path: object) -> Nested | None:
    """Return the nested cross-validation of a discovery or of its export; None for a model alone."""
    result = resolve_result(result_or_path)
    if isinstance(result_or_path, str | os.PathLike):
        # A temporal or study-wise export holds the model of its `fit`.
        result = getattr(result, "fit", result)
    nested = getattr(result, "nested", result)
    return nested if isinstance(nested, Nested) else None
