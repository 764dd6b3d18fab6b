"""The two ways in which a module in `formats` declares a format: by a tag line, or by its header."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..data import headings
from ..data.headings import NamePattern
from ..data.provenance import attach_preset
from ..errors import InputError
from ..messages import Argument, Message
from .options import ReadOptions
from .row import Row
from .sample_columns import match_template
from .table import ColumnMap, RowRule, Table
from .wide_layout import is_text_column
from .wide_table import read_wide_table

_SILAC_RATIO = NamePattern("ratiohl")
_MIN_LINEAR_MAXIMUM = 100


@dataclass(frozen=True, kw_only=True)
class TaggedFormat:
    """A format that is identified by a tag near the start of the file, such as `#1.2` or `^HEADER`.

    Attributes:
        matches: Returns whether the rows of a file are in this format.
        read_assay: Returns the measurements, given the rows, the separator and the options.
        read_samples: Returns the sample sheet, given the same arguments. None if the format has none.
    """

    matches: Callable[[list[Row]], bool]
    read_assay: Callable[[list[Row], str, ReadOptions], pd.DataFrame]
    read_samples: Callable[[list[Row], str, ReadOptions], Table] | None = None


@dataclass(frozen=True, kw_only=True)
class HeaderFormat:
    """A wide table that is identified by its header. Headings are patterns, as `NamePattern` takes them.

    Attributes:
        name: The format's name in error messages.
        signature: Headings that the header has, all of them.
        preset: The preset for the values.
        id_headings: The heading of the feature ids, in order of preference.
        value_templates: The heading of a sample's values, with * for its name, in order of preference.
        annotation_headings: Numeric columns that are not samples, besides `headings.ANNOTATION`.
        control_rules: The rows that are controls, decoys or contaminants.
        omits_empty_cells: Whether the program itself writes short rows.
        unsupported_remedy: What to read instead, if the format is identified only to be refused.
    """

    name: str
    signature: tuple[str, ...]
    preset: str | None = None
    id_headings: tuple[str, ...] = ()
    value_templates: tuple[str, ...] = ()
    annotation_headings: str = ""
    control_rules: tuple[RowRule, ...] = ()
    omits_empty_cells: bool = False
    unsupported_remedy: str = ""

    def matches(self, normalized_names: list[str]) -> bool:
        """Return whether a row, with its cells normalised by `normalize_name`, is this format's header."""
        return all(any(map(re.compile(heading).fullmatch, normalized_names)) for heading in self.signature)

    def check_supported(self, options: ReadOptions) -> None:
        """Raise `InputError` if the format cannot be read with `options`."""
        if self.unsupported_remedy:
            raise InputError(f"The file is {self.name}.", self.unsupported_remedy)

    def read_assay(self, table: Table, options: ReadOptions) -> pd.DataFrame:
        """Return the measurements as features x samples, without the control rows."""
        frame = self.read_values(table, options)
        # A table that was edited later, as in Perseus, may hold logarithms or ratios.
        is_linear = frame.max(axis=None) > _MIN_LINEAR_MAXIMUM
        return attach_preset(frame, self.preset if is_linear else None)

    def read_values(
        self, table: Table, options: ReadOptions, retained_mask: np.ndarray | None = None
    ) -> pd.DataFrame:
        """Return the measurements without a preset. The control rows in `retained_mask` are included."""
        columns = self._find_sample_columns(table) if options.values is None else None
        is_control = table.match_rows(*self.control_rules)
        if is_control.all():
            raise InputError(f"The file is {self.name}, but holds only controls.", "Export all its rows.")
        row_mask = ~is_control if retained_mask is None else ~is_control | retained_mask
        options = replace(options, pad_rows=options.pad_rows or self.omits_empty_cells)
        return read_wide_table(table.select_rows(row_mask), options, columns, self.find_id_column(table))

    def find_id_column(self, table: Table) -> int:
        """Return the index of the column of feature ids. It is the first one if no heading matches."""
        return table.find_column(*map(NamePattern, self.id_headings)) or 0

    def _find_sample_columns(self, table: Table) -> ColumnMap:
        """Return the columns that fit the first matching template, or all numeric ones without templates."""
        if not self.value_templates:
            annotation = NamePattern(self.annotation_headings) | headings.ANNOTATION
            return {
                index: table.names[index]
                for index in table.list_columns(set(annotation.find_indices(table.names)))
                if not headings.is_feature_property(table.names[index]) and not is_text_column(table, index)
            }
        for template in self.value_templates:
            columns = match_template(table.names, template)
            if columns and not table.has_column(_SILAC_RATIO):
                return columns
        raise InputError(
            f"The file is {self.name}, but does not have one column of intensities for each sample.",
            Message("Name the columns to read with ", Argument("values", ...), "."),
        )
