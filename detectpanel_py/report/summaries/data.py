"""The printed summary of a `DataSpec`."""

from ...data.assay_labels import UNNAMED_ASSAY, qualify_label
from ...data.spec import DataSpec
from ...records import SummaryRows


def summarize_data_spec(data_spec: DataSpec) -> SummaryRows:
    """Return rows for the values, the outcome, the other columns and the missing-value codes, if known."""
    roles = [f"{column!r} ({role})" for column, role in data_spec.column_roles.items()]
    assay_specs = data_spec.assays or {UNNAMED_ASSAY: data_spec.assay}
    rows = [
        *((qualify_label("Values", name), spec.describe()) for name, spec in assay_specs.items()),
        ("Outcome", data_spec.outcome.describe()),
        ("Other columns", ", ".join(roles)),
        ("Read as missing", ", ".join(map(repr, data_spec.missing_codes))),
    ]
    return [(label, text) for label, text in rows if text]
