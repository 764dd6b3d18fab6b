"""Validators of settings and other arguments.

A validator takes an argument's name and value. It returns the value in its canonical type, or raises an
`InputError` that names the argument.
"""

import math
from collections.abc import Callable, Collection, Iterable
from functools import partial
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from .._utils.names import coerce_names
from ..errors import InputError
from ..messages import Argument, Message, refer_to_type, refer_to_value

Validator: TypeAlias = Callable[[str, Any], Any]

MAX_PANEL_SIZE = 50
#: The value of `reference_features` that selects a self-normalising panel.
PANEL_REFERENCE = "panel"
_AUTO_REFERENCE_COUNT = 3
_MAX_REPEAT_COUNT = 10_000
_MAX_SEED = 2**31 - 1  # R's largest integer
_MAX_TIME = 1e300  # Any finite time.
_WEIGHT_SUM_TOLERANCE = 1e-8


def _build_value_error(name: str, value: Any, remedy: str) -> InputError:
    return InputError(Message(Argument(name), " is ", refer_to_value(value), "."), remedy)


def _is_number_in_range(value: Any, minimum: float, maximum: float) -> bool:
    if isinstance(value, bool) or not isinstance(value, Real):
        return False
    return minimum <= float(value) <= maximum


def _format_range(minimum: float, maximum: float) -> str:
    if maximum == math.inf:
        return f" of at least {minimum}" if minimum > -math.inf else ""
    lower_text = f" from {minimum}" if minimum > -math.inf else ""
    return f"{lower_text} up to {maximum}"


def validate_number(name: str, value: Any, minimum: float = -math.inf, maximum: float = math.inf) -> float:
    """Return `value` as a float in the closed interval from `minimum` to `maximum`. Reject NaN and bool."""
    if not _is_number_in_range(value, minimum, maximum):
        raise _build_value_error(name, value, f"Use a number{_format_range(minimum, maximum)}.")
    return float(value)


def validate_integer(name: str, value: Any, minimum: float = -math.inf, maximum: float = math.inf) -> int:
    """Return `value` as an int from `minimum` to `maximum`. Accept an integral float, which R passes."""
    if not _is_number_in_range(value, minimum, maximum) or not float(value).is_integer():
        raise _build_value_error(name, value, f"Use an integer{_format_range(minimum, maximum)}.")
    return int(value)


def make_number_validator(
    minimum: float = -math.inf, maximum: float = math.inf, *, integer: bool = False
) -> Validator:
    """Return a validator of numbers, or with `integer` of integers, from `minimum` to `maximum`."""
    validate = validate_integer if integer else validate_number
    return partial(validate, minimum=minimum, maximum=maximum)


def validate_proportion(name: str, value: Any) -> float:
    """Return a number in the closed interval [0, 1]."""
    return validate_number(name, value, 0, 1)


def validate_open_proportion(name: str, value: Any) -> float:
    """Return a number in the open interval (0, 1)."""
    proportion = validate_proportion(name, value)
    if proportion in (0, 1):
        raise InputError(
            Message(Argument(name), f" is {value}."), "Use a proportion between 0 and 1, such as 0.05 for 5%."
        )
    return proportion


def validate_positive_integer(name: str, value: Any) -> int:
    return validate_integer(name, value, 1)


def validate_fold_count(name: str, value: Any) -> int:
    return validate_integer(name, value, 2)


def validate_repeat_count(name: str, value: Any) -> int:
    return validate_integer(name, value, 1, _MAX_REPEAT_COUNT)


def validate_seed(name: str, value: Any) -> int:
    """Return a seed that R's `set.seed` also accepts."""
    return validate_integer(name, value, -_MAX_SEED, _MAX_SEED)


def validate_job_count(name: str, value: Any) -> int:
    """Return a non-zero number of cores. A negative one counts back from all cores, as in joblib."""
    job_count = validate_integer(name, value)
    if job_count == 0:
        raise _build_value_error(name, job_count, "Use a number of cores, or -1 for all.")
    return job_count


def validate_boolean(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise _build_value_error(
            name, value, Message("Use ", refer_to_value(True), " or ", refer_to_value(False), ".")
        )
    return bool(value)


def validate_string(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(
            Message(Argument(name), " must be a single string, but it is of type ", refer_to_type(value), ".")
        )
    return value


def validate_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise _build_value_error(name, value, f"Use one of {format_names(choices, len(choices))}.")
    return value


def make_choice_validator(choices: Iterable[str]) -> Validator:
    return partial(validate_choice, choices=tuple(choices))


def validate_names(name: str, value: Any) -> tuple[str, ...]:
    """Return zero or more names as strings, without duplicates."""
    return coerce_names(value)


def validate_labels(name: str, value: Any) -> tuple[str, ...]:
    """Return one or more class labels as strings, without duplicates."""
    labels = coerce_names(value)
    if not labels:
        raise InputError(Message(Argument(name), " is empty."), "Name the labels, or leave it out.")
    return labels


def _wrap_scalar(value: Any) -> list[Any]:
    """Return the items of a non-empty vector. Anything else is one item, for a validator to judge."""
    is_vector = isinstance(value, range) or np.ndim(value) == 1
    return list(value) if is_vector and len(value) else [value]


def validate_times(name: str, value: Any) -> tuple[float, ...]:
    """Return one or more non-negative times, in the given order and without duplicates."""
    times = [validate_number(name, time, 0, _MAX_TIME) for time in _wrap_scalar(value)]
    return tuple(dict.fromkeys(times))


def validate_panel_sizes(name: str, value: Any) -> int | tuple[int, ...]:
    """Return a single panel size as an int, and several distinct ones as a sorted tuple."""
    sizes = sorted({validate_integer(name, size, 1, MAX_PANEL_SIZE) for size in _wrap_scalar(value)})
    return sizes[0] if len(sizes) == 1 else tuple(sizes)


def validate_groups(name: str, value: Any) -> str | Literal[False]:
    """Return the name of the subject column, or False for independent samples."""
    if value is False or isinstance(value, str):
        return value
    raise InputError(
        Message(Argument(name), " must name a column of the sample sheet."),
        Message("Pass ", Argument(name, False), " to declare the samples independent."),
    )


def validate_grey_zone(name: str, value: Any) -> tuple[float, float]:
    """Return the target (sensitivity, specificity). A single number is both."""
    targets = tuple(value) if np.ndim(value) == 1 else (value,)
    if len(targets) not in (1, 2):
        raise _build_value_error(name, value, "Give a sensitivity and a specificity, or one number for both.")
    return validate_open_proportion(name, targets[0]), validate_open_proportion(name, targets[-1])


def validate_reference_features(name: str, value: Any) -> int | str | tuple[str, ...]:
    """Return the references' names, the number of references to select, or `PANEL_REFERENCE`."""
    if isinstance(value, str) and value == "auto":
        return _AUTO_REFERENCE_COUNT
    if isinstance(value, str) and value == PANEL_REFERENCE:
        return value
    if isinstance(value, Real):
        return validate_integer(name, value, 1, MAX_PANEL_SIZE)
    return coerce_names(value)


def _order_labelled_weights(
    name: str, weights: "dict[Any, Any] | pd.Series", components: tuple[str, ...]
) -> list[Any]:
    """Return the weights in the order of `components`, matching their labels case-insensitively."""
    weight_by_label = {str(label).casefold(): weight for label, weight in weights.items()}
    if sorted(weight_by_label) != sorted(components):
        raise InputError(
            Message(Argument(name), f" is labelled {format_names(weight_by_label)}."),
            f"Label it {format_names(components)}, or not at all.",
        )
    return [weight_by_label[component] for component in components]


def _validate_weights(name: str, value: Any, components: tuple[str, ...]) -> tuple[float, ...]:
    is_labelled_series = isinstance(value, pd.Series) and value.index.inferred_type == "string"
    if is_labelled_series or isinstance(value, dict):
        value = _order_labelled_weights(name, value, components)
    weights = list(value) if np.ndim(value) == 1 else []
    if len(weights) == len(components) and all(_is_number_in_range(weight, 0, 1) for weight in weights):
        proportions = tuple(float(weight) for weight in weights)
        if abs(sum(proportions) - 1) <= _WEIGHT_SUM_TOLERANCE:
            return proportions
    raise _build_value_error(
        name, value, f"Give weights from 0 to 1 that sum to 1, for {format_names(components)}."
    )


def make_weights_validator(components: tuple[str, ...]) -> Validator:
    """Return a validator of one weight for each of `components`, by position or by label, with sum 1."""
    return partial(_validate_weights, components=components)
