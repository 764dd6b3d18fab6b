"""The arguments of `combine_studies`, by study, and messages that name the study they concern."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd

from ..._utils.formatting import format_names, format_unknown_names
from ..._utils.names import format_label, normalize_label
from ...data.missing_codes import is_missing_code
from ...data.source import is_anndata
from ...errors import InputError, collect_warnings
from ...messages import (
    CONTAINER_TYPE,
    Argument,
    InterfaceText,
    Message,
    MessagePart,
    format_cli_value,
    format_r_value,
    refer_to_type,
)
from ...preprocessing.study_source import format_column_name

_STUDIES_REMEDY = Message(
    "Give each study as ",
    CONTAINER_TYPE,
    ", or as a matrix with its sample sheet: ",
    InterfaceText(
        python='{"first": (matrix, sample_sheet), "second": ...}',
        r="list(first = list(matrix, sample_sheet), second = ...)",
        cli="--matrix STUDY=FILE --metadata STUDY=FILE",
    ),
    ".",
)
FEATURE_MAPS = InterfaceText(python="`feature_maps`", r="`feature_maps`", cli="--feature-map")
_BY_STUDY = InterfaceText(python="a dict by study name", r="a list named by study", cli="STUDY=VALUE")
_SAMPLE_ID_REMEDY = Message(
    InterfaceText(
        python="Make the matrix's sample ids the index of the sample sheet.",
        r="Make the matrix's sample ids the row names of the sample sheet.",
        cli="Name the sample sheet's column of the matrix's sample ids with --sample-id.",
    )
)


def list_studies(studies: Any) -> dict[str, tuple[Any, Any]]:
    """Return the matrix and the sample sheet of each study, by name. An AnnData's sample sheet is None."""
    if isinstance(studies, Mapping):
        names = [format_label(name).strip() for name in studies]
        entries = list(studies.values())
    elif isinstance(studies, list | tuple):
        names = [str(index + 1) for index in range(len(studies))]
        entries = list(studies)
    else:
        cause = Message("The studies are in an object of type ", refer_to_type(studies), ".")
        raise InputError(cause, _STUDIES_REMEDY)
    _check_study_names(names)
    return {name: _unpack_study(name, entry) for name, entry in zip(names, entries, strict=True)}


def _check_study_names(names: list[str]) -> None:
    if len(names) < 2:
        raise InputError(f"At least two studies are needed, but there are {len(names)}.", _STUDIES_REMEDY)
    keys = pd.Index([normalize_label(format_column_name(name)) for name in names])
    if keys.has_duplicates:
        similar_names = pd.Index(names)[keys.duplicated(keep=False)]
        raise InputError(
            f"The study names {format_names(similar_names)} would be read as one name.", "Rename one of them."
        )
    for name in filter(is_missing_code, names):
        raise InputError(f"The study name {name!r} would be read as a missing value.", "Rename the study.")


def _unpack_study(name: str, entry: Any) -> tuple[Any, Any]:
    if is_anndata(entry):
        return entry, None
    if isinstance(entry, Mapping):  # A pair from R may have names, in any order.
        entry = [entry[key] for key in sorted(entry, key=lambda key: key == "metadata")]
    if not isinstance(entry, list | tuple) or len(entry) != 2:
        cause = Message(
            f"Study {name!r} is not a matrix with a sample sheet, but of type ", refer_to_type(entry), "."
        )
        raise InputError(cause, _STUDIES_REMEDY)
    matrix, metadata = entry
    if not isinstance(metadata, pd.DataFrame | pd.Series) and not (metadata is None and is_anndata(matrix)):
        raise InputError(f"Study {name!r} has no sample sheet.", _STUDIES_REMEDY)
    return matrix, metadata


def index_by_study(values: Any, names: list[str], argument: str) -> dict[str, Any]:
    """Return an argument that is given by study name, or in the studies' order, as a dict by name."""
    if values is None:
        return {}
    if isinstance(values, list | tuple) and len(values) == len(names):
        return dict(zip(names, values, strict=True))
    remedy = Message("Give it as ", _BY_STUDY, f". The studies are {format_names(names)}.")
    if not isinstance(values, Mapping | pd.Series):
        raise InputError(Message(Argument(argument), " is of type ", refer_to_type(values), "."), remedy)
    by_name = {format_label(name).strip(): value for name, value in values.items()}
    unknown_names = [name for name in by_name if name not in names]
    if unknown_names:
        unknown = format_unknown_names(unknown_names, names)
        raise InputError(Message(Argument(argument), f" has names that are not studies: {unknown}."), remedy)
    return by_name


def refer_to_preset(study: str, preset: str) -> InterfaceText:
    """Return the argument that gives `study` this preset."""
    return InterfaceText(
        python=f"presets={{{study!r}: {preset!r}}}",
        r=f"presets = list({format_r_value(study)} = {format_r_value(preset)})",
        cli=f"--preset {format_cli_value(f'{study}={preset}')}",
    )


def _respell_arguments(message: Message, study: str) -> Message:
    """Return a message about one matrix with the arguments that `combine_studies` has for it."""

    def respell(part: MessagePart) -> MessagePart:
        if part == Argument("feature_map"):
            return FEATURE_MAPS
        if not isinstance(part, Argument) or part.name != "preset":
            return part
        if part.value is None:
            return InterfaceText(python="`presets`", r="`presets`", cli="--preset")
        return refer_to_preset(study, part.value)

    return Message(*map(respell, message.parts))


@contextmanager
def attribute_to_study(study: str) -> Iterator[None]:
    """Name `study` in the errors and diagnostics of the block, with remedies that apply to it."""
    prefix = f"Study {study!r}: "
    with collect_warnings(prefix) as diagnostics:
        try:
            yield
        except InputError as error:
            remedy = _SAMPLE_ID_REMEDY if error.argument == "sample_id" else error.remedy
            cause = Message(prefix, _respell_arguments(error.cause, study))
            raise InputError(cause, _respell_arguments(remedy, study)) from None
        finally:
            diagnostics[:] = [
                diagnostic.replace_fields(remedy=_respell_arguments(diagnostic.remedy, study))
                for diagnostic in diagnostics
            ]
