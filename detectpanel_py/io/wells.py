"""Control wells and instruments' quality flags in long tables."""

import itertools

import pandas as pd
from pandas.api.typing import SeriesGroupBy

from .._utils.formatting import format_names, pluralize
from ..data import headings
from ..data.headings import NamePattern
from ..errors import Diagnostic, InputError, warn
from ..severity import grade_by_proportion
from .table import RowRule, Table

_SAMPLE_TYPE_HEADING = "sampletype|task|content"
_AMPLIFICATION_STATUS_HEADING = "(throughhole)?amp(lification)?status"
_OLINK_HEADING = NamePattern("npx|quantifiedvalue|olinkid")
_NULISA_HEADING = NamePattern("npq")
# Wells that hold no specimen or no analyte, or that the operator omitted.
_CONTROL_RULES: tuple[RowRule, ...] = (
    (
        _SAMPLE_TYPE_HEADING,
        r"(plate|sample|neg(ative)?|pos(itive)?)[\W_]*(control|ctrl).*|ntc.*|nrt.*|standard.*|std.*"
        r"|(blocked)?ipc|blank|buffer|calibrator|qc|empty|not[\W_]*used",
    ),
    ("assaytype", r".*(ctrl|control)"),
    ("assay", r"(inc(ubation)?|amp(lification)?|ext(ension)?|det(ection)?)[\W_]*(control|ctrl).*"),
    ("omit", "true"),
    ("include", "false"),
)
_CONTROL_SAMPLE_ID = headings.BLANK_WELL | NamePattern(
    r"(nrt|h2o|water)\d*|(neg(ative)?|pos(itive)?|plate)(control|ctrl).*"
)
_QC_FLAG = "(warn|fail|flag).*"
_MAX_REPLICATE_CYCLE_RANGE = 1


def drop_control_wells(table: Table, sample_column: int) -> Table:
    """Return the table without controls, empty wells and omitted wells."""
    is_control = table.match_rows(*_CONTROL_RULES)
    # Beside "Case", a type "Control" or "NC" is a healthy donor. Beside "Sample" or "Unknown", it is not.
    is_specimen = table.match_rows((_SAMPLE_TYPE_HEADING, "sample|unkn.*"))
    is_ambiguous = table.match_rows((_SAMPLE_TYPE_HEADING, "control|ctrl|nc|sc"))
    is_untyped = table.match_rows((_SAMPLE_TYPE_HEADING, ""))
    if is_specimen.any() and (is_specimen | is_ambiguous | is_control | is_untyped).all():
        is_control |= is_ambiguous
    sample_ids = pd.Series(table.get_column(sample_column))
    if table.has_column(_OLINK_HEADING):
        is_control |= sample_ids.str.fullmatch(r"(?i:control[ _]sample.*)|CONTROL").to_numpy(bool)
    if table.has_column(_NULISA_HEADING):
        is_control |= table.match_rows(("target", "mcherry"))  # NULISA's internal control
    control_ids = [
        sample_id for sample_id in sample_ids[~is_control].unique() if sample_id in _CONTROL_SAMPLE_ID
    ]
    if control_ids:
        warn(
            Diagnostic(
                "control_samples_left_out",
                f"The analysis leaves out {pluralize(len(control_ids), 'sample')} named like an assay "
                "control.",
                "Rename any sample that is a specimen.",
                severity="note",
                sample_ids=control_ids,
            )
        )
    is_control |= sample_ids.isin(control_ids).to_numpy()
    if is_control.all():
        raise InputError("The table holds only controls and empty wells.", "Export the samples too.")
    return table.select_rows(~is_control)


def mask_unamplified_wells(table: Table, wells: pd.DataFrame) -> pd.DataFrame:
    """Return `wells` with NaN for the status "No Amp", whose Cq is noise that crossed the threshold."""
    has_value = wells["value"].notna().to_numpy()
    is_unamplified = table.match_rows((_AMPLIFICATION_STATUS_HEADING, r"no[\W_]*amp.*")) & has_value
    is_inconclusive = table.match_rows((_AMPLIFICATION_STATUS_HEADING, "inconclusive")) & has_value
    if is_unamplified.any():
        warn(
            Diagnostic(
                "unamplified_wells",
                f"The status is 'No Amp' for {pluralize(is_unamplified.sum(), 'well')} with a Cq, so that Cq "
                "was read as a non-detect.",
                severity="note",
                sample_ids=wells["sample"][is_unamplified].unique(),
            )
        )
    if is_inconclusive.any():
        warn(
            Diagnostic(
                "inconclusive_wells",
                f"The Cq of {pluralize(is_inconclusive.sum(), 'well')} with the status 'Inconclusive' was "
                "kept.",
                "Inspect their amplification curves.",
                severity=grade_by_proportion(is_inconclusive.sum(), len(wells)),
                sample_ids=wells["sample"][is_inconclusive].unique(),
            )
        )
    return wells.assign(value=wells["value"].mask(is_unamplified))


def warn_flagged_samples(table: Table, sample_ids: list[str]) -> None:
    """Warn of samples that failed Olink's or SomaScan's quality control. `sample_ids` has one id per row."""
    is_flagged = table.match_rows(("qcwarning|sampleqc|rowcheck", _QC_FLAG))
    if is_flagged.any():
        flagged_ids = dict.fromkeys(itertools.compress(sample_ids, is_flagged))
        warn(
            Diagnostic(
                "samples_flagged_by_lab",
                f"The laboratory's quality control flagged {pluralize(len(flagged_ids), 'sample')}.",
                "They were kept, so ask the laboratory whether they are usable.",
                severity=grade_by_proportion(len(flagged_ids), len(set(sample_ids))),
                sample_ids=flagged_ids,
            )
        )


def warn_flagged_assays(table: Table, features: list[str]) -> None:
    """Warn of assays that failed Olink's quality control. `features` has one id per row."""
    is_flagged = table.match_rows(("assayqc|assaywarning", _QC_FLAG))
    if is_flagged.any():
        flagged_features = dict.fromkeys(itertools.compress(features, is_flagged))
        warn(
            Diagnostic(
                "assays_flagged_by_lab",
                f"The laboratory's quality control flagged these assays: {format_names(flagged_features)}.",
                "They were kept, so check them before they enter a panel.",
                values={"assay_count": len(flagged_features)},
            )
        )


def warn_discordant_replicates(replicates: SeriesGroupBy) -> None:
    """Warn where the Ct values of replicate wells, grouped by feature and sample, disagree."""
    detected_count = replicates.count()
    is_partly_detected = (detected_count > 0) & (detected_count < replicates.size())
    has_wide_range = replicates.max() - replicates.min() > _MAX_REPLICATE_CYCLE_RANGE
    masks_by_finding = {
        "only some wells have a Ct, and those were used": is_partly_detected,
        "the wells differ by more than one cycle": has_wide_range,
    }
    for finding, mask in masks_by_finding.items():
        pairs = [f"{feature} in {sample}" for feature, sample in mask.index[mask]]
        if pairs:
            warn(
                Diagnostic(
                    "discordant_replicate_wells",
                    f"Replicate wells were averaged. For {pluralize(len(pairs), 'value')}, {finding}.",
                    "Check those wells.",
                    severity=grade_by_proportion(len(pairs), len(mask)),
                    confidential_details=f"They are {format_names(pairs, 3)}.",
                )
            )
