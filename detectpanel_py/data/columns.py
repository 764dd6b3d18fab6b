"""Selection of columns by name, by range or by pattern."""

import fnmatch
import re
from collections.abc import Sequence

from .._utils.formatting import format_unknown_names
from .._utils.names import coerce_names
from ..errors import InputError
from ..messages import Argument, Message
from ..types import Names


def select_columns(names: Sequence[str], selectors: Names | None, argument: str) -> list[int]:
    """Return the sorted indices of the selected `names`. Raise `InputError` if a selector matches none.

    Args:
        names: The column names.
        selectors: Names, ranges such as "first:last", globs such as "miR*", or regular expressions that start
            with "^".
        argument: The name of the argument that holds the selectors, for error messages.
    """
    index_by_name = {name: index for index, name in enumerate(names)}
    selected: set[int] = set()
    for selector in coerce_names(selectors):
        if selector in index_by_name:
            selected.add(index_by_name[selector])
            continue
        matches = _match_range(selector, index_by_name) or _match_pattern(selector, names, argument)
        if not matches:
            unknown = [part for part in selector.split(":") if part not in index_by_name] or [selector]
            raise InputError(
                Message(Argument(argument), f" names no column with {format_unknown_names(unknown, names)}."),
                "Give names, a range such as 'first:last', or a pattern such as 'miR*'.",
            )
        selected.update(matches)
    return sorted(selected)


def _match_range(selector: str, index_by_name: dict[str, int]) -> list[int]:
    """Return the indices from one end of "first:last" to the other, or none if it is not a range."""
    for colon in re.finditer(":", selector):  # Names may contain colons, as the lipid PC 34:1 does.
        first_name = selector[: colon.start()].strip()
        last_name = selector[colon.end() :].strip()
        if first_name in index_by_name and last_name in index_by_name:
            first_index, last_index = sorted([index_by_name[first_name], index_by_name[last_name]])
            return list(range(first_index, last_index + 1))
    return []


def _match_pattern(selector: str, names: Sequence[str], argument: str) -> list[int]:
    try:
        pattern = re.compile(selector if selector.startswith("^") else fnmatch.translate(selector))
    except re.error as error:
        raise InputError(
            Message(Argument(argument), f" holds {selector!r}, which is not a regular expression ({error})."),
            "Correct it.",
        ) from None
    return [index for index, name in enumerate(names) if pattern.match(name)]
