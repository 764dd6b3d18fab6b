"""The numbered steps of an assay sheet, from the readings to the scores."""

import numpy as np

from .._utils.formatting import join_words
from ..model.accessors import has_several_assays
from ..model.gate import IMPUTED_WEIGHT_TOLERANCE, compute_input_weights, find_censored_inputs
from ..model.panel_model import PanelModel
from ..model.scale_check import FAR_OUTSIDE_SDS
from ..model.views import list_assay_views
from ..preprocessing.levels import TOO_FEW_READS
from ..scoring import nodes
from ..scoring.expression import QualityLimit, ScoringExpression
from ..scoring.infix import format_number
from .sheet_rounding import RoundedNumbers
from .sheet_units import AssayUnits, SampleLevel, SheetFormatter, SheetInput, SheetUnits, is_function_of_level


def _describe_undetected_values(rule: nodes.MissingIf, quantity: str) -> str:
    if rule.at_most == 0 and rule.above is None and not rule.codes:
        return "A value of zero counts as not detected."
    conditions = []
    if rule.at_most is not None:
        conditions.append(f"of {rule.at_most:g} or less")
    if rule.above is not None:
        conditions.append(f"over {rule.above:g}")
    if rule.codes:
        conditions.append("of exactly " + join_words((f"{code:g}" for code in rule.codes), "or"))
    return f"A {quantity} {join_words(conditions, 'or')} counts as not detected."


def _describe_readings(units: AssayUnits, noun: str) -> str:
    """Return the step that says what to measure, each called a `noun`, and what counts as not detected."""
    assay_count = len(units.measurements)
    quantity = units.measurements[0].quantity
    assays = f"each of the {assay_count} {noun}s" if assay_count > 1 else f"the {noun}"
    marker_rules = []
    reference_rules = []
    for rule in nodes.find_nodes(nodes.MissingIf, *units.marker_values):
        features = {node.feature for node in nodes.find_nodes(nodes.Measurement, rule)}
        if features <= set(units.references):
            reference_rules.append(rule)
        else:
            marker_rules.append(rule)
    sentences = [_describe_undetected_values(rule, quantity) for rule in marker_rules]
    if reference_rules and not marker_rules:
        sentences = ["A reference feature that reads zero counts as not detected."]
    return " ".join([f"Record the {quantity} of {assays}.", *dict.fromkeys(sentences)])


def _describe_level(level: SampleLevel, units: AssayUnits) -> str:
    features = list(level.typical_readings)
    reading = SheetFormatter(level, subject=features[0]).format(level.readings[0])
    role = "reference features" if features[0] in units.references else "markers"
    return (
        f"Compute level = the mean {reading} of the {len(features)} {role}. If some are not detected, use "
        f"level = {level.format_value(level.typical)} + the mean of ({reading} − typical) over the others, "
        "where typical is in the table. If none is detected, give no call."
    )


def _describe_quality_limit(limit: QualityLimit, units: AssayUnits) -> str:
    level = units.level
    if level is not None and limit.quantity == level.shift:
        side = "under" if level.sign > 0 else "over"
        level_limit = level.format_value(level.typical + level.sign * limit.minimum)
        return f"If the level is {side} {level_limit}, give no call ({limit.status})."
    reads_all_assays = set(nodes.find_nodes(nodes.Measurement, limit.quantity)) == set(units.measurements)
    match limit.quantity:
        case nodes.LibraryTotal():
            return f"If the sample has under {limit.minimum:,.0f} reads, give no call."
        case nodes.Aggregate("sum") if reads_all_assays and limit.status == TOO_FEW_READS:
            return f"If the counts add up to under {limit.minimum:,.0f}, give no call."
    quantity = SheetFormatter(level).format(limit.quantity)
    return f"If {quantity} is under {format_number(limit.minimum)}, give no call ({limit.status})."


def _describe_sample_quantities(units: AssayUnits) -> list[str]:
    """Return a step for each quantity that all markers share, such as the level, and for its limits."""
    steps: dict[nodes.Expression, str] = {}
    for total in nodes.find_nodes(nodes.LibraryTotal, *units.marker_values):
        steps[total] = (
            f"Compute total = the sum of the counts of all {len(total.features):,} training features. The "
            "whole library must therefore be measured."
        )
    if units.level is not None:
        steps[units.level.shift] = _describe_level(units.level, units)
    for variable in nodes.find_nodes(nodes.Variable, *units.marker_values):
        if not is_function_of_level(variable):
            steps[variable] = (
                f"Compute {variable.name} = {SheetFormatter(units.level).format(variable.definition)}."
            )
    for limit in units.quality_limits:
        sentence = _describe_quality_limit(limit, units)
        steps[limit.quantity] = f"{steps.get(limit.quantity, '')} {sentence}".lstrip()
    return list(steps.values())


def _format_definition(entry: SheetInput, units: AssayUnits) -> str:
    text = SheetFormatter(units.level, subject=entry.marker).format(entry.definition)
    if entry.subtracts_level:
        return f"{text} − level"
    return f"its {text}" if text == units.measurements[0].quantity else text


def _describe_marker_values(units: AssayUnits) -> list[str]:
    """Return one step that defines every marker's value, or a step for each if they differ."""
    definitions = {entry.name: _format_definition(entry, units) for entry in units.markers}
    distinct_definitions = set(definitions.values())
    if distinct_definitions == {f"its {units.value_name}"}:
        return [f"For each marker, use its {units.value_name} as it is."]
    if len(distinct_definitions) == 1:
        return [f"For each marker, {units.value_name} = {distinct_definitions.pop()}."]
    return [f"For {name}, {units.value_name} = {definition}." for name, definition in definitions.items()]


def _describe_assay(name: str, units: AssayUnits) -> list[str]:
    """Return the steps from one assay's readings to its markers' values. Each starts with any `name`."""
    steps = [
        _describe_readings(units, "feature" if name else "assay"),
        *_describe_sample_quantities(units),
        *_describe_marker_values(units),
    ]
    return [f"Assay “{name}”: {step}" for step in steps] if name else steps


def _describe_assay_failures(model: PanelModel) -> list[str]:
    """Return the gate's rules for each of several assays."""
    sentences = ["If any one of the assays gave no values, give no call."]
    for view in list_assay_views(model):
        if not view.often_undetected:
            sentences.append(
                f"If no marker of assay “{view.assay_names[0]}” was detected, give no call unless its other "
                "features show that the run worked."
            )
    return sentences


def _describe_no_call_rules(model: PanelModel) -> str:
    """Return the gate's rules for the samples that get no call."""
    sentences = _describe_assay_failures(model) if has_several_assays(model) else []
    if not model.self_normalising:  # Otherwise the step for the level has this rule.
        if model.often_undetected:
            sentences.append("If no marker was detected in a valid run, score the sample as usual.")
        else:
            sentences.append("If no marker was detected, give no call.")
    weights = compute_input_weights(model)
    counted_weights = weights * ~find_censored_inputs(model)
    if counted_weights.sum() > model.max_imputed_weight + IMPUTED_WEIGHT_TOLERANCE and len(weights) > 1:
        fractions = (
            f"{name} {weight:.4f}"
            for name, weight in zip(model.input_names, counted_weights, strict=True)
            if weight
        )
        sentences.append(
            "Give no call if the proportions of the model's weight that belong to missing inputs add up to "
            f"over {model.max_imputed_weight:g}. The proportions are {join_words(fractions)}."
        )
    margins = (
        f"{marker} by over {FAR_OUTSIDE_SDS * scale:.4g}"
        for marker, scale, weight in zip(model.input_markers, model.scale, weights, strict=True)
        if marker is not None and weight
    )
    scope = " of one assay" if has_several_assays(model) else ""
    sentences.append(
        f"If every detected marker{scope} lies far outside its valid range ({join_words(margins)}), give no "
        "call unless other features show that the sample is on the right scale."
    )
    return " ".join(sentences)


def _format_scores(score_names: list[str], units: SheetUnits, numbers: RoundedNumbers) -> list[str]:
    """Return the formula of each score, without the terms whose weight is zero."""
    marker_terms = {
        entry.name: f"{assay.value_name}({entry.name})"
        for assay in units.assays.values()
        for entry in assay.markers
    }
    terms = np.array([marker_terms.get(entry.name, f"[{entry.name}]") for entry in units.inputs], object)
    formatter = SheetFormatter(None)
    lines = []
    for name, intercept, weights in zip(score_names, numbers.intercepts, numbers.weights, strict=True):
        is_used = weights != 0
        text = formatter.format_sum(intercept, weights[is_used].tolist(), terms[is_used].tolist())
        lines.append(f"{name} = {text}")
    return lines


def build_scoring_steps(
    model: PanelModel, expression: ScoringExpression, units: SheetUnits, numbers: RoundedNumbers
) -> list[str]:
    """Return the instructions from the readings up to the formulas of the scores."""
    steps = [step for name, assay in units.assays.items() for step in _describe_assay(name, assay)]
    if model.covariates:
        steps.append(
            "For a numeric covariate, use its value as it is. For a category, written as "
            "covariate=category, use 1 if the sample is in that category, and otherwise 0."
        )
    steps.append(
        "If a value is missing or not detected, use the number in the table's column if_missing. If a "
        "value lies outside its valid range, report the result as an extrapolation."
    )
    steps.append(_describe_no_call_rules(model))
    if not np.isnan(numbers.clip_limits).all():
        steps.append("Clip each value to the range given in the table's columns held_from and held_to.")
    return steps + _format_scores(expression.rule.score_names, units, numbers)
