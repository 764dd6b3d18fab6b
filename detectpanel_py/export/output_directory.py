"""Which files of an output directory an export replaces, keeps or refuses to touch.

An export owns a file if it created it, according to the manifest, and the file still has its checksum.
The manifest lists under `already_there` the files that it did not create, because they existed unchanged.
"""

import json
import os
import stat
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .._utils.formatting import format_names
from ..errors import Diagnostic, InputError, warn
from ..messages import Argument, Message
from ..serialization.manifest import (
    MANIFEST_FILE,
    MANIFEST_FORMAT,
    MANIFEST_VERSION,
    MODEL_FILE,
    Manifest,
    compute_checksum,
    read_manifest,
)
from ..serialization.migrations.exports import migrate_manifest
from ..serialization.model_file import decode_model, load_model
from ..serialization.result_file import is_same_model
from .index import build_index, choose_index_name, is_index_name
from .policy import ATTACHMENT, PATIENT_LEVEL, REPORT_FILE, FileClass, FileDeclaration, get_file_declaration
from .report_file import is_report
from .transaction import ALL_PERMISSIONS, find_unchanged_files, lock_directory, replace_files


@dataclass
class Export:
    """The content of one export.

    Attributes:
        files: The content of each file by name, including the attachments.
        summary: The fields of the manifest that describe the result, including `kind`.
        attachments: The source of each attachment, by name.
        index_title: The heading of the index that `write_export` adds; None for no index.
    """

    files: dict[str, bytes]
    summary: dict[str, Any]
    attachments: dict[str, Path] = field(default_factory=dict)
    index_title: str | None = None


def read_earlier_manifest(directory: Path) -> Manifest | None:
    """Return the manifest of the export that a new one would replace, if there is one."""
    try:
        manifest = read_manifest(directory)
    except InputError as error:
        raise error.within("Nothing was written. ") from None
    return None if manifest is None else migrate_manifest(manifest)


def build_overwrite_error(directory: Path, description: str) -> InputError:
    """Return the error for a directory that holds `description`, which only `overwrite` may replace."""
    return InputError(
        f"{directory} holds {description}. Nothing was written.",
        Message(
            "Choose another directory, such as one inside it, or pass ", Argument("overwrite", True), "."
        ),
    )


def require_same_kind(directory: Path, earlier_manifest: Manifest | None, kind: str) -> None:
    """Raise `InputError` if the earlier export is of another kind of result."""
    if earlier_manifest is None or earlier_manifest["kind"] == kind:
        return
    earlier_kind = earlier_manifest["kind"]
    raise build_overwrite_error(
        directory,
        f"the export of another type of result ({earlier_kind}), which this export ({kind}) would remove",
    )


def _get_created_checksums(manifest: Manifest | None) -> dict[str, str]:
    """Return the checksums of the files that an export created, by name."""
    if manifest is None:
        return {}
    existing_names = manifest["already_there"]
    return {name: checksum for name, checksum in manifest["files"].items() if name not in existing_names}


def _get_generated_names(manifest: Manifest | None) -> set[str]:
    """Return the files that an export created, apart from attachments."""
    if manifest is None:
        return set()
    return set(_get_created_checksums(manifest)) - set(manifest["attachments"])


def find_index_path(directory: Path) -> Path:
    """Return the index of the export that was just written to `directory`."""
    return directory / next(filter(is_index_name, _get_generated_names(read_manifest(directory))))


def find_obsolete_files(
    directory: Path,
    earlier_manifest: Manifest | None,
    new_names: Collection[str],
    new_attachments: Collection[str] = (),
) -> set[str]:
    """Return the files that a new export removes. An attachment is replaced only by another of its name."""
    unchanged_names = find_unchanged_files(directory, _get_created_checksums(earlier_manifest))
    obsolete_names = unchanged_names & {*_get_generated_names(earlier_manifest), *new_attachments}
    if earlier_manifest is not None:
        obsolete_names.add(MANIFEST_FILE)
    if REPORT_FILE in new_names and is_report(directory / REPORT_FILE):
        obsolete_names.add(REPORT_FILE)
    return obsolete_names


def _require_no_conflict(directory: Path, new_names: Iterable[str], replaceable_names: set[str]) -> None:
    names = {*new_names, MANIFEST_FILE} - replaceable_names
    conflicts = sorted(name for name in names if os.path.lexists(directory / name))
    if conflicts:
        raise InputError(
            f"{directory} has {format_names(conflicts)}, which an export did not write, or which changed "
            "after it was written. Nothing was written.",
            "Move those files, or choose another directory.",
        )


def check_replaceable(directory: Path, new_names: list[str], kind: str, overwrite: bool) -> None:
    """Raise the errors that an export would raise, as far as they are known without its result."""
    with lock_directory(directory):
        earlier_manifest = read_earlier_manifest(directory)
        if not overwrite:
            require_same_kind(directory, earlier_manifest, kind)
        earlier_names = _get_generated_names(earlier_manifest)
        likely_names = [*new_names, *(name for name in earlier_names if not is_index_name(name))]
        obsolete_names = find_obsolete_files(directory, earlier_manifest, new_names)
        _require_no_conflict(directory, likely_names, obsolete_names)


def _would_lose_model(directory: Path, export: Export) -> bool:
    """Return whether the directory's model file holds a model that the export does not."""
    if MODEL_FILE not in export.files:
        return True
    try:
        return not is_same_model(load_model(directory / MODEL_FILE), decode_model(export.files[MODEL_FILE]))
    except InputError:
        return True


def _compute_max_modes(
    directory: Path, export: Export, file_classes: dict[str, FileClass], obsolete_names: set[str]
) -> dict[str, int]:
    """Return permission limits: an added file is no more readable than its source or the earlier data."""
    patient_level_names = {name for name in file_classes if file_classes[name] == PATIENT_LEVEL}
    earlier_mode = ALL_PERMISSIONS
    for name in (obsolete_names & patient_level_names) - set(export.attachments):
        earlier_mode &= (directory / name).stat().st_mode | stat.S_IRWXU
    max_modes = dict.fromkeys(patient_level_names, earlier_mode)
    for name, source in export.attachments.items():
        max_modes[name] &= source.stat().st_mode | stat.S_IRWXU
    return max_modes


def _list_kept_attachments(
    export: Export, earlier_manifest: Manifest | None, existing_names: set[str]
) -> list[str]:
    """Return the attachments of the earlier export that remain in the directory."""
    if earlier_manifest is None:
        return []
    earlier_attachments = set(earlier_manifest["attachments"]) & set(earlier_manifest["files"])
    return sorted((earlier_attachments & existing_names) - set(export.files))


def _declare_files(names: Iterable[str], attachments: Collection[str]) -> dict[str, FileDeclaration]:
    """Return the declaration of each of `names`, and of the manifest."""
    return {
        name: ATTACHMENT if name in attachments else get_file_declaration(name)
        for name in [*names, MANIFEST_FILE]
    }


def _add_index(export: Export, kept_attachments: list[str], kept_names: set[str]) -> Export:
    """Return a copy of `export` with its index, under a name that none of `kept_names` has."""
    if export.index_title is None:
        return export
    index_name = choose_index_name([*kept_names, *export.files])
    declarations = _declare_files(
        [*export.files, *kept_attachments, index_name], [*export.attachments, *kept_attachments]
    )
    index_text = build_index(export.index_title, declarations)
    return replace(export, files=export.files | {index_name: index_text.encode(errors="replace")})


def _build_manifest(
    export: Export, earlier_manifest: Manifest | None, kept_attachments: list[str], identical_names: list[str]
) -> Manifest:
    """Return the new manifest, which still lists the earlier attachments that remain in the directory."""
    checksums = {name: compute_checksum(content) for name, content in export.files.items()}
    attachments = [*export.attachments, *kept_attachments]
    preexisting_names = list(identical_names)
    if earlier_manifest is not None:
        for name in kept_attachments:
            checksums[name] = earlier_manifest["files"][name]
            if name in earlier_manifest["already_there"]:
                preexisting_names.append(name)
    return {
        "format": MANIFEST_FORMAT,
        "format_version": MANIFEST_VERSION,
        **export.summary,
        "files": checksums,
        "file_classes": {
            name: declaration.file_class
            for name, declaration in _declare_files(checksums, attachments).items()
        },
        "attachments": attachments,
        "already_there": preexisting_names,
    }


def _find_identical_files(directory: Path, export: Export, obsolete_names: set[str]) -> list[str]:
    """Return the user's files that already have the content to be written. They remain the user's."""
    identical_names = []
    for name, content in export.files.items():
        path = directory / name
        if name not in obsolete_names and path.is_file() and path.read_bytes() == content:
            identical_names.append(name)
    return identical_names


def write_export(directory: Path, export: Export, earlier_manifest: Manifest | None) -> None:
    """Write an export's files and manifest in place of the earlier export. The caller holds the lock."""
    existing_names = {path.name for path in directory.iterdir()}
    obsolete_names = find_obsolete_files(directory, earlier_manifest, export.files, export.attachments)
    kept_attachments = _list_kept_attachments(export, earlier_manifest, existing_names)
    export = _add_index(export, kept_attachments, existing_names - obsolete_names)
    identical_names = _find_identical_files(directory, export, obsolete_names)
    replaceable_names = {*obsolete_names, *identical_names}
    _require_no_conflict(directory, export.files, replaceable_names)

    manifest = _build_manifest(export, earlier_manifest, kept_attachments, identical_names)
    contents = {name: content for name, content in export.files.items() if name not in identical_names}
    contents[MANIFEST_FILE] = (json.dumps(manifest, indent=2, allow_nan=False) + "\n").encode()
    backup_directory = replace_files(
        directory,
        contents,
        obsolete_names,
        max_modes=_compute_max_modes(directory, export, manifest["file_classes"], obsolete_names),
        keep_backup=MODEL_FILE in obsolete_names and _would_lose_model(directory, export),
    )

    if backup_directory is not None:
        finding = f"{directory} held another model. It was moved, with its results, to {backup_directory}."
        values = {"directory": str(backup_directory)}
        warn(Diagnostic("earlier_model_kept", finding, severity="note", values=values))
    edited_names = sorted((_get_generated_names(earlier_manifest) & existing_names) - replaceable_names)
    if edited_names:
        finding = (
            f"These files changed since the earlier export, so they were kept: {format_names(edited_names)}."
        )
        warn(
            Diagnostic("edited_files_kept", finding, "They describe the earlier run, so move or delete them.")
        )
