"""Decorators that give a public function the settings, or a preset's values, as arguments."""

import inspect
from collections.abc import Callable
from functools import wraps
from inspect import Parameter
from typing import Any, ParamSpec, TypeVar

from ..config.fields import Setting
from ..config.per_assay import list_assay_names
from ..config.presets import get_preset_values
from ..data.provenance import apply_source_preset
from ..data.single_input import STUDY_COLUMN, list_combined_studies
from .setting_catalog import R_SETTING_NAMES, collect_documented_settings

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _build_parameter(setting: Setting, positional: bool) -> Parameter:
    is_positional = positional and setting.name in R_SETTING_NAMES
    kind = Parameter.POSITIONAL_OR_KEYWORD if is_positional else Parameter.KEYWORD_ONLY
    return Parameter(setting.name, kind, default=setting.default, annotation=setting.format_type())


def apply_default_study(arguments: dict[str, Any], data: object) -> dict[str, Any]:
    """Return `arguments` with `study`, if they omit it and `data` holds several combined studies."""
    return {"study": STUDY_COLUMN} | arguments if len(list_combined_studies(data)) > 1 else arguments


def add_setting_parameters(
    *, positional: bool = False
) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Return a decorator that replaces `**kwargs` by the settings in a function's signature and docstring.

    The function receives only the arguments that the caller passed, so an explicit value overrides a preset
    even if it equals the default. With `positional`, R's settings can also be passed in R's order.
    """

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        declared = inspect.signature(function)
        settings = [
            setting
            for name, setting in collect_documented_settings().items()
            if name not in declared.parameters
        ]
        parameters = [
            parameter for parameter in declared.parameters.values() if parameter.kind != Parameter.VAR_KEYWORD
        ]
        parameters += [_build_parameter(setting, positional) for setting in settings]
        signature = declared.replace(parameters=sorted(parameters, key=lambda parameter: parameter.kind))

        @wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Result:
            # Other keywords pass through: they are a custom strategy's settings, or rejected with a hint.
            known_kwargs = {name: value for name, value in kwargs.items() if name in signature.parameters}
            arguments = kwargs | signature.bind(*args, **known_kwargs).arguments
            if "study" not in declared.parameters:  # Otherwise it is not the setting.
                arguments = apply_default_study(arguments, arguments.get("counts"))
            return function(**apply_source_preset(arguments))

        setting_lines = [f"    {setting.name}: {setting.description!s}" for setting in settings]
        wrapper.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Settings:", *setting_lines])
        wrapper.__signature__ = signature  # type: ignore[attr-defined]
        return wrapper

    return decorate


def apply_preset_defaults(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Wrap a function so that its `preset` supplies the arguments that the caller left out."""
    signature = inspect.signature(function)

    @wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Result:
        arguments = apply_source_preset(signature.bind(*args, **kwargs).arguments)
        if "study" in signature.parameters:
            arguments = apply_default_study(arguments, arguments.get("assay"))
        # With several assays, each one's preset is applied when the settings are resolved.
        preset_values = {} if list_assay_names(arguments) else get_preset_values(arguments.get("preset"))
        defaults = {name: value for name, value in preset_values.items() if name in signature.parameters}
        return function(**defaults | arguments)  # type: ignore[call-arg]

    return wrapper
