"""The transform from one study's original measurements to its values in a combined matrix."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..data.assay import Assay
from ..data.assay_spec import AssaySpec
from ..data.identifiers import match_ids
from ..data.provenance import STUDY_SOURCES_KEY, is_combined_studies
from ..errors import ScaleError
from ..records import stored_as
from .library_size import LibrarySize
from .not_detected import NotDetected
from .pipeline import apply_steps
from .samples import Samples
from .step import Inputs
from .transform import Transform

_RESERVED_COLUMN_NAMES = ("", ".", "_index")
_MAX_FEATURE_COUNT_CHANGE = 0.01  # Beyond this proportion, a library size is not comparable with the study's.


@stored_as("StudySource")
@dataclass(frozen=True)
class StudySource:
    """How `combine_studies` read one study.

    Attributes:
        preset: The study's preset.
        spec: The measurement scale of its original values.
        transform_method: The preset's transform.
        prior_count: What that transform adds before a logarithm.
        feature_count: The number of features in its original matrix.
        source_ids: The original id of each combined feature.
        fills: The transformed value of a non-detect, for each combined feature whose non-detects are low.
    """

    preset: str
    spec: AssaySpec
    transform_method: str
    prior_count: float
    feature_count: int
    source_ids: dict[str, str] = field(default_factory=dict)
    fills: dict[str, float] = field(default_factory=dict)

    def select_features(self, features: Collection[str]) -> Self:
        """Return a copy that knows only these combined features, such as a panel's markers."""
        return replace(
            self,
            source_ids={name: self.source_ids[name] for name in features if name in self.source_ids},
            fills={name: self.fills[name] for name in features if name in self.fills},
        )

    def transform_rows(self, recoded_assay: Assay, feature_indices: np.ndarray) -> np.ndarray:
        """Return the log-scale values of the features at `feature_indices`, with NaN for a non-detect."""
        steps = NotDetected.build_steps(self.spec.limits)
        if self.transform_method == "log2_cpm":
            steps.append(LibrarySize())
        steps.append(Transform(self.transform_method, self.prior_count))
        samples = Samples(recoded_assay)
        return apply_steps(steps, Inputs.from_measurements(samples, feature_indices), samples).values

    def transform_assay(self, assay: Assay, *, fill_non_detects: bool = True) -> pd.DataFrame:
        """Return original measurements as combined features x samples. Each sample is treated by itself.

        A feature of `source_ids` that `assay` lacks has no row.

        Raises:
            ScaleError: If the values contradict the study's scale, or give no comparable library size.
        """
        self.spec.check_values(assay)
        self._check_library(assay)
        source_ids = pd.Index(self.source_ids.values(), dtype=object)
        unique_ids = source_ids.unique()  # One probe can stand for several genes.
        indices = match_ids(unique_ids, assay.features)[unique_ids.get_indexer(source_ids)]
        features = pd.Index(self.source_ids.keys(), dtype=object)[indices >= 0]
        values = self.transform_rows(self.spec.recode(assay), indices[indices >= 0])
        if fill_non_detects:
            fills = np.array([self.fills.get(name, np.nan) for name in features])
            values = np.where(np.isnan(values), fills[:, None], values)
        return pd.DataFrame(values, features, assay.samples)

    def _check_library(self, assay: Assay) -> None:
        change = abs(len(assay.features) / self.feature_count - 1)
        if self.transform_method == "log2_cpm" and change > _MAX_FEATURE_COUNT_CHANGE:
            raise ScaleError(
                f"The study's library sizes were summed over {self.feature_count:,} features, but the new "
                f"data have {len(assay.features):,}.",
                "Give the same features as in the study's original matrix.",
            )


def format_column_name(name: str) -> str:
    """Return a name that an h5ad file accepts for a column: not reserved, and without a slash."""
    return "unnamed" if name in _RESERVED_COLUMN_NAMES else name.replace("/", "_")


def _get_var_columns(study: str) -> tuple[str, str]:
    """Return the columns of `var` that hold a study's `source_ids` and `fills`."""
    return format_column_name(f"id_{study}"), format_column_name(f"fill_{study}")


def write_study_sources(data: Any, sources: Mapping[str, StudySource]) -> None:
    """Store `sources` in an AnnData: the fields by feature in `var`, and the others as JSON in `uns`."""
    entries = {}
    for study, source in sources.items():
        id_column, fill_column = _get_var_columns(study)
        data.var[id_column] = pd.Series(source.source_ids, dtype=object)
        if source.fills:
            data.var[fill_column] = pd.Series(source.fills, dtype=float)
        entries[study] = asdict(source.select_features([]))
    data.uns[STUDY_SOURCES_KEY] = json.dumps(entries)


def read_study_sources(data: Any) -> dict[str, StudySource]:
    """Return the source of each study, by name. It is empty unless `data` comes from `combine_studies`."""
    if not is_combined_studies(data):
        return {}

    def read_var_column(column: str) -> dict[str, Any]:
        return data.var[column].dropna().to_dict() if column in data.var else {}

    sources = {}
    for study, entry in json.loads(data.uns[STUDY_SOURCES_KEY]).items():
        id_column, fill_column = _get_var_columns(study)
        entry["spec"] = AssaySpec(**entry["spec"])
        entry["source_ids"] = read_var_column(id_column)
        entry["fills"] = read_var_column(fill_column)
        sources[study] = StudySource(**entry)
    return sources
