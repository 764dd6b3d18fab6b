"""Detection of the header row, below any title, export details or row of group names."""

import statistics

from ..data import headings
from ..errors import InputError
from .numbers import is_missing, is_number
from .row import Row

MAX_PREAMBLE_ROWS = 100  # above the header
MAX_TITLE_ROWS = 10  # that a user may have typed above a format's first line
_MAX_INSPECTED_ROWS = 2 * MAX_PREAMBLE_ROWS
_MAX_ROWS_BETWEEN_CANDIDATES = 10


def find_header_index(rows: list[Row]) -> int:
    """Return the index of the header: the first row that is mostly filled, unless a later one fits better."""
    typical_width = statistics.median_high(row.filled_width for row in rows[:_MAX_INSPECTED_ROWS])
    if typical_width < 2:
        raise InputError(
            "Most lines have one cell. A table needs ids and at least one more column, "
            "separated by commas, tabs or semicolons."
        )
    header_index: int | None = None
    for index, row in enumerate(rows[:MAX_PREAMBLE_ROWS]):
        cells = row.get_cells()
        filled_cells = [cell for cell in cells if cell]
        if header_index is None:
            is_mostly_filled = 2 * len(filled_cells) > typical_width
            if is_mostly_filled or (typical_width == 2 and not cells[0]):
                header_index = index
            continue
        if any(map(is_number, filled_cells)) and index - header_index > _MAX_ROWS_BETWEEN_CANDIDATES:
            break
        following_rows = rows[index + 1 : _MAX_INSPECTED_ROWS]
        if _is_better_header(cells, rows[header_index], following_rows, typical_width):
            header_index = index
    return header_index or 0


def _is_better_header(
    cells: list[str], candidate: Row, following_rows: list[Row], typical_width: int
) -> bool:
    """Return whether the row of `cells` is the header, so that the earlier `candidate` is preamble."""
    if not following_rows or len(cells) < typical_width or any(map(is_missing, cells[1:typical_width])):
        return False
    if any(row.get_cell(0) == cells[0] for row in following_rows):
        return False  # A first cell that recurs is a label, such as "Patient".
    starts_with_id_heading = cells[0] in headings.ID
    candidate_cells = candidate.get_cells()
    candidate_has_id_heading = headings.ID.matches_any(candidate_cells)
    candidate_is_narrow = candidate.filled_width < typical_width - 1
    if any(map(is_number, cells)):
        return starts_with_id_heading and not candidate_has_id_heading and candidate_is_narrow
    if starts_with_id_heading:
        candidate_names = candidate_cells[:typical_width]
        if candidate.filled_width < typical_width or len(set(candidate_names)) < len(candidate_names):
            return True
        return not candidate_has_id_heading and cells[0] not in headings.GENERIC_SAMPLE_ID
    is_above_numbers = all(map(is_number, following_rows[0].get_cells()[1:typical_width]))
    return is_above_numbers and candidate_is_narrow
