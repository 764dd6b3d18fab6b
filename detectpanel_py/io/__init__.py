"""Readers for the assay files and sample sheets that labs and pipelines write.

A file is read in three stages. `files` turns it into rows of text. A module in `formats`, or else `table`,
finds the table in those rows. `wide_table`, `long_table` or `metadata` converts the table to a DataFrame.
"""

from .assay import read_assay
from .metadata import read_metadata

__all__ = ["read_assay", "read_metadata"]
