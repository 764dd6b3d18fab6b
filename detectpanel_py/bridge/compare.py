"""`compare_with_r`: run a discovery here and in R's detectPanel, and report where they differ and why.

`original` is imported inside functions, because importing it starts R.
"""

from __future__ import annotations

import time
import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..cohort import Cohort
from ..config.settings import Settings
from ..data.alignment import build_sample_table
from ..data.identifiers import get_column
from ..data.source import open_source
from ..discovery.inputs import read_cohort
from ..discovery.results import Discovery
from ..discovery.setting_catalog import R_SETTING_NAMES
from ..discovery.settings import resolve_settings
from ..discovery.signatures import add_setting_parameters
from ..discovery.workflow import run_discovery
from ..errors import InputError, PanelWarning, ScaleError, collect_warnings
from ..messages import Argument, Message, MessagePart, join_phrases
from ..records import Record, stored_as
from ..selection.context import SelectionContext
from ..types import Column, Label, Matrix, Metadata
from .conventions import format_r_label
from .differences import Difference, compute_differences, find_unequal_fields
from .known_differences import (
    LOCALE_CAUSE,
    SCALE_CAUSE,
    SMALL_FOLD_CAUSE,
    apply_r_auc_rules,
    find_known_causes,
    remove_known_causes,
)

# The settings that the original lacks, but that leave a comparison possible.
_COMPARABLE_ADDITIONS = ("layer", "preset", "groups", "missing_is_low", "n_jobs", "progress")


@stored_as("Comparison")
@dataclass(repr=False, eq=False)
class Comparison(Record):
    """A field-by-field comparison of a discovery in this package and in R's detectPanel.

    Attributes:
        agrees: True unless a field differs for a reason that is neither documented nor R's locale.
        table: A row for each `field`: `same`, `status` ("same", "documented", "locale" or "differs"),
            `largest_difference` and `detail`.
        causes: The causes of the documented and locale differences.
        python_result: This package's discovery; None if it failed.
        r_result: The original's discovery, or its message under `error` if it failed.
        python_seconds: The run time of this package.
        r_seconds: The run time of the original.
    """

    title = "Comparison with R's detectPanel"
    agrees: bool
    table: pd.DataFrame
    causes: list[str]
    python_result: Discovery | None
    r_result: dict[str, Any]
    python_seconds: float
    r_seconds: float

    def summary(self) -> dict[str, Any]:
        """Return the verdict, its causes, the run times and the fields that differ, by name."""
        summary = {name: self[name] for name in ("agrees", "causes", "python_seconds", "r_seconds")}
        summary["differences"] = self.table[~self.table["same"]].reset_index(drop=True)
        return summary


class _Inputs(NamedTuple):
    """The data arguments of a discovery."""

    counts: Any
    metadata: Any
    outcome: Any
    positive: Any


class _PythonRun(NamedTuple):
    cohort: Cohort
    result: Any  # a `Discovery`, or {"error": message}
    seconds: float
    has_scale_error: bool


@add_setting_parameters(positional=True)
def compare_with_r(
    counts: Matrix,
    metadata: Metadata | None = None,
    outcome: Column | None = None,
    positive: Label | None = None,
    **kwargs: Any,
) -> Comparison:
    """Run `discover_panel` here and in the installed original, R's detectPanel, and compare every field.

    If fields differ and the input holds something that this package treats differently by design, both run
    again without it. Only a difference that then vanishes counts as documented, or as due to R's locale. The
    original can take minutes for each run.

    Args:
        counts: Measurements: a DataFrame in either orientation, or an AnnData.
        metadata: A row for each sample. An AnnData brings its own.
        outcome: The metadata column with the two classes.
        positive: The class to detect. It may be omitted where it is evident, as with 0 and 1.
        **kwargs: The settings, by name.

    Returns:
        The verdict (`agrees`), a `table` of the fields, both results and both times.

    Examples:
        >>> small = {"candidate_n": 4, "outer_v": 2, "outer_repeats": 1, "inner_v": 2, "inner_repeats": 1}
        >>> counts = (2**expression).round()
        >>> dp.compare_with_r(counts, metadata, "group", "BCR/ABL", min_auc=0.6, **small).agrees
        True
    """
    settings = resolve_settings(**kwargs)
    _require_comparable(settings)
    from . import original

    inputs = _Inputs(counts, metadata, outcome, positive)
    python_run = _run_in_python(inputs, settings)
    r_arguments = _build_r_arguments(_convert_inputs_for_r(inputs, python_run.cohort, settings), settings)
    r_result, r_seconds = original.run_original(r_arguments)

    differences = compute_differences(python_run.result, r_result)
    causes: list[str] = []
    unexplained = differences
    if find_unequal_fields(differences):
        causes, unexplained = _explain_differences(python_run, r_arguments, r_result, settings)
    explained_status = "locale" if causes == [LOCALE_CAUSE] else "documented"
    return Comparison(
        agrees=not find_unequal_fields(unexplained),
        table=_build_status_table(differences, unexplained, explained_status),
        causes=causes,
        python_result=None if "error" in python_run.result else python_run.result,
        r_result=r_result,
        python_seconds=python_run.seconds,
        r_seconds=r_seconds,
    )


def _require_comparable(settings: Settings) -> None:
    """Raise `InputError` if the settings ask for a feature that the original lacks."""
    defaults = resolve_settings().to_dict()
    comparable_names = {*R_SETTING_NAMES, *_COMPARABLE_ADDITIONS}
    unsupported: list[MessagePart] = [
        Argument(name)
        for name, value in settings.to_dict().items()
        if name not in comparable_names and value != defaults.get(name)
    ]
    # Each of these changes other settings too.
    if settings.assays:
        unsupported = ["several assays"]
    elif Argument("study") in unsupported:
        unsupported = [Argument("study")]
    elif Argument("strategy") in unsupported:
        unsupported = [Argument("strategy", settings.strategy.name)]
    if len(settings.model.sizes) > 1:
        unsupported.append("several panel sizes")
    if settings.assay.transform_method == "ct":
        unsupported.append("Ct values")
    if unsupported:
        raise InputError(
            Message(
                "R's detectPanel does not support ",
                join_phrases(unsupported),
                ", so there is nothing to compare.",
            ),
            "Use one matrix, and only settings that it has.",
        )


def _try_discovery(cohort: Cohort, settings: Settings) -> Any:
    """Return the discovery, or {"error": message} if it fails."""
    try:
        return run_discovery(SelectionContext(cohort, settings))
    except InputError as error:
        return {"error": str(error)}


def _try_discovery_silently(inputs: _Inputs, settings: Settings) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PanelWarning)
        return _try_discovery(read_cohort(*inputs, settings), settings)


def _run_in_python(inputs: _Inputs, settings: Settings) -> _PythonRun:
    """Run the discovery twice, and time the second run, since the first also loads the kernels."""
    from . import original

    with collect_warnings() as diagnostics:
        try:
            cohort = read_cohort(*inputs, settings)
        except ScaleError as error:  # The original accepts any scale, so this is a difference to report.
            cohort = read_cohort(*inputs, settings.replace(preset=None, transform_method="none"))
            original.require_original()
            return _PythonRun(cohort, {"error": str(error)}, seconds=0.0, has_scale_error=True)
        original.require_original()
        result = _try_discovery(cohort, settings)
        if "error" not in result:
            diagnostics += result.warnings
    start_time = time.perf_counter()
    _try_discovery_silently(inputs, settings)
    return _PythonRun(cohort, result, time.perf_counter() - start_time, has_scale_error=False)


def _convert_inputs_for_r(inputs: _Inputs, cohort: Cohort, settings: Settings) -> _Inputs:
    """Return the same data as a features x samples table, and an outcome column that is indexed by id."""
    sample_table = build_sample_table(inputs.counts, inputs.metadata, settings.data.sample_id)
    source = open_source(inputs.counts, settings.assay.layer, samples=sample_table.index)
    labels = get_column(sample_table, inputs.outcome, "outcome").rename(cohort.outcome_name)
    positive = None if inputs.positive is None else format_r_label(cohort.outcome.labels[1])
    return _Inputs(source.load().to_frame(), labels.to_frame(), cohort.outcome_name, positive)


def _build_r_arguments(inputs: _Inputs, settings: Settings) -> dict[str, Any]:
    arguments = inputs._asdict() | {name: settings.get_value(name) for name in R_SETTING_NAMES}
    arguments["sample_id"] = None  # The metadata are indexed by id.
    # R rejects a preset's threshold of minus infinity.
    arguments["detection_threshold"] = max(settings.assay.detection_threshold, 0)
    return arguments


def _run_without_known_causes(cohort: Cohort, settings: Settings) -> tuple[Any, dict[str, Any]]:
    """Return the Python result and the R result for an input that both read alike."""
    from . import original

    counts, metadata = remove_known_causes(cohort)
    inputs = _Inputs(counts, metadata, cohort.outcome_name, positive="1")
    settings = settings.replace(
        sample_id=None,
        exclude=(),
        exclude_regex=None,
        layer=None,
        groups=False,
        preset="counts",  # A preset turns off the scale check.
        missing_is_low=False,
    )
    python_result = _try_discovery_silently(inputs, settings)
    r_result, _ = original.run_original(_build_r_arguments(inputs, settings), code_point_order=True)
    return python_result, r_result


def _list_panel_names(result: Any) -> list[str]:
    return [] if "error" in result else result["nested"]["panel_frequency"]["panel"].tolist()


def _explain_differences(
    python_run: _PythonRun, r_arguments: dict[str, Any], r_result: dict[str, Any], settings: Settings
) -> tuple[list[str], dict[str, Difference]]:
    """Return the known causes that apply to the input, and the differences that remain without them."""
    from . import original

    cohort = python_run.cohort
    python_result = python_run.result
    causes = find_known_causes(cohort, r_arguments["metadata"].iloc[:, 0], r_result)
    if python_run.has_scale_error:
        causes.append(SCALE_CAUSE)
    names = [*cohort.assay.features, *_list_panel_names(python_result), *_list_panel_names(r_result)]
    if not original.sorts_by_code_point(names):
        causes.append(LOCALE_CAUSE)

    if causes == [LOCALE_CAUSE]:
        r_result, _ = original.run_original(r_arguments, code_point_order=True)
    elif causes:
        python_result, r_result = _run_without_known_causes(cohort, settings)
    unequal_fields = find_unequal_fields(compute_differences(python_result, r_result))
    unexplained = compute_differences(apply_r_auc_rules(python_result), r_result)
    if find_unequal_fields(unexplained) < unequal_fields:
        causes.append(SMALL_FOLD_CAUSE)
    return causes, unexplained


def _build_status_table(
    differences: dict[str, Difference], unexplained: dict[str, Difference], explained_status: str
) -> pd.DataFrame:
    """Return `Comparison.table`, from the differences with and without the known causes."""
    unexplained_fields = find_unequal_fields(unexplained)
    # If only one side finished the second run, that run explains no field.
    second_run_failed = "completed" in unexplained_fields
    rows = []
    for field in dict.fromkeys([*differences, *sorted(unexplained_fields)]):
        max_difference, detail = differences.get(field, Difference(np.nan, ""))
        if field in unexplained_fields:
            status = "differs"
            detail = detail or f"without the known causes, {unexplained[field].detail}"
        elif not detail:
            status = "same"
        else:
            status = "differs" if second_run_failed else explained_status
        rows.append((field, status == "same", status, max_difference, detail))
    return pd.DataFrame(rows, columns=["field", "same", "status", "largest_difference", "detail"])
