"""Reading a file as rows of text, in any supported compression and container format."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .._utils.files import expand_user_path
from ..errors import InputError
from ..messages import Message, refer_to_type
from .formats import delimited, parquet, workbook
from .limits import SIZE_LIMITS, check_size_limit
from .row import Row
from .unsupported_formats import check_file_supported

FilePath = str | os.PathLike[str]

_GZIP_MAGIC = b"\x1f\x8b"
_MARKDOWN_FENCE = "```"


def resolve_path(path: FilePath) -> Path:
    """Return `path` with `~` expanded. Raise `InputError` unless it names an existing file or directory."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            Message("The path of a file is needed, not an object of type ", refer_to_type(path), ".")
        )
    expanded = expand_user_path(path)
    # Path.exists raises OSError for a name that is too long.
    if not path or not os.path.exists(expanded):  # noqa: PTH110
        raise InputError(f"There is no file or directory {os.fspath(path)!r}.", "Check the path.")
    return expanded


@contextmanager
def prefix_errors_with_path(path: Path) -> Iterator[None]:
    """Re-raise input, decompression and I/O errors as an `InputError` whose message starts with `path`."""
    try:
        yield
    except InputError as error:
        raise error.within(f"{path}: ") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: The file is corrupt or truncated ({error}).", "Copy it again.") from None
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"{path}: The file cannot be read ({reason}).", "Check the path.") from None


def read_rows(path: Path, sheet: str | None, separator: str | None = None) -> tuple[list[Row], str]:
    """Return the non-empty rows of a file, and its cell separator.

    Args:
        path: A delimited text file, a workbook or a Parquet file, optionally gzipped.
        sheet: The worksheet to read from a workbook. By default it is detected.
        separator: The separator of a text file. By default it is detected. For the other formats a comma is
            returned, because their numbers have a decimal point, as in a comma-separated file.
    """
    content = _read_decompressed_bytes(path)
    if workbook.is_workbook(content):
        rows = workbook.read_rows(content, sheet)
        separator = ","
    elif parquet.is_parquet(content):
        rows = parquet.read_rows(content)
        separator = ","
    else:
        check_file_supported(content)
        rows, separator = delimited.read_rows(content, separator)
    # A table that was copied from a README may include its code fence.
    rows = [row for row in rows if row.filled_width and not row.get_cell(0).startswith(_MARKDOWN_FENCE)]
    if not rows:
        raise InputError("The file is empty.", "Export it again.")
    return rows, separator


def _read_decompressed_bytes(path: Path) -> bytes:
    """Return the file's content. The size limit applies both before and after decompression."""
    check_size_limit("bytes", path.stat().st_size)
    with path.open("rb") as file:
        is_gzipped = file.peek(len(_GZIP_MAGIC)).startswith(_GZIP_MAGIC)
        stream = gzip.GzipFile(fileobj=file) if is_gzipped else file
        content = stream.read(SIZE_LIMITS["bytes"] + 1)
    check_size_limit("bytes", len(content))
    return content
