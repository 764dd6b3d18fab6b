"""The printed summaries of a nested validation and of a discovery."""

import pandas as pd

from ..._utils.estimate_format import format_comparator_rows, format_estimate, format_signed_interval
from ..._utils.formatting import pluralize
from ...data.display_names import format_panel_label
from ...discovery.estimates import get_interval_columns
from ...discovery.results import Discovery, Nested
from ...model.accessors import format_feature_names
from ...records import SummaryRows
from ...validation.tables import performance_table
from ..assays import select_other_comparators
from ..outcomes.registry import get_outcome_text
from .model import format_rule_rows


def _format_input_rows(nested: Nested) -> SummaryRows:
    """Return the rows on how the input was read."""
    return [] if nested.data_spec is None else nested.data_spec.get_summary_rows()


def _format_study_rows(nested: Nested) -> SummaryRows:
    """Return a row for each study's held-out estimate, with its panel if the whole study was held out."""
    metric = nested.outcome.metric
    rows = []
    for row in nested.per_study.to_dict("records"):
        text = f"{metric.label} {format_estimate(row, metric.name)}, n = {row['n']}"
        if "panel" in row:
            text += f", {format_panel_label(row['panel'], nested.marker_names) or 'no panel'}"
        rows.append((f"Study {row['study']}", text))
    return rows


def _format_assay_rows(nested: Nested) -> SummaryRows:
    """Return a row for each of several assays alone, with what the combination adds to it."""
    metric = nested.outcome.metric
    rows = []
    for row in nested.per_assay.iloc[:-1].to_dict("records"):
        gain = format_signed_interval(row[f"added_{metric.name}"], row["added_low"], row["added_high"])
        text = f"{metric.label} {format_estimate(row, metric.name)}; the combination adds {gain}"
        rows.append((f"Assay {row['assay']} alone", text))
    return rows


def _format_estimate_rows(nested: Nested) -> SummaryRows:
    """Return the rows on the cohort and on the held-out performance."""
    metric = nested.outcome.metric
    text = get_outcome_text(nested.outcome)
    value, low, high = nested.performance.iloc[0][get_interval_columns(metric.name)]
    label = f"Mean outer {metric.label}"
    if nested.holds_out_studies:
        label = f"Mean {metric.label} of the held-out studies"
    rows = [
        *text.get_cohort_rows(nested.sizes),
        ("Level of evidence", nested.rung),
        (label, f"{value:.3f} (95% CI {low:.3f} to {high:.3f})"),
        *_format_study_rows(nested),
    ]
    # R's pooled value omits the failed splits, and would be biased. It also compares samples across studies.
    if nested.completed_predictions.empty and nested.per_study.empty:
        pooled_value = nested.outer_summary[f"pooled_sample_level_{metric.name}"].iloc[0]
        rows.append((f"Sample-level pooled {metric.label}", f"{pooled_value:.3f}"))
    performance_row = performance_table(nested).to_dict("records")[0]
    return [*rows, *text.get_nested_rows(performance_row, nested.details)]


def _format_split_rows(nested: Nested) -> SummaryRows:
    """Return the rows on how many splits, samples and subjects the estimate covers."""
    summary = nested.outer_summary.iloc[0]
    split_text = f"{summary['valid_splits']:.0f} of {summary['requested_splits']:.0f}"
    if nested.holds_out_studies:
        split_text += ", one for each held-out study"
    if not nested.completed_predictions.empty:
        split_text += f"; the {nested.outcome.metric.label} also covers the rest, completed by the fallback"
    rows = [
        ("Valid outer splits", split_text),
        ("Samples scored", f"{nested.performance['n'].iloc[0]:.0f} of {nested.cohort['samples']}"),
    ]
    if nested.subjects is not None:
        rows.append(
            ("Subjects", f"{nested.cohort['subjects']} {nested.grouping}; no split divides a subject")
        )
    return rows


def _format_selection_rows(nested: Nested) -> SummaryRows:
    """Return the rows on the panels' stability, the comparators and the panel sizes."""
    metric = nested.outcome.metric
    rows = []
    stability = nested.performance["stability"].iloc[0]
    if pd.notna(stability):
        rows.append(
            ("Selection stability", f"{stability:.2f} (0 is random, and 1 is always the same markers)")
        )
    rows += _format_assay_rows(nested)
    rows += format_comparator_rows(select_other_comparators(nested), metric.name)
    if len(nested.size_table):
        size_values = nested.size_table[["panel_size", metric.name]].to_numpy()
        entries = [f"{size:.0f}: {value:.3f}" for size, value in size_values]
        rows.append((f"{metric.label} by panel size", ", ".join(entries)))
    return rows


def summarize_nested(nested: Nested) -> SummaryRows:
    most_frequent = nested.panel_frequency.iloc[0]
    panel_label = format_panel_label(most_frequent["panel"], nested.marker_names) or "empty"
    return [
        *_format_input_rows(nested),
        *_format_estimate_rows(nested),
        *_format_split_rows(nested),
        ("Most frequent panel", f"{panel_label} ({pluralize(most_frequent['count'], 'split')})"),
        *_format_selection_rows(nested),
    ]


def _format_final_panel_rows(discovery: Discovery) -> SummaryRows:
    """Return the rows on the final model's markers, its other inputs and its decision rule."""
    if not discovery.final_panel:
        return [("Final panel", "empty: no marker was selected")]
    model = discovery.final_model
    marker_labels = format_feature_names(model, sorted(discovery.final_panel))
    return [("Final panel", " + ".join(marker_labels)), *format_rule_rows(model, discovery.nested.settings)]


def summarize_discovery(discovery: Discovery) -> SummaryRows:
    nested = discovery.nested
    return [
        *_format_input_rows(nested),
        *_format_final_panel_rows(discovery),
        *_format_estimate_rows(nested),
        *_format_split_rows(nested),
        *_format_selection_rows(nested),
    ]
