"""panel.json: a locked model as versioned JSON with a checksum. See docs/reference/model-file.md."""

import hashlib
import json
import os
import re
from pathlib import Path

from .. import __version__
from .._utils.files import expand_user_path, write_atomically
from ..errors import InputError
from ..messages import Message, refer_to_type
from ..model.panel_model import PanelModel
from ..types import FilePath
from .codec import Fields
from .errors import build_newer_format_error
from .migrations.model_file import migrate_model_file
from .model_content import decode_model_content, encode_model_content
from .overwrite import require_replaceable

MODEL_FORMAT = "detectpanel-model"
MODEL_VERSION = 3

_MAX_FILE_MEGABYTES = 256
_MAX_FILE_BYTES = _MAX_FILE_MEGABYTES * 2**20
_HEADER = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"format"\s*:\s*"%s"' % MODEL_FORMAT.encode())
_HEADER_BYTES = 200


def compute_content_checksum(content: Fields) -> str:
    """Return the SHA-256 digest of the values. It ignores whitespace, key order and 1 in place of 1.0."""
    with_floats = json.loads(json.dumps(content), parse_int=float)
    canonical_text = json.dumps(with_floats, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical_text.encode()).hexdigest()


def encode_model(model: PanelModel) -> str:
    """Return the text of a model's file."""
    content = {
        "format": MODEL_FORMAT,
        "format_version": MODEL_VERSION,
        "written_by": f"detectpanel-py {__version__}",
        **encode_model_content(model),
    }
    content["checksum"] = compute_content_checksum(content)
    return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _build_damage_error(cause: str) -> InputError:
    return InputError(
        f"The model file is damaged: {cause}.", "Restore it from a copy, or save the model again."
    )


def _parse_and_verify(text: str | bytes) -> Fields:
    """Return the parsed JSON, once its format, version and checksum are verified."""
    try:
        content = json.loads(text)
    except (ValueError, RecursionError):
        if _HEADER.match(text.encode(errors="replace") if isinstance(text, str) else text):
            raise _build_damage_error("it is not valid JSON") from None
        content = None
    if not isinstance(content, dict) or content.get("format") != MODEL_FORMAT:
        raise InputError(
            "This is not a detectpanel model file.",
            "Use the panel.json of an export, or a file that a model was saved to.",
        )
    version = content.get("format_version")
    if isinstance(version, int | float) and version > MODEL_VERSION:
        raise build_newer_format_error("The model file", f"format version {version}")
    stored_checksum = content.pop("checksum", None)
    if stored_checksum != compute_content_checksum(content):
        raise _build_damage_error(
            "its content does not match its checksum, so it was changed after it was saved"
        )
    return content


def decode_model(text: str | bytes) -> PanelModel:
    """Return the model in the text of a model file of any release.

    Raises:
        InputError: If the text is not a model file, is damaged, or was written by a later release.
    """
    if not isinstance(text, str | bytes | bytearray):
        raise InputError(
            Message(
                "A model can be read only from the text of a model file, not from the type ",
                refer_to_type(text),
                ".",
            ),
            "Pass the file's content, or load the model from the file's path.",
        )
    content = _parse_and_verify(text)
    try:
        return decode_model_content(migrate_model_file(content))
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise _build_damage_error(repr(error)) from None


def _is_model_file(path: Path) -> bool:
    """Return whether the file is a model file, even a damaged one."""
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
        if _HEADER.match(header):
            return True
        if not header.lstrip().startswith(b"{"):
            return False
        try:  # Another tool may have reordered the keys.
            return json.loads(header + file.read(_MAX_FILE_BYTES)).get("format") == MODEL_FORMAT
        except (ValueError, RecursionError):
            return False


def save_model(model: PanelModel, path: FilePath) -> None:
    """Write a model's file atomically. An existing file is replaced only if it is empty or a model file."""
    require_replaceable(path, _is_model_file, "model file")
    write_atomically(path, encode_model(model))


def _read_model_bytes(path: FilePath) -> bytes:
    try:
        with expand_user_path(path).open("rb") as file:
            if file.seek(0, os.SEEK_END) > _MAX_FILE_BYTES:
                raise InputError(
                    f"{path} is over {_MAX_FILE_MEGABYTES} MB, the limit for a model file.", "Check the path."
                )
            file.seek(0)
            return file.read()
    except OSError as error:
        raise InputError(f"Cannot read the model file {path}: {error.strerror}.", "Check the path.") from None


def load_model(path: FilePath) -> PanelModel:
    """Read a model that `save` wrote. Nothing in the file is executed.

    Args:
        path: The model's file.

    Returns:
        The model, ready to predict.

    Examples:
        >>> model = dp.fit_panel(expression, metadata["group"], ["1636_g_at", "40202_at"], preset="log")
        >>> model.save("panel.json")
        >>> dp.load_model("panel.json").features
        ['1636_g_at', '40202_at']
    """
    content = _read_model_bytes(path)
    try:
        return decode_model(content)
    except InputError as error:
        raise error.within(f"{path}: ") from None
