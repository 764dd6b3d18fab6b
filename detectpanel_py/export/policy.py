"""The output policy: which results may be exported, and the class and description of every file.

A shareable file holds no sample or subject id, date, extreme age, or sample-sheet value that fewer than five
subjects share. A patient-level file may hold sample ids and the values that the analysis needs, with subjects
as codes and dates as ranks. `fields.py` selects what may enter either; `shareable.py` narrows that further.
"""

from fnmatch import fnmatchcase
from typing import Literal, NamedTuple, TypeAlias

from ..errors import InputError
from ..messages import Message, refer_to_type
from ..registry import ExportSpec, get_result_type
from ..serialization.codec import get_storage_key
from ..serialization.manifest import MANIFEST_FILE, MODEL_FILE, RESULT_FILE
from ..serialization.sample_files import FINGERPRINT_FILE, HISTORY_SAMPLES_FILE
from .table_descriptions import TABLE_DESCRIPTIONS

FileClass: TypeAlias = Literal["shareable", "patient-level"]
SHAREABLE: FileClass = "shareable"
PATIENT_LEVEL: FileClass = "patient-level"

REPORT_FILE = "report.html"
R_RESULT_FILE = "detectPanel_result.rds"
INDEX_FILE = "README.txt"
# The name of the index, with a number, if a user's file has the usual one.
NUMBERED_INDEX_FILE = "README_{}.txt"


class FileDeclaration(NamedTuple):
    """A file that the package writes.

    Attributes:
        pattern: Its name, or a glob pattern of its names.
        file_class: Whether it may be shared.
        description: What it holds, as the rest of a sentence that starts with its name.
    """

    pattern: str
    file_class: FileClass
    description: str


_SHAREABLE_FILES = {
    REPORT_FILE: "gives the conclusion, the figures and the methods, in any web browser.",
    MODEL_FILE: "holds the locked model, which scores new samples.",
    "assay_sheet.txt": "explains how to score a sample by hand, with a worked example.",
    "assay_sheet.csv": "lists the assays to order, with their weights and valid ranges.",
    MANIFEST_FILE: "records the settings, the diagnostics, the versions and each file's checksum.",
    INDEX_FILE: "is this index.",
    NUMBERED_INDEX_FILE.format("[0-9]*"): "is this index.",
    "figure_[0-9]*.svg": "is a figure of the report.",
    "figure_[0-9]*.pdf": "is a figure of the report.",
    "table_[0-9]*.csv": "is a table of the report.",
    "captions.csv": "gives the section and the caption of each figure and table.",
}
_PATIENT_LEVEL_FILES = {
    **{f"{name}.csv": description for name, description in TABLE_DESCRIPTIONS.items()},
    RESULT_FILE: "holds the whole result, which later steps and new reports read.",
    R_RESULT_FILE: "holds the whole result for R, where readRDS loads it.",
    FINGERPRINT_FILE: "lets a validation recognise samples that the discovery used.",
    HISTORY_SAMPLES_FILE: "lets a validation recognise samples that were used to fit or change the model.",
}
# The index lists the files in this order.
FILE_DECLARATIONS = (
    *(FileDeclaration(pattern, SHAREABLE, text) for pattern, text in _SHAREABLE_FILES.items()),
    *(FileDeclaration(pattern, PATIENT_LEVEL, text) for pattern, text in _PATIENT_LEVEL_FILES.items()),
)
ATTACHMENT = FileDeclaration("*", PATIENT_LEVEL, "is an attachment, whose content was not checked.")


def require_export_spec(result: object) -> ExportSpec:
    """Return how a result is exported.

    Raises:
        InputError: If its class has no export in the registry. A subclass does not inherit one.
    """
    export_spec = get_result_type(result).export
    if export_spec is None or get_storage_key(type(result)) is None:
        raise InputError(
            Message("An object of type ", refer_to_type(result), " cannot be exported."),
            "Pass a model, or the result of a discovery or of a validation.",
        )
    return export_spec


def get_file_declaration(name: str) -> FileDeclaration:
    """Return the declaration of a file that the package generates.

    Raises:
        LookupError: If the file is not declared.
    """
    for declaration in FILE_DECLARATIONS:
        if fnmatchcase(name, declaration.pattern):
            return declaration
    raise LookupError(
        f"The output file {name!r} is not declared. Describe it in export/table_descriptions.py or policy.py."
    )
