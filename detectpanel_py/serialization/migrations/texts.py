"""Migration of plain-text warnings and findings, in which earlier releases quoted sample ids."""

import re
from collections.abc import Collection, Iterable

import pandas as pd

from ...errors import Diagnostic

_LEGACY_WARNING_CODE = "earlier_release"
# A string as `repr` writes it. An apostrophe inside a word does not open one.
_QUOTED_NAME = re.compile(r"""(?<!\w)('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")""")


def _migrate_warning(text: str, public_names: Collection[str]) -> Diagnostic:
    """Return a diagnostic with every quoted name, except `public_names`, in `confidential_details`."""
    quoted_public_names = {repr(name) for name in public_names}
    removed_names = []

    def redact_name(match: re.Match[str]) -> str:
        if match[0] in quoted_public_names:
            return match[0]
        removed_names.append(match[0])
        return "[removed]"

    finding = _QUOTED_NAME.sub(redact_name, text)
    details = f"Removed: {', '.join(removed_names)}." if removed_names else ""
    return Diagnostic(_LEGACY_WARNING_CODE, finding, confidential_details=details)


def migrate_warnings(warnings: Iterable[str], feature_names: Collection[str]) -> list[Diagnostic]:
    """Return stored warnings as diagnostics whose text quotes only `feature_names`."""
    return [
        warning if isinstance(warning, Diagnostic) else _migrate_warning(warning, feature_names)
        for warning in warnings
    ]


def remove_quoted_names(text: str, public_names: Collection[str] = ()) -> str:
    """Return text that was not written as a `Diagnostic`, quoting no names but `public_names`."""
    return str(_migrate_warning(str(text), public_names))


def _has_legacy_warning(warnings: Iterable[Diagnostic]) -> bool:
    """Return whether a result may quote ids in its other texts: each such text was also a warning."""
    return any(warning.code == _LEGACY_WARNING_CODE for warning in warnings)


def redact_legacy_independence(independence: str, warnings: list[Diagnostic]) -> str:
    """Return the `independence` text of a validation without the ids that an earlier release quoted."""
    if not _has_legacy_warning(warnings):
        return independence
    return remove_quoted_names(independence)


def redact_legacy_design_table(table: pd.DataFrame, warnings: list[Diagnostic]) -> pd.DataFrame:
    """Return the table of a design check without the sample-sheet values that an earlier release quoted."""
    if not _has_legacy_warning(warnings):
        return table
    findings = []
    for check, finding in zip(table["check"], table["finding"], strict=True):
        column_name = check.partition("confounding: ")[2]
        findings.append(remove_quoted_names(finding, [column_name]) if column_name else finding)
    return table.assign(finding=findings)
