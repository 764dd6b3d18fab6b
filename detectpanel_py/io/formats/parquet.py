"""Parquet files."""

from ...errors import InputError
from ..limits import check_size_limit
from ..row import Row

_MAGIC = b"PAR1"
_UNNAMED_INDEX_PREFIX = "__index_level_"


def is_parquet(content: bytes) -> bool:
    """Return whether `content` is Parquet. A text file could also start with PAR1, but has no null byte."""
    return content.startswith(_MAGIC) and b"\0" in content


def read_rows(content: bytes) -> list[Row]:
    """Return the header and the rows as text, with the index of a pandas DataFrame in the first columns."""
    try:
        import pyarrow as pa
        from pyarrow import compute, parquet
    except ImportError:
        raise InputError(
            "The file is a Parquet file, which needs pyarrow.", "Run: pip install 'detectpanel-py[parquet]'"
        ) from None
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        check_size_limit("lines", file.metadata.num_rows)
        check_size_limit("values", file.metadata.num_rows * file.metadata.num_columns)
        table = file.read()
        # pandas stores its index last. It describes a RangeIndex with a dict, and stores no column for it.
        pandas_metadata = table.schema.pandas_metadata or {}
        index_names = [name for name in pandas_metadata.get("index_columns", ()) if isinstance(name, str)]
        names = index_names + [name for name in table.column_names if name not in index_names]
        columns = [
            compute.replace_substring_regex(table[name].cast(pa.string()), "[\t\r\n]", " ") for name in names
        ]
        lines = compute.binary_join_element_wise(*columns, "\t", null_handling="replace").to_pylist()
    except (pa.ArrowException, OSError, KeyError) as error:
        raise InputError(f"The file is not a readable Parquet table ({error}).", "Export it again.") from None
    header = Row.from_cells(1, ("" if name.startswith(_UNNAMED_INDEX_PREFIX) else name for name in names))
    return [header, *(Row(line_number, line) for line_number, line in enumerate(lines, 2))]
