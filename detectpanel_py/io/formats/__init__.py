"""One module for each file format, and the order in which the formats are tried.

To add a format, declare a `TaggedFormat` or a `HeaderFormat` in a new module, and list it here.
"""

from ...data import headings
from ..options import ReadOptions
from ..row import Row
from ..table import Table, build_table, drop_leading_comments
from ..table_format import HeaderFormat
from . import diann, fragpipe, gct, geo, maxquant, metaphlan, nanostring, quantstudio, somascan, spectronaut

TAGGED_FORMATS = (geo.SERIES_MATRIX, geo.DATASET, gct.GCT, somascan.ADAT)
HEADER_FORMATS = (
    maxquant.EVIDENCE,
    maxquant.PROTEIN_GROUPS,
    diann.MAIN_REPORT,
    spectronaut.REPORT,
    diann.MATRIX,
    fragpipe.COMBINED_PROTEIN,
    nanostring.COUNT_TABLE,
)

_MAX_HEADER_CANDIDATES = 30
_MAX_SIGNATURE_COLUMNS = 100


def extract_table_rows(rows: list[Row]) -> list[Row]:
    """Return the rows without leading comments. From a file with sections, return that of the results."""
    if nanostring.is_rcc(rows):
        rows = nanostring.extract_code_summary(rows)
    elif quantstudio.has_sections(rows):
        rows = quantstudio.extract_results(rows)
    return drop_leading_comments(metaphlan.drop_preamble(rows))


def find_header_format(
    rows: list[Row], separator: str, options: ReadOptions
) -> tuple[HeaderFormat, Table] | None:
    """Return the format and its table if one of the first rows is a known header, and otherwise None."""
    for index, row in enumerate(rows[:_MAX_HEADER_CANDIDATES]):
        normalized_names = [
            headings.normalize_name(cell) for cell in row.get_first_cells(_MAX_SIGNATURE_COLUMNS)
        ]
        for header_format in HEADER_FORMATS:
            if header_format.matches(normalized_names):
                header_format.check_supported(options)
                return header_format, build_table(row, rows[index + 1 :], separator)
    return None
