"""HTSeq's count files, and other headerless files of one id and one count per line."""

from ...data import headings
from ..numbers import is_number
from ..row import Row, drop_title_rows
from ..table import Table, build_table

_SUMMARY_PREFIX = "__"  # HTSeq ends with rows such as __no_feature.


def find_table(rows: list[Row], separator: str) -> Table | None:
    """Return the table with a header added, or None unless `rows` are one sample's counts without one."""
    rows = drop_title_rows(rows)
    first_cells = rows[0].get_cells()
    column_count = rows[-1].filled_width
    if not first_cells[0] or first_cells[0] in headings.ID or not 2 <= column_count <= len(first_cells):
        return None
    has_summary_rows = rows[-1].get_cell(0).startswith(_SUMMARY_PREFIX)
    _, *attribute_cells, count_cell = first_cells[:column_count]
    if attribute_cells:  # HTSeq can write attributes, such as the gene symbol, before the count.
        is_count_file = (
            has_summary_rows and is_number(count_cell) and not any(map(is_number, attribute_cells))
        )
    else:
        is_count_file = has_summary_rows or is_number(count_cell)
    if not is_count_file:
        return None
    names = ["feature", *["symbol"] * len(attribute_cells), "count"]
    return build_table(Row.from_cells(rows[0].line_number, names), rows, separator)
