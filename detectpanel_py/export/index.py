"""The index of an export: which file to open first, what each file holds, and which may be shared."""

import itertools
import textwrap
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import partial

from ..data.disclosure import MIN_SUBJECT_COUNT
from .policy import (
    ATTACHMENT,
    FILE_DECLARATIONS,
    INDEX_FILE,
    NUMBERED_INDEX_FILE,
    PATIENT_LEVEL,
    REPORT_FILE,
    SHAREABLE,
    FileClass,
    FileDeclaration,
)

_PARAGRAPH_WIDTH = 100
_MAX_NAME_WIDTH = 36  # An attachment's longer name does not widen the column.
_HEADINGS: dict[FileClass, str] = {
    SHAREABLE: "Files that may be shared",
    PATIENT_LEVEL: "Patient-level files: share these only as you would share patient data",
}
_EXPLANATIONS: dict[FileClass, str] = {
    SHAREABLE: (
        "These files hold no sample id, subject id or date, and no sample-sheet value that fewer than "
        f"{MIN_SUBJECT_COUNT} subjects have. Names of features, columns, classes and cohorts appear as they "
        "were given."
    ),
    PATIENT_LEVEL: "These files may hold sample ids, and each sample's outcome, predictions and values.",
}
# The file to open is the first of these that the export has, or else its first table.
_FIRST_FILES = (
    REPORT_FILE,
    "validation_performance.csv",
    "temporal_performance.csv",
    "studies_pooled.csv",
    "nested_performance.csv",
)
_FOOTER = (
    "A file that is not listed here is not part of this export. To edit a listed file, work on a copy: "
    "later steps check the files against their checksums."
)


def choose_index_name(taken_names: Iterable[str]) -> str:
    """Return `INDEX_FILE` or its first numbered variant that is not taken, in any letter case."""
    taken_keys = {name.casefold() for name in taken_names}
    candidates = itertools.chain([INDEX_FILE], map(NUMBERED_INDEX_FILE.format, itertools.count(2)))
    return next(name for name in candidates if name.casefold() not in taken_keys)


def is_index_name(name: str) -> bool:
    """Return whether `choose_index_name` may return `name`."""
    return name == INDEX_FILE or fnmatchcase(name, NUMBERED_INDEX_FILE.format("[0-9]*"))


def _format_heading(text: str, underline: str = "-") -> str:
    return f"{text}\n{underline * len(text)}"


def _describe_first_file(names: list[str], declarations: Mapping[str, FileDeclaration]) -> str:
    patient_level_names = [name for name in names if declarations[name].file_class == PATIENT_LEVEL]
    first_name = next(name for name in [*_FIRST_FILES, *patient_level_names] if name in names)
    return f"Open {first_name} first. It {declarations[first_name].description}"


def build_index(title: str, declarations: Mapping[str, FileDeclaration]) -> str:
    """Return the index of the files in `declarations`, which are keyed by file name."""
    order = [*FILE_DECLARATIONS, ATTACHMENT]
    names = sorted(declarations, key=lambda name: (order.index(declarations[name]), name))
    name_width = min(max(map(len, names)), _MAX_NAME_WIDTH)
    fill = partial(textwrap.fill, width=_PARAGRAPH_WIDTH, break_on_hyphens=False)
    paragraphs = [_format_heading(title, "="), fill(_describe_first_file(names, declarations))]
    for file_class, heading in _HEADINGS.items():
        lines = [
            f"{name:{name_width}}  {declarations[name].description}"
            for name in names
            if declarations[name].file_class == file_class
        ]
        paragraphs += [_format_heading(heading), fill(_EXPLANATIONS[file_class]), "\n".join(lines)]
    return "\n\n".join([*paragraphs, fill(_FOOTER)]) + "\n"
