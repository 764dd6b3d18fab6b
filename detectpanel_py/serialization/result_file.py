"""result.json: the result in an export, from which a report or a later analysis reads it again."""

import json
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..model.panel_model import PanelModel
from .errors import build_newer_format_error
from .manifest import (
    MODEL_FILE,
    RESTORE_REMEDY,
    RESULT_FILE,
    RESULT_FORMAT,
    get_listed_checksum,
    is_intact,
    read_export_file,
)
from .model_file import load_model
from .tagged_json import decode_value, encode_value

RESULT_VERSION = 2


def encode_result(result: Any) -> str:
    """Return the text of result.json."""
    content = {"format": RESULT_FORMAT, "format_version": RESULT_VERSION, "result": encode_value(result)}
    return json.dumps(content, ensure_ascii=False, allow_nan=False, separators=(",", ":")) + "\n"


def read_result(directory: Path) -> Any:
    """Return the result that was exported to `directory`, or None if the export has no result.json.

    Raises:
        InputError: If the file is damaged, or was written by a later release.
    """
    text = read_export_file(directory, RESULT_FILE)
    if text is None:
        return None
    path = directory / RESULT_FILE
    try:
        content = json.loads(text)
        version = content["format_version"]
        if version > RESULT_VERSION:
            raise build_newer_format_error(path, f"format version {version}")
        return decode_value(content["result"])
    except InputError:
        raise
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error!r}.", "Export the result again.") from None


def is_same_model(first: PanelModel, second: PanelModel) -> bool:
    """Return whether two models give the same scores and calls, whichever release stored them."""
    return first.identity == second.identity and first.formula() == second.formula()


def is_exported_model(path: Path) -> bool:
    """Return whether a model file is that of the export around it, also if it was loaded and saved again.

    Raises:
        InputError: If the export wrote this file, and it is damaged or now holds another model.
    """
    if path.name != MODEL_FILE or get_listed_checksum(path.parent, MODEL_FILE) is None:
        return False
    if is_intact(path.parent, MODEL_FILE):
        return True
    model = load_model(path)
    result = read_result(path.parent)
    discovery = getattr(result, "fit", result)
    exported_model = getattr(discovery, "final_model", discovery)
    if isinstance(exported_model, PanelModel) and is_same_model(model, exported_model):
        return True
    raise InputError(
        f"{path} was changed after the export, so the other files may describe another model.", RESTORE_REMEDY
    )
