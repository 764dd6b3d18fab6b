"""run.json, the manifest of an export: the kind of result, and the checksum of each file."""

import codecs
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from ..errors import Diagnostic, InputError, warn
from ..messages import InterfaceText, Message
from .errors import build_newer_format_error

Manifest: TypeAlias = dict[str, Any]

MANIFEST_FILE = "run.json"
MODEL_FILE = "panel.json"
RESULT_FILE = "result.json"
MANIFEST_FORMAT = "detectpanel-py export"
MANIFEST_VERSION = 2
RESULT_FORMAT = "detectpanel-result"
RESTORE_REMEDY = Message(
    "Export the result again, to a new directory, or restore the file from a copy. To use the model alone, "
    f"copy {MODEL_FILE} to another directory",
    InterfaceText(python=", or read it with load_model", r=", or read it with load_model()", cli=""),
    ".",
)

_RESULT_HEADER_BYTES = 100  # result.json names its format within these.
_REQUIRED_FIELDS = ("kind", "files")
_FIELD_TYPES = {
    "format_version": int,
    "kind": str,
    "subject": str,
    "cohort": dict,
    "settings": dict,
    "files": dict,
    "already_there": list,
    "attachments": list,
}


def compute_checksum(content: bytes) -> str:
    """Return the SHA-256 digest in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def _iterate_text_variants(content: bytes) -> Iterator[bytes]:
    """Yield what `content` may have been before git or an editor changed its newlines or byte order mark."""
    yield content
    text = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    for converted_text in text, text.replace(b"\r", b"\n"):
        body = converted_text.rstrip(b"\n")
        for prefix in b"", codecs.BOM_UTF8:
            yield prefix + body + b"\n"
            yield prefix + body
    yield text.replace(b"\n", b"\r\n")


def read_verified(path: Path, checksum: str) -> bytes | None:
    """Return the content that has this checksum, or None if the file is missing or was edited."""
    if not path.is_file():
        return None
    for variant in _iterate_text_variants(path.read_bytes()):
        if compute_checksum(variant) == checksum:
            return variant
    return None


def _build_read_error(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot read {path}: {error.strerror}.", "Check its permissions.")


def _find_invalid_field(manifest: Manifest) -> str | None:
    """Return the name of the first field that is missing or has the wrong type, or None."""
    for name, expected_type in _FIELD_TYPES.items():
        if name not in manifest and name not in _REQUIRED_FIELDS:
            continue
        if not isinstance(manifest.get(name), expected_type):
            return name
        if expected_type is list and not all(isinstance(item, str) for item in manifest[name]):
            return name
    outcome_column = manifest.get("cohort", {}).get("outcome")
    if not isinstance(outcome_column, str | int | float | None):
        return "cohort"
    return None


def _has_exported_result(directory: Path) -> bool:
    path = directory / RESULT_FILE
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return RESULT_FORMAT.encode() in file.read(_RESULT_HEADER_BYTES)


def _validate_manifest(manifest: Manifest, path: Path) -> None:
    version = manifest.get("format_version")
    if isinstance(version, int) and version > MANIFEST_VERSION:
        raise build_newer_format_error(path, f"format version {version}")
    invalid_field = _find_invalid_field(manifest)
    if invalid_field:
        raise InputError(
            f"{path} is damaged: its field {invalid_field!r} is missing or invalid.", RESTORE_REMEDY
        )


def read_manifest(directory: Path) -> Manifest | None:
    """Return the manifest of the export in `directory`, or None if it holds no export.

    Raises:
        InputError: If the directory holds an export whose manifest is missing, damaged or too new.
    """
    path = directory / MANIFEST_FILE
    try:
        content = path.read_bytes() if path.is_file() else b""
    except OSError as error:
        raise _build_read_error(path, error) from None
    try:
        manifest = json.loads(content)
    except (ValueError, RecursionError):
        manifest = None
    if isinstance(manifest, dict) and manifest.get("format") == MANIFEST_FORMAT:
        _validate_manifest(manifest, path)
        return manifest
    is_export = f'"{MANIFEST_FORMAT}"'.encode() in content or _has_exported_result(directory)
    if not is_export:
        return None
    state = "damaged: it is not the manifest of an export" if path.exists() else "missing"
    raise InputError(f"{path} is {state}.", RESTORE_REMEDY)


def get_listed_checksum(directory: Path, name: str) -> str | None:
    """Return the checksum that the manifest lists for a file, or None if the export did not write it."""
    manifest = read_manifest(directory)
    if manifest is None or name not in manifest["files"]:
        return None
    return str(manifest["files"][name])


def read_export_file(directory: Path, name: str) -> bytes | None:
    """Return a file's content as it was exported, or None if the export does not have the file.

    A deleted file gives a warning and no error, because users pass on only the shareable files.

    Raises:
        InputError: If the file was edited or cannot be read.
    """
    checksum = get_listed_checksum(directory, name)
    if checksum is None:
        return None
    path = directory / name
    if not path.exists():
        warn(
            Diagnostic(
                "export_file_missing",
                f"The export's {name} is missing, so the samples that it describes cannot be checked for "
                "repeats.",
                f"Restore {name} from a complete copy of the export, if there is one.",
                values={"file": name},
            )
        )
        return None
    try:
        content = read_verified(path, checksum)
    except OSError as error:
        raise _build_read_error(path, error) from None
    if content is None:
        raise InputError(
            f"{path} is damaged or was edited: it does not match its checksum in {MANIFEST_FILE}.",
            RESTORE_REMEDY,
        )
    return content


def is_intact(directory: Path, name: str) -> bool:
    """Return whether the export in `directory` wrote this file, and the file is unchanged."""
    checksum = get_listed_checksum(directory, name)
    return checksum is not None and read_verified(directory / name, checksum) is not None
