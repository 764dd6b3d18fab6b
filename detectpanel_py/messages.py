"""Messages built from text and references to arguments, so that each interface can spell those its own way.

`Message("Use ", Argument("preset", "log"), ".")` reads `Use preset="log".` in Python and `Use --preset log.`
on the command line. Combine messages with `Message`, `+` or `join_messages`. An f-string or `str.join` keeps
only Python's spelling.

The command and the R bridge each run inside `use_spelling`. Code that prints a message, or writes it to a
file that people read, passes it through `render_message`. Plain text, such as a user's names, never changes.
"""

import json
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

# The values of these arguments are the package's own keywords. Any other value is the user's text.
_KEYWORD_ARGUMENTS = ("platform", "preset", "reference_features", "strategy", "threshold_method", "type")
_STORED_FUNCTION_VALUE = "()"


@dataclass(frozen=True)
class Argument:
    """A reference to an argument.

    Attributes:
        name: The name of the parameter in Python.
        value: The value to pass. None names the argument alone, and `...` leaves the value to the user.
            A dict gives a value for each assay that it names.
    """

    name: str
    value: Any = None

    def __str__(self) -> str:
        if self.value is None:
            return f"`{self.name}`"
        if self.value is ...:
            return f"{self.name}="
        if self.is_keyword_value:
            return f'{self.name}="{self.value}"'
        return f"{self.name}={self.value!r}"

    @property
    def is_keyword_value(self) -> bool:
        """Whether `value` is one of the package's own keywords, which needs no escaping."""
        return self.name in _KEYWORD_ARGUMENTS and not isinstance(self.value, dict)


@dataclass(frozen=True)
class FunctionName:
    """A reference to a public function."""

    name: str

    def __str__(self) -> str:
        return f"{self.name}()"


@dataclass(frozen=True, kw_only=True)
class InterfaceText:
    """Text that differs between Python, R and the command line. Each version may be a `Message`."""

    python: str
    r: str
    cli: str

    def __str__(self) -> str:
        return str(self.python)


Reference: TypeAlias = Argument | FunctionName | InterfaceText
MessagePart: TypeAlias = str | Reference
ReferenceFormatter: TypeAlias = Callable[[Reference], str]

TABLE_TYPE = InterfaceText(python="a DataFrame", r="a data frame", cli="a table")
MAPPING_TYPE = InterfaceText(python="a dict", r="a named list", cli="a table")
CONTAINER_TYPE = InterfaceText(python="an AnnData", r="a SummarizedExperiment", cli="an h5ad file")

# The R type from which the bridge makes each Python type.
_R_TYPE_NAMES = {
    "AnnData": "SummarizedExperiment",
    "Categorical": "factor",
    "DataFrame": "data frame",
    "NoneType": "NULL",
    "Series": "named vector",
    "bool": "logical",
    "dict": "named list",
    "float": "numeric",
    "int": "integer",
    "ndarray": "vector or matrix",
    "str": "character",
}
_R_CONSTANTS = {"True": "TRUE", "False": "FALSE", "nan": "NA", "inf": "Inf", "-inf": "-Inf"}
_active_formatter: ContextVar[ReferenceFormatter] = ContextVar("active_formatter", default=str)


def refer_to_field(path: str, file_name: str) -> InterfaceText:
    """Return a reference to a result's field, such as "nested.performance", and to the file that holds it."""
    return InterfaceText(python=f"`{path}`", r=f"`${path.replace('.', '$')}`", cli=file_name)


def _format_r_name(name: str) -> str:
    """Return the name of a list's element as R code: in quotes, unless it is syntactic."""
    is_syntactic = re.fullmatch(r"[A-Za-z][\w.]*", name, re.ASCII) is not None
    return name if is_syntactic else format_r_value(name)


def format_r_value(value: Any) -> str:
    """Return a scalar, or a sequence of scalars, as R code."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | range):
        return f"c({', '.join(map(format_r_value, value))})"
    if isinstance(value, dict):
        entries = [f"{_format_r_name(str(key))} = {format_r_value(item)}" for key, item in value.items()]
        return f"list({', '.join(entries)})"
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)  # R reads JSON's escapes.
    return "NULL" if value is None else _R_CONSTANTS.get(str(value), str(value))


def format_cli_value(value: Any) -> str:
    """Return a scalar, or a sequence of scalars, as it is typed in a shell."""
    items = value if isinstance(value, list | tuple | range) else [value]
    return shlex.quote(",".join(map(str, items)))


def refer_to_value(value: Any) -> InterfaceText:
    """Return a value as each interface writes it, such as (1, 2), c(1, 2) and 1,2."""
    cli_text = repr(value) if isinstance(value, str) else format_cli_value(value)
    return InterfaceText(python=repr(value), r=format_r_value(value), cli=cli_text)


def refer_to_type(value: object) -> InterfaceText:
    """Return the name of the type of `value`, for a sentence such as "... is of type data frame"."""
    name = type(value).__name__
    r_name = _R_TYPE_NAMES.get(name, name)
    return InterfaceText(python=name, r=r_name, cli=r_name)


class Message(str):
    """A string in Python's spelling that keeps the `parts` from which it was built."""

    parts: tuple[MessagePart, ...]

    def __new__(cls, *pieces: MessagePart) -> Self:
        parts: list[MessagePart] = []
        for piece in pieces:
            parts.extend(piece.parts if isinstance(piece, Message) else [piece])
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(parts)
        return message

    def __getnewargs__(self) -> Any:
        return self.parts

    def __add__(self, other: str) -> "Message":
        return Message(self, other)

    def __radd__(self, other: str) -> "Message":
        return Message(other, self)

    def rename_argument(self, old_name: str, new_name: str) -> "Message":
        """Return a copy for a caller that passes its argument `new_name` on as `old_name`."""
        parts = list(self.parts)
        for index, part in enumerate(parts):
            if isinstance(part, Argument) and part.name == old_name:
                parts[index] = replace(part, name=new_name)
        return Message(*parts)

    def restrict_arguments(self, names: Collection[str], assay_name: str) -> "Message":
        """Return a copy in which each value of the arguments `names` is given for one assay only."""
        parts = list(self.parts)
        for index, part in enumerate(parts):
            if (
                isinstance(part, Argument)
                and part.name in names
                and isinstance(part.value, str | int | float)
            ):
                parts[index] = replace(part, value={assay_name: part.value})
        return Message(*parts)

    def render(self, format_reference: ReferenceFormatter) -> str:
        """Return the text, with each reference spelled by `format_reference`."""
        return "".join(part if isinstance(part, str) else format_reference(part) for part in self.parts)

    def to_list(self) -> list[Any]:
        """Return the parts as JSON types. An argument or function is its name, value and Python spelling."""
        return [_encode_part(part) for part in self.parts if part]

    @staticmethod
    def from_list(stored_parts: Iterable[Any]) -> "Message":
        """Return the message that `to_list` described."""
        return Message(*map(_decode_part, stored_parts))


@contextmanager
def use_spelling(format_reference: ReferenceFormatter) -> Iterator[None]:
    """Make `render_message` spell references with `format_reference` within the block."""
    token = _active_formatter.set(format_reference)
    try:
        yield
    finally:
        _active_formatter.reset(token)


def render_message(value: Any) -> Any:
    """Return a message or a reference in the active interface's spelling, and any other value as is."""
    if isinstance(value, Message | Reference):
        return Message(value).render(_active_formatter.get())
    return value


def join_messages(separator: str, pieces: Iterable[MessagePart]) -> Message:
    """Return `separator.join(pieces)` with the references kept."""
    parts: list[MessagePart] = []
    for piece in pieces:
        parts.extend([separator, piece])
    return Message(*parts[1:])


def _encode_part(part: MessagePart) -> Any:
    if isinstance(part, str):
        return part
    if isinstance(part, InterfaceText):
        return {interface: Message(text).to_list() for interface, text in vars(part).items()}
    if isinstance(part, FunctionName):
        return [part.name, _STORED_FUNCTION_VALUE, part.name]
    if part.value is None or part.value is ...:
        return [part.name, None, str(part)]
    is_json_type = isinstance(part.value, str | int | float | dict)
    return [part.name, part.value if is_json_type else str(part.value), str(part)]


def _decode_part(stored_part: Any) -> MessagePart:
    if isinstance(stored_part, str):
        return stored_part
    if isinstance(stored_part, dict):
        texts = {interface: Message.from_list(parts) for interface, parts in stored_part.items()}
        return InterfaceText(**texts)
    name, value, spelling = stored_part
    if value == _STORED_FUNCTION_VALUE and spelling == name:
        return FunctionName(name)
    if value is None and spelling.endswith("="):
        return Argument(name, ...)
    return Argument(name, value)


def join_phrases(phrases: Sequence[MessagePart]) -> Message:
    """Return one or more phrases as "a, b and c", with their argument references kept."""
    *leading_phrases, last_phrase = phrases
    if not leading_phrases:
        return Message(last_phrase)
    return Message(join_messages(", ", leading_phrases), " and ", last_phrase)
