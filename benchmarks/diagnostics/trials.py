"""The real cohorts that checks are measured on, and the record of one trial."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from cohorts import get_data_path

import detectpanel_py as dp
from detectpanel_py.discovery.results import Discovery

# The cohorts of DETECTPANEL_DATA have no cohort.json. Name -> study, outcome, positive, preset, groups.
_DATA_COHORTS = {
    "mirna_cervical": ("cervical", "group", "tumor", "counts", "subject"),
    "mirna_alzheimer": ("alzheimer", "group", "AD", "counts", None),
    "mirna_tcga_paad": ("tcga_paad", "group", "PrimaryTumor", "counts", None),
    "rnaseq_covid": ("covid", "group", "COVID19", "counts", None),
    "rnaseq_platelets": ("platelets", "group", "cancer", "counts", None),
    "crc_wirbel": ("wirbel", "group", "CRC", "sparse_counts", None),
    "crc_wirbel_external": ("wirbel", "group", "CRC", "proportion", None),
    "breast_er_vdx": ("vdx", "er", "positive", "log", None),
    "breast_er_expo": ("expo", "er", "positive", "log", None),
    "breast_er_nki": ("nki", "er", "positive", "log", None),
    "breast_er_tcga": ("tcga_brca", "er", "positive", "log", None),
    "leukemia_all_dates": ("chiaretti", "group", "BCR/ABL", "log", None),
    "olink_covid": ("olink", "group", "POSITIVE", "log", "subject"),
    "csf_proteomics_ad": ("csf", "group", "AD", "intensity", None),
    "qpcr_aaa": ("aaa", "group", "AAA", "ct", None),
}
_OUTCOME_ARGUMENTS = {
    "two_classes": {"outcome": "group"},
    "classes": {"outcome": "group", "classes": "all"},
    "survival": {"outcome": "event", "time": "time"},
}
QUICK_SEARCH = {"strategy": "accurate", "outer_repeats": 1, "n_jobs": 1}


class Trial(NamedTuple):
    """One run of a check.

    Attributes:
        check: The check's name.
        scenario: The input, such as "panel only" or "log10 for log2".
        is_faulty: Whether the input has the fault that the check looks for.
        is_flagged: Whether the check reported that fault.
    """

    check: str
    scenario: str
    is_faulty: bool
    is_flagged: bool


@dataclass(frozen=True)
class RealCohort:
    """A public cohort, and the arguments with which `discover_panel` reads it."""

    name: str
    study: str
    directory: Path
    arguments: dict[str, Any]  # outcome, preset, and any of positive, classes, time and groups

    @property
    def subset(self) -> str:
        """Return "design" or "report". All cohorts of one study are in the same subset."""
        return "design" if zlib.crc32(self.study.encode()) % 2 else "report"

    @cached_property
    def counts(self) -> pd.DataFrame:
        """Return the measurements, features x samples."""
        paths = []
        for stem in ("assay", "counts", "expression"):
            paths += self.directory.glob(f"{stem}.csv*")
        return pd.read_csv(paths[0], index_col=0, dtype={0: str})

    @cached_property
    def metadata(self) -> pd.DataFrame:
        """Return the sample sheet, in the order of the samples in `counts`."""
        table = pd.read_csv(self.directory / "metadata.csv", index_col=0, dtype={0: str})
        return table.loc[self.counts.columns]

    def split_halves(self, seed: int) -> tuple[pd.Index, pd.Index]:
        """Return the sample ids of two random halves that share no subject and have a similar case mix."""
        groups = self.arguments.get("groups")
        subjects = self.metadata[groups] if groups else self.metadata.index.to_series()
        outcomes = self.metadata[self.arguments["outcome"]].groupby(subjects.to_numpy()).first()
        shuffled = outcomes.sample(frac=1, random_state=seed).sort_values(kind="stable")
        in_first_half = np.asarray(subjects.isin(shuffled.index[::2]))
        return self.metadata.index[in_first_half], self.metadata.index[~in_first_half]

    def discover(self, sample_ids: pd.Index, **settings: Any) -> Discovery:
        """Return a quick discovery on these samples."""
        arguments = self.arguments | QUICK_SEARCH | settings
        return dp.discover_panel(self.counts[sample_ids], self.metadata.loc[sample_ids], **arguments)


def _drop_none(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


def iterate_cohorts() -> Iterator[RealCohort]:
    """Yield every real cohort with classes or a time to event. Values are read on first use."""
    for name, (study, outcome, positive, preset, groups) in _DATA_COHORTS.items():
        arguments = {"outcome": outcome, "positive": positive, "preset": preset, "groups": groups}
        yield RealCohort(name, study, get_data_path(name), _drop_none(arguments))
    for collection, outcome_arguments in _OUTCOME_ARGUMENTS.items():
        for path in sorted(get_data_path("../benchmark").glob(f"{collection}/*/cohort.json")):
            description = json.loads(path.read_text(encoding="utf-8"))
            arguments = {name: description.get(name) for name in ("positive", "preset", "groups")}
            directory = path.parent
            yield RealCohort(
                directory.name, description["study"], directory, outcome_arguments | _drop_none(arguments)
            )
