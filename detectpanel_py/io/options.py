"""The arguments of `read_assay` that the table readers need."""

from dataclasses import dataclass

from ..types import Names


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The user's options for reading a table. `read_assay` documents each field."""

    feature_id: str | None = None
    strand: str | None = None
    decimal: str | None = None
    values: Names | None = None
    rank: str | None = None
    pad_rows: bool = False
