"""QuantStudio's text exports, which consist of sections such as [Sample Setup] and [Results]."""

import itertools
import re

from ...errors import InputError
from ..header import MAX_PREAMBLE_ROWS
from ..row import Row, find_tagged_row

_SECTION_TAG = re.compile(r"\[[A-Za-z ]+\]")
_KNOWN_SECTION_TAGS = ("[Sample Setup]", "[Raw Data]", "[Amplification Data]", "[Results]")


def has_sections(rows: list[Row]) -> bool:
    """Return whether one of the first rows starts a QuantStudio section."""
    return find_tagged_row(rows[:MAX_PREAMBLE_ROWS], *_KNOWN_SECTION_TAGS) is not None


def extract_results(rows: list[Row]) -> list[Row]:
    """Return the rows of the section [Results], which is a long table."""
    tag_index = find_tagged_row(rows, "[Results]")
    following_rows = [] if tag_index is None else rows[tag_index + 1 :]
    result_rows = list(
        itertools.takewhile(lambda row: not _SECTION_TAG.fullmatch(row.get_cell(0)), following_rows)
    )
    if not result_rows:
        raise InputError(
            "The file is a QuantStudio export without [Results].", "Export it with Results selected."
        )
    return result_rows
