"""Options that take one value for all assays or studies, or NAME=VALUE for one: `--preset rna=counts`.

The names are known only after parsing, so these options keep their text until `parse_named_options`. Without
any names, as with a single matrix, an equals sign is an ordinary character of a value.
"""

from argparse import Action, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from .._utils.formatting import format_names
from ..errors import InputError
from ..messages import Argument, Message
from .command import Options

Scope: TypeAlias = Literal["assay", "study"]
"""What NAME names."""

_NEGATION_PREFIX = "--no-"


@dataclass(frozen=True)
class _UnparsedOption:
    """The texts that were typed for one option, in order.

    Attributes:
        scope: What a name in the texts names.
        parse: Converts one VALUE.
        is_list: Whether repeated values are concatenated. Otherwise the last one applies.
        texts: The texts, each "VALUE" or "NAME=VALUE".
    """

    scope: Scope
    parse: Callable[[str], Any]
    is_list: bool = False
    texts: tuple[str, ...] = ()

    def parse_values(self, texts: list[str]) -> Any:
        values = [self.parse(text) for text in texts]
        return [item for value in values for item in value] if self.is_list else values[-1]


class _AppendText(Action):
    """Add the typed text to the option's `_UnparsedOption`. `const` is the empty one."""

    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, text: Any, option_string: Any = None
    ) -> None:
        option = getattr(namespace, self.dest, self.const)
        setattr(namespace, self.dest, replace(option, texts=(*option.texts, text)))


class _AppendFlag(_AppendText):
    """Add "True" or "False", after a name if the option takes one."""

    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, text: Any, option_string: Any = None
    ) -> None:
        value = not option_string.startswith(_NEGATION_PREFIX)
        super().__call__(parser, namespace, str(value) if self.nargs == 0 else f"{text}={value}")


def _parse_flag(text: str) -> bool:
    if "=" in text:
        raise ArgumentTypeError("a name is given, but there is only one matrix.")
    return text == "True"


def _add_named_flag(group: Any, scope: Scope, option_name: str, help_text: str) -> None:
    """Add a flag for all names, and `--flag-in NAME` for one, each with its negation."""
    name = option_name.removeprefix("--")
    option_names = [option_name, _NEGATION_PREFIX + name]
    arguments = {
        "action": _AppendFlag,
        "dest": name.replace("-", "_"),
        "const": _UnparsedOption(scope, _parse_flag),
    }
    group.add_argument(*option_names, nargs=0, help=help_text, **arguments)
    group.add_argument(
        *(f"{flag}-in" for flag in option_names),
        metavar=scope.upper(),
        help=f"Turn {option_name} on or off for one {scope}.",
        **arguments,
    )


def add_named_option(group: Any, scope: Scope, option_name: str, **kwargs: Any) -> None:
    """Call `group.add_argument(option_name, **kwargs)` for an option that also takes NAME=VALUE."""
    action = kwargs.get("action")
    if action is BooleanOptionalAction:
        _add_named_flag(group, scope, option_name, kwargs["help"])
        return
    group.add_argument(
        option_name,
        action=_AppendText,
        const=_UnparsedOption(scope, kwargs.get("type", str), is_list=action == "extend"),
        metavar=f"[{scope.upper()}=]{kwargs['metavar']}",
        help=kwargs["help"],
    )


def _parse_option(option: _UnparsedOption, names: list[str]) -> Any:
    """Return one value, or a dict by name if any text has a name. The other names get the unnamed value."""
    if not names:
        return option.parse_values(list(option.texts))
    shared_texts = [text for text in option.texts if "=" not in text]
    if len(shared_texts) > 1 and not option.is_list:
        raise ArgumentTypeError(
            f"several values name no {option.scope}. Write each like {names[0]}={shared_texts[0]}."
        )
    if len(shared_texts) == len(option.texts):
        return option.parse_values(shared_texts)
    texts_by_name = {name: list(shared_texts) for name in names}
    for name, _, value_text in (text.partition("=") for text in option.texts if "=" in text):
        if name not in names:
            raise ArgumentTypeError(f"there is no {option.scope} {name!r}. Use one of {format_names(names)}.")
        texts_by_name[name].append(value_text)
    return {name: option.parse_values(texts) for name, texts in texts_by_name.items() if texts}


def parse_named_options(options: Options, scope: Scope, names: list[str]) -> Options:
    """Return `options` with each option of `scope` as one value, or as a dict whose keys are in `names`."""
    parsed = dict(options)
    for argument_name, option in options.items():
        if isinstance(option, _UnparsedOption) and option.scope == scope:
            try:
                parsed[argument_name] = _parse_option(option, names)
            except ArgumentTypeError as error:
                raise InputError(Message(Argument(argument_name), f": {error}")) from None
    return parsed


def select_named_options(options: Options, name: str) -> Options:
    """Return the values that parsed `options` have for one name, without the options that omit it."""
    selected = {}
    for argument_name, value in options.items():
        if not isinstance(value, dict):
            selected[argument_name] = value
        elif name in value:
            selected[argument_name] = value[name]
    return selected
