"""Replacement of the subgroup and study names that are dates, or that few subjects share."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ..data.disclosure import contains_date
from ..discovery.results import Nested
from ..errors import Diagnostic
from ..messages import Message
from ..validation.results import StudyValidation, Validation

# A column of a study-wise table may be named by one of these and a study.
_STUDY_COLUMN_PREFIXES = ("without ", "sensitivity in ", "specificity in ")


def _build_aliases(table: pd.DataFrame, column: str, min_subject_count: int) -> dict[str, str]:
    """Return a replacement for each name in `table[column]` that must be withheld."""
    subject_counts = table.get("n_subjects", table["n"]).fillna(table["n"])
    levels = zip(table[column], subject_counts, strict=True)
    return {
        name: f"{column} {number} (name withheld)"
        for number, (name, subject_count) in enumerate(levels, 1)
        if subject_count < min_subject_count or contains_date(str(name))
    }


def _rename_levels(table: pd.DataFrame, column: str, aliases: dict[str, str]) -> pd.DataFrame:
    if column not in table:
        return table
    return table.assign(**{column: [aliases.get(name, name) for name in table[column]]})


def _rename_in_text(text: str, aliases: dict[str, str]) -> str:
    """Replace the names where a text quotes them, or starts with one as a label."""
    for name, alias in aliases.items():
        text = text.replace(repr(name), repr(alias))
        if text.startswith(f"{name}: "):
            text = alias + text.removeprefix(name)
    return text


def _rename_in_message(message: Message, aliases: dict[str, str]) -> Message:
    parts = [_rename_in_text(part, aliases) if isinstance(part, str) else part for part in message.parts]
    return Message(*parts)


def _rename_in_diagnostic(diagnostic: Diagnostic, aliases: dict[str, str]) -> Diagnostic:
    values = {
        key: aliases.get(value, value) if isinstance(value, str) else value
        for key, value in diagnostic.values.items()
    }
    return diagnostic.replace_fields(
        finding=_rename_in_message(diagnostic.finding, aliases),
        remedy=_rename_in_message(diagnostic.remedy, aliases),
        values=values,
    )


def _rename_studies(result: StudyValidation, aliases: dict[str, str]) -> StudyValidation:
    column_aliases: dict[str, str] = {}
    for prefix in _STUDY_COLUMN_PREFIXES:
        column_aliases |= {prefix + name: prefix + alias for name, alias in aliases.items()}
    tables: dict[str, Any] = {
        name: _rename_levels(result[name], "study", aliases).rename(columns=column_aliases)
        for name in result
        if isinstance(result[name], pd.DataFrame)
    }
    tables["transfer"] = result.transfer.rename(index=aliases, columns=aliases)
    return replace(
        result,
        **tables,
        warnings=[_rename_in_diagnostic(warning, aliases) for warning in result.warnings],
        shift=_rename_in_text(result.shift, aliases),
    )


def withhold_level_names(result: Any, min_subject_count: int) -> Any:
    """Return a result with numbers for the subgroups and studies that are dates or have too few subjects."""
    if isinstance(result, Validation | StudyValidation) and result.subgroups is not None:
        aliases = _build_aliases(result.subgroups, "subgroup", min_subject_count)
        result = replace(result, subgroups=_rename_levels(result.subgroups, "subgroup", aliases))
    if isinstance(result, Nested) and len(result.combined_studies):  # It includes studies that were dropped.
        table = result.combined_studies
        aliases = _build_aliases(table.assign(n=table["n_samples"]), "study", min_subject_count)
        result = replace(result, combined_studies=_rename_levels(table, "study", aliases))
    if isinstance(result, StudyValidation):
        aliases = _build_aliases(result.per_study, "study", min_subject_count)
        result = _rename_studies(result, aliases)
    return result
