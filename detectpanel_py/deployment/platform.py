"""The target platform of a transfer, with an `AssayPlatform` for each assay that the panel uses."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..data.assay import Assay
from ..data.spec import DataSpec
from ..data.stacking import stack_assays
from ..model.accessors import has_several_assays
from ..model.panel_model import PanelModel
from ..preprocessing.by_assay import ByAssay
from ..preprocessing.samples import Samples
from ..preprocessing.step import MarkerStep
from .assay_platform import AssayPlatform, refit_assay_platform


def select_view_samples(view: PanelModel, samples: Samples) -> Samples:
    """Return `samples` with the measurements of the assay that `view` reads."""
    return samples.select_assay(view.assay_names[0]) if view.assay_names else samples


@dataclass(frozen=True, eq=False)
class TargetPlatform:
    """How a model is to read new measurements.

    Attributes:
        model: The model on its original platform. It maps no studies.
        assays: An entry for each of its views by `list_assay_views`.
    """

    model: PanelModel
    assays: list[AssayPlatform]

    @cached_property
    def marker_indices(self) -> list[np.ndarray]:
        """For each assay, the indices of its markers in the model's `features`."""
        return [np.flatnonzero(np.isin(self.model.features, assay.model.features)) for assay in self.assays]

    @cached_property
    def feature_ids(self) -> pd.Series:
        """The new id of each of the model's training features that has one."""
        return pd.concat([assay.feature_ids for assay in self.assays])

    @cached_property
    def measurements(self) -> Assay:
        """The recoded samples of all the assays."""
        if not has_several_assays(self.model):
            return self.assays[0].assay
        return stack_assays({name: assay.assay for name, assay in self._get_assays_by_name().items()})

    @property
    def steps(self) -> list[MarkerStep]:
        """The locked steps from the measurements to the markers' transformed values."""
        if not has_several_assays(self.model):
            return self.assays[0].steps
        return [ByAssay({name: assay.steps for name, assay in self._get_assays_by_name().items()})]

    def _get_assays_by_name(self) -> dict[str, AssayPlatform]:
        return dict(zip(self.model.assay_names, self.assays, strict=False))  # One matrix has no name.

    def update_data_spec(self, data_spec: DataSpec) -> DataSpec:
        """Return `data_spec` with the measurement scale of each assay on this platform."""
        specs = {name: assay.spec for name, assay in self._get_assays_by_name().items()}
        if has_several_assays(self.model):
            return replace(data_spec, assays=specs)
        return replace(data_spec, assay=self.assays[0].spec, assays=specs)

    def refit(self, held_out_ids: pd.Index) -> "TargetPlatform":
        """Return the platform with its steps fitted without the samples in `held_out_ids`."""
        return replace(self, assays=[refit_assay_platform(assay, held_out_ids) for assay in self.assays])
