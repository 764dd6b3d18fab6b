"""Halves of a real cohort and their discoveries, which several checks share."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import detectpanel_py as dp
from detectpanel_py.cohort import Cohort
from detectpanel_py.discovery.inputs import read_cohort
from detectpanel_py.discovery.settings import resolve_settings

from .trials import QUICK_SEARCH, RealCohort

WHOLE = "whole matrix"
PANEL_ONLY = "panel only"
_MAX_FEATURE_COUNT = 2_000  # of a matrix with a injected fault


class CohortHalf(NamedTuple):
    """One half of a real cohort, with all features or with the other half's panel."""

    view: str
    counts: pd.DataFrame
    metadata: pd.DataFrame
    arguments: dict[str, Any]

    def run_nested(self, **settings: Any) -> Any:
        """Return a quick nested validation of these samples."""
        arguments = self.arguments | QUICK_SEARCH | {"allow_fallback": True} | settings
        return dp.nested_validate_panels(self.counts, self.metadata, **arguments)

    def read(self) -> Cohort:
        """Return the validated cohort, without a discovery."""
        settings = dict(self.arguments)
        outcome = settings.pop("outcome")
        positive = settings.pop("positive", None)
        return read_cohort(self.counts, self.metadata, outcome, positive, resolve_settings(**settings))

    def simplify(self) -> "CohortHalf":
        """Return a copy with fewer features, and with only the columns that the arguments name."""
        columns = [self.arguments[name] for name in ("outcome", "time", "groups") if name in self.arguments]
        step = len(self.counts) // _MAX_FEATURE_COUNT + 1
        # Naming the markers keeps the check for clinical variables from refusing a injected fault first.
        arguments = self.arguments | {"markers": "*"}
        return CohortHalf(self.view, self.counts.iloc[::step], self.metadata[columns], arguments)

    def add_columns(self, **columns: Any) -> "CohortHalf":
        return self._replace(metadata=self.metadata.assign(**columns))

    def add_log_offsets(self, offsets: np.ndarray) -> "CohortHalf":
        """Return a copy whose values are shifted by `offsets` on the log2 scale."""
        preset = self.arguments["preset"]
        if preset in ("log", "ct"):
            return self._replace(counts=self.counts + offsets)
        counts = self.counts * 2.0**offsets
        if preset == "proportion":
            scale_factors = (self.counts.sum() / counts.sum()).fillna(1)
            counts = (counts * scale_factors).clip(upper=self.counts.max().max())
        return self._replace(counts=counts.round() if preset.endswith("counts") else counts)

    def compute_log_sds(self) -> np.ndarray:
        """Return a column with each feature's SD on the log2 scale."""
        is_logged = self.arguments["preset"] in ("log", "ct")
        values = self.counts if is_logged else np.log2(self.counts.where(self.counts > 0))
        return values.std(axis=1).fillna(0).to_numpy()[:, None]


_cache: dict[str, list[tuple[CohortHalf, Any]]] = {}


def _build_halves(cohort: RealCohort) -> Iterator[tuple[CohortHalf, Any]]:
    halves = [
        CohortHalf(WHOLE, cohort.counts[sample_ids], cohort.metadata.loc[sample_ids], cohort.arguments)
        for sample_ids in cohort.split_halves(0)
    ]
    results = [half.run_nested() for half in halves]
    yield from zip(halves, results, strict=True)
    for half, other_result in zip(halves, reversed(results), strict=True):
        panel = other_result.feature_frequency["feature"][:5]
        counts = half.counts
        arguments = half.arguments
        if arguments["preset"].endswith("counts"):  # A few markers have no library size, so use their CPM.
            counts = 1e6 * counts / counts.sum()
            arguments = arguments | {"preset": "intensity"}
        panel_half = CohortHalf(PANEL_ONLY, counts.loc[panel], half.metadata, arguments)
        yield panel_half, panel_half.run_nested()


def get_halves(cohort: RealCohort) -> list[tuple[CohortHalf, Any]]:
    """Return both halves in both views, each with its nested validation."""
    if cohort.name not in _cache:
        _cache.clear()
        _cache[cohort.name] = list(_build_halves(cohort))
    return _cache[cohort.name]


def has_code(result: Any, code: str) -> bool:
    """Return whether `result` has a diagnostic with `code`."""
    return any(warning.code == code for warning in result.warnings)


def simulate_half(values: np.ndarray, **columns: Any) -> CohortHalf:
    """Return simulated log values, features x samples, with the outcome "group" or "event" and "time"."""
    counts = pd.DataFrame(values + 8).rename(index="G{}".format, columns="S{}".format)
    outcome = {"outcome": "event", "time": "time"} if "time" in columns else {"outcome": "group"}
    return CohortHalf("simulated", counts, pd.DataFrame(columns, counts.columns), outcome | {"preset": "log"})
