"""`DataSpec`, the description of a discovery's input. It is resolved once, when the input is read."""

from dataclasses import dataclass, field, replace

from ..records import Record, stored_as
from .assay_spec import AssaySpec
from .outcome_spec import OutcomeSpec


@stored_as("DataSpec")
@dataclass(repr=False)
class DataSpec(Record):
    """How the input of a discovery was read. A model reads new samples in the same way.

    Attributes:
        assay: The measurement `scale`, the AnnData `layer`, and the codes for "not detected".
        outcome: The outcome's column, coding and time unit.
        column_roles: The role of each metadata column that the analysis used, by column name.
        missing_codes: The codes, such as "[Not Available]", that were read as missing values.
        assays: With several assays, what `assay` says of one, by assay name. `assay` is then unused.
    """

    title = "Data specification"
    assay: AssaySpec
    outcome: OutcomeSpec = field(default_factory=OutcomeSpec)
    column_roles: dict[str, str] = field(default_factory=dict)
    missing_codes: list[str] = field(default_factory=list)
    assays: dict[str, AssaySpec] = field(default_factory=dict)

    def select_assay(self, name: str) -> "DataSpec":
        """Return the specification that one of several assays would have alone.

        Args:
            name: The assay's name.

        Returns:
            A copy whose `assay` is that assay's.
        """
        return replace(self, assay=self.assays[name], assays={})
