"""The one function through which R calls Python. r_compat/R/call.R is the other side.

A request is a list of a function's name, its positional arguments and its named arguments. A name that starts
with a dot is a method of the first argument. The reply has `warnings`, and a `value`, a `chart`, an `error`
or `interrupted`.
"""

import inspect
import os
import traceback
import warnings
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any, TypeAlias

import pandas as pd

from ..errors import InputError, MissingLayerError, PanelWarning
from ..messages import use_spelling
from ..plotting.canvas import AS_CHART
from ..records import Record
from ..report.printout import build_printout
from .arguments import bind_arguments
from .conventions import TUPLE_ITEM_NAMES, format_r_message, format_r_reference
from .embedded import Sexp, call_r, rinterface
from .experiment import convert_to_experiment
from .figures import build_chart_data
from .from_r import from_r
from .signals import route_sigint_to_python
from .survival import expand_surv_arguments
from .to_r import to_r

_Reply: TypeAlias = dict[str, Any]

_PACKAGE = import_module(__name__.partition(".")[0])
_METHOD_PREFIX = "."
_INPUT_ERROR_CLASS = "detectpanelpy_input_error"


@cache  # R holds only a pointer to the function, so Python must keep it alive.
def get_dispatcher() -> Sexp:
    """Return the R function that takes a request and returns a reply."""
    return rinterface.rternalize(_dispatch_request)


def _dispatch_request(request: Sexp) -> Sexp:
    # rpy2 would discard an exception and send warnings to stderr, so both are returned as values.
    with warnings.catch_warnings(record=True) as recorded_warnings:
        warnings.simplefilter("always", PanelWarning)
        reply = _execute_catching_errors(request)
    warning_texts = [_format_warning(warning.message) for warning in recorded_warnings]
    return to_r(reply | {"warnings": list(dict.fromkeys(warning_texts))})


def _format_warning(warning: Warning | str) -> str:
    if isinstance(warning, PanelWarning):
        return format_r_message(warning.args[0])
    return str(warning)


def _execute_catching_errors(request: Sexp) -> _Reply:
    try:
        with route_sigint_to_python(), use_spelling(format_r_reference):
            return _execute_with_model_layers(request)
    except KeyboardInterrupt:
        return {"interrupted": True}
    except InputError as error:
        return {"error": format_r_message(error.message), "error_class": _INPUT_ERROR_CLASS}
    except OSError as error:
        return {"error": str(error), "error_class": _INPUT_ERROR_CLASS}
    except BaseException as error:
        return {
            "error": traceback.format_exception_only(error)[0].strip(),
            "traceback": traceback.format_exc(),
        }


def _execute_with_model_layers(request: Sexp) -> _Reply:
    """Execute the request, and repeat it for each layer that a model needs and that was not converted."""
    model_layers: list[str] = []
    while True:
        try:
            return _execute_request(request, model_layers)
        except MissingLayerError as error:
            if error.layer in model_layers:
                raise
            model_layers.append(error.layer)


def _execute_request(request: Sexp, model_layers: list[str]) -> _Reply:
    r_name, r_args, r_named_list = request
    name = r_name[0]
    r_kwargs = dict(zip(call_r("names", r_named_list) or (), r_named_list, strict=True))
    is_method = name.startswith(_METHOD_PREFIX)
    if is_method and "model" in r_kwargs:
        r_args = [r_kwargs.pop("model"), *r_args]
    layer = r_kwargs.get("layer") or None
    args = [from_r(value, layer, model_layers) for value in r_args]
    function = (
        _get_method(args.pop(0), name.removeprefix(_METHOD_PREFIX)) if is_method else _get_function(name)
    )
    kwargs = {key: from_r(value, layer, model_layers) for key, value in r_kwargs.items()}
    return _call_function(function, name, args, kwargs)


def _call_function(
    function: Callable[..., Any], name: str, args: list[Any], kwargs: dict[str, Any]
) -> _Reply:
    parameters = inspect.signature(function).parameters
    expand_surv_arguments(kwargs, parameters)
    is_plot = "ax" in parameters
    if is_plot:
        kwargs["ax"] = AS_CHART
    bound = bind_arguments(function, args, kwargs)
    value = function(*bound.args, **bound.kwargs)
    if is_plot:
        return {"chart": build_chart_data(value)}
    if name == "combine_studies":
        value = convert_to_experiment(value)
    if name in TUPLE_ITEM_NAMES:
        value = dict(zip(TUPLE_ITEM_NAMES[name], value, strict=True))
    return {"value": to_r(value, name), "invisible": value is None or isinstance(value, os.PathLike)}


def _get_function(name: str) -> Callable[..., Any]:
    if name == "restrict_result":  # It is not public. R's export_results saves what it returns.
        from ..export.fields import restrict_result

        return restrict_result
    return getattr(_PACKAGE, name)


def _build_summary_table(result: Record) -> pd.DataFrame:
    rows = [(label, format_r_message(text)) for label, text in build_printout(result).list_rows()]
    return pd.DataFrame(rows, columns=["item", "value"])


def _get_method(result: Any, name: str) -> Callable[..., Any]:
    """Return a method of a result, or else of its final model. `summary` defaults to the printed rows."""
    if not isinstance(result, Record):
        raise InputError("This is not a result of detectpanelpy.", "Compute it with one of its functions.")
    for owner in result, getattr(result, "final_model", None):
        method = getattr(owner, name, None)
        if method is not None:
            return method
    if name == "summary":
        return partial(_build_summary_table, result)
    raise InputError(f"A result of this type ({result.title}) has no {name}.", "Use a fit or its model.")
