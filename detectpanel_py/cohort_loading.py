"""The loading of a cohort's measurements: exclusions, leaking features and each assay's scale."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ._utils.formatting import format_names
from .data.alignment import AlignedSamples
from .data.assay import Assay
from .data.assay_names import label_assay_messages, qualify_feature, select_assay_features, strip_assay_name
from .data.assay_spec import AssaySpec
from .data.dropped_samples import format_absent_assay_reason
from .data.exclusion import apply_exclusions
from .data.quality import NO_VALUES_REASON, flag_empty_samples
from .data.scale import resolve_assay_spec
from .data.source import MatrixSource
from .data.stacking import stack_assays
from .diagnostics.clinical_features import check_no_clinical_features
from .diagnostics.target_leakage import OUTCOME, find_leaking_features
from .errors import Diagnostic, InputError, warn
from .messages import Argument, Message
from .outcomes.encoding import OutcomeArguments


@dataclass(frozen=True)
class CohortOptions(OutcomeArguments):
    """The settings that determine a cohort's samples, features and scale. `config.groups` documents each."""

    groups: Any = None
    exclude: tuple[str, ...] = ()
    exclude_regex: str | None = None
    batch: str | None = None
    study: str | None = None
    covariates: tuple[str, ...] = ()
    preset: str | None = None
    layer: str | None = None
    transform_method: str = "none"
    prior_count: float | None = None
    missing_is_low: bool = False
    force: tuple[str, ...] = ()
    features: tuple[str, ...] | None = None

    def select_assay(self, assay_name: str) -> "CohortOptions":
        """Return the options of one of several assays, with the feature ids that it has alone."""
        values = {name: value[assay_name] for name, value in vars(self).items() if isinstance(value, dict)}
        for name in ("exclude", "force", "features"):
            features = values.get(name, getattr(self, name)) or ()
            values[name] = tuple(map(strip_assay_name, select_assay_features(features, assay_name)))
        return replace(self, **values)


class LoadedAssay(NamedTuple):
    """The recoded measurements of a cohort, and what was resolved while they were read."""

    assay: Assay
    spec: AssaySpec
    excluded: pd.DataFrame
    empty_reasons: np.ndarray  # for each sample, why it has no usable values; otherwise ""
    specs_by_assay: dict[str, AssaySpec]


def load_assay(
    aligned: AlignedSamples,
    y: np.ndarray,
    outcome_columns: list[Hashable],
    options: CohortOptions,
    check_clinical: bool,
) -> LoadedAssay:
    """Load one assay without its excluded features, check its scale, and recode its undetected values."""
    assay, excluded = _load_markers(aligned, y, outcome_columns, options)
    if check_clinical:
        check_no_clinical_features(assay, options.force, aligned.metadata.columns)
    spec = resolve_assay_spec(
        assay,
        options.preset,
        options.transform_method,
        options.missing_is_low,
        options.layer,
        prior_count=options.prior_count,
    )
    assay = spec.recode(assay)
    is_empty = flag_empty_samples(assay, options.transform_method, options.missing_is_low)
    return LoadedAssay(assay, spec, excluded, np.where(is_empty, NO_VALUES_REASON, "").astype(object), {})


def load_assays(
    aligned: AlignedSamples,
    y: np.ndarray,
    outcome_columns: list[Hashable],
    options: CohortOptions,
    check_clinical: bool,
) -> LoadedAssay:
    """Run `load_assay` on each of several assays, under the ids that it has alone, and join the results."""
    assays = {}
    specs = {}
    excluded_tables = []
    empty_reasons = np.full(len(y), "", object)
    for name, assay in aligned.source.joined_assays.items():
        source = MatrixSource.from_assay(replace(assay, features=assay.features.map(strip_assay_name)))
        with label_assay_messages(name):
            loaded = load_assay(
                aligned._replace(source=source),
                y,
                outcome_columns,
                options.select_assay(name),
                check_clinical,
            )
        qualify = partial(qualify_feature, name)
        assays[name] = replace(loaded.assay, features=loaded.assay.features.map(qualify))
        specs[name] = loaded.spec
        excluded_tables.append(loaded.excluded.assign(feature=loaded.excluded["feature"].map(qualify)))
        empty_reasons[loaded.empty_reasons != ""] = format_absent_assay_reason(name)
    excluded = pd.concat(excluded_tables, ignore_index=True)
    return LoadedAssay(stack_assays(assays), AssaySpec("untransformed"), excluded, empty_reasons, specs)


def _load_markers(
    aligned: AlignedSamples, y: np.ndarray, outcome_columns: list[Hashable], options: CohortOptions
) -> tuple[Assay, pd.DataFrame]:
    """Return the assay without excluded and leaking features, and the table of those with their reasons."""
    feature_indices, excluded = apply_exclusions(
        aligned.source.features, options.exclude, options.exclude_regex
    )
    if len(feature_indices) == 0:
        raise InputError(
            "Every feature is excluded.",
            Message(
                "Exclude fewer features with ", Argument("exclude"), " and ", Argument("exclude_regex"), "."
            ),
        )
    assay = aligned.source.load(feature_indices, aligned.sample_indices)
    reasons = find_leaking_features(assay, aligned.metadata, y, outcome_columns)
    leaks = _select_leaks_to_drop(assay.features, reasons, options)
    if not leaks:
        return assay, excluded
    _warn_leaks(leaks)
    leak_table = pd.DataFrame(leaks.items(), columns=excluded.columns)
    remaining_indices = np.flatnonzero(~assay.features.isin(leaks))
    return assay.take(remaining_indices), pd.concat([excluded, leak_table], ignore_index=True)


def _select_leaks_to_drop(features: pd.Index, reasons: np.ndarray, options: CohortOptions) -> dict[str, str]:
    """Return the reason for each leaking feature to drop. `reasons` is empty text for the other features.

    A copy of the outcome is always dropped. A copy of another column is kept if the user names it.
    """
    leaks = {features[index]: reasons[index] for index in np.flatnonzero(reasons != "")}
    forced_leaks = [name for name in options.force if leaks.get(name) == OUTCOME]
    if forced_leaks:
        raise InputError(
            f"A feature that restates the outcome cannot be a marker: {format_names(forced_leaks)}.",
            Message("Remove it from ", Argument("force"), "."),
        )
    named_features = {*options.force, *(options.features or ())}
    leaks = {
        name: reason for name, reason in leaks.items() if reason == OUTCOME or name not in named_features
    }
    if len(leaks) == len(features):
        raise InputError(
            "Every feature is also a column of the sample sheet, so markers cannot be distinguished from "
            "clinical variables.",
            Message("Name the markers in ", Argument("markers"), ", or remove them from the sample sheet."),
        )
    return leaks


def _warn_leaks(leaks: dict[str, str]) -> None:
    outcome_copies = [name for name, reason in leaks.items() if reason == OUTCOME]
    if outcome_copies:
        finding = (
            "The matrix holds the outcome itself as a feature, which was left out: "
            f"{format_names(outcome_copies)}."
        )
        warn(
            Diagnostic(
                "feature_restates_outcome",
                finding,
                "Remove the outcome from the matrix, and check that no other feature was derived from it.",
            )
        )
    metadata_copies = [name for name, reason in leaks.items() if reason != OUTCOME]
    if metadata_copies:
        finding = (
            "Features that repeat a column of the sample sheet were left out: "
            f"{format_names(metadata_copies)}."
        )
        remedy = Message(
            "To use such a feature in the model, name it in ",
            Argument("covariates"),
            ", ",
            Argument("force"),
            " or ",
            Argument("features"),
            ".",
        )
        warn(Diagnostic("feature_restates_metadata", finding, remedy, severity="note"))
