"""Held-out AUC of "accurate" beside its peers, on the studies that were set aside while it was designed.

    DETECTPANEL_DATA=path/to/cohorts python benchmarks/accuracy.py [peers|normalising|aim] [--development]

The studies and the peers (`compare.py`) are in `../benchmark`, beside the cohorts. Every cohort gets
5 x 4 folds that keep subjects whole, and a mean counts each study once.
"""

import argparse
import json
import runpy
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from cohorts import get_data_path
from sklearn.metrics import roc_curve
from sklearn.model_selection import StratifiedGroupKFold

import detectpanel_py as dp

TEST_STUDIES = {
    *("esmail", "shipp", "erawijantari", "kim", "tcga_coad", "morgan"),
    *("exseek_scirep", "sievanen", "cptac_ov", "niu", "leong2018", "roskams"),
}
PANEL_SIZES = [3, 5, 8, 15]
REPEAT_COUNT = 4


class Score(NamedTuple):
    condition: Any  # Methods are compared within a condition, such as a panel size.
    method: str
    value: float


class Cohort:
    """A benchmark cohort with the folds on which every method is scored."""

    def __init__(self, directory: Path) -> None:
        description = json.loads((directory / "cohort.json").read_text())
        self.preset = description["preset"]
        self.positive = str(description["positive"])
        self.subject_column = description["groups"]
        self.assay = pd.read_csv(directory / "assay.csv.gz", index_col=0, dtype={0: str})
        metadata = pd.read_csv(directory / "metadata.csv", index_col=0, dtype={0: str, "group": str})
        self.metadata = metadata.loc[self.assay.columns]
        self.y = (self.metadata["group"] == self.positive).to_numpy(int)
        self.splits = list(self._generate_splits())

    def _generate_splits(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the training and test indices of each fold whose test samples hold both classes."""
        subjects = self.metadata[self.subject_column] if self.subject_column else np.arange(len(self.y))
        for seed in range(REPEAT_COUNT):
            splitter = StratifiedGroupKFold(5, shuffle=True, random_state=seed)
            for train_indices, test_indices in splitter.split(self.y, self.y, subjects):
                if np.ptp(self.y[test_indices]):
                    yield train_indices, test_indices

    def cross_validate(self, strategy: str = "accurate", **settings: Any) -> dp.Nested:
        return dp.nested_validate_panels(
            self.assay,
            self.metadata,
            "group",
            self.positive,
            strategy=strategy,
            preset=self.preset,
            groups=self.subject_column or False,
            splits=self.splits,
            **settings,
        )

    def estimate_auc(self, **settings: Any) -> float:
        return self.cross_validate(**settings).performance["AUC"][0]


def score_peers(cohort: Cohort) -> Iterator[Score]:
    """Yield the AUC of each peer and strategy at each panel size."""
    compute_peer_aucs = runpy.run_path(str(get_data_path("../benchmark/compare.py")))["peer_aucs"]
    values = cohort.assay.T.to_numpy(float)
    for split in cohort.splits:
        yield from map(Score._make, compute_peer_aucs(values, cohort.y, cohort.preset, split, PANEL_SIZES))
    for size in PANEL_SIZES:
        yield Score(size, "accurate", cohort.estimate_auc(panel_size=size))
        larger_pool = {"candidate_n": size + 2} if size > 8 else {}
        auc = cohort.estimate_auc(strategy="original", panel_size=size, allow_fallback=True, **larger_pool)
        yield Score(size, "original", auc)


def score_self_normalisation(cohort: Cohort) -> Iterator[Score]:
    """Yield the AUC of four markers, without and with `reference_features="panel"`."""
    assay_type = "counts" if "counts" in cohort.preset else "other"
    yield Score(assay_type, "accurate", cohort.estimate_auc(panel_size=4))
    yield Score(assay_type, "panel", cohort.estimate_auc(panel_size=4, reference_features="panel"))


def score_aims(cohort: Cohort) -> Iterator[Score]:
    """Yield each fold's mean sensitivity at specificities of 0.9 to 1, for each value of `aim`."""
    false_positive_grid = np.linspace(0.001, 0.1, 100)
    for method, aim in ("accurate", "auc"), ("specificity", "specificity"):
        for _, fold in cohort.cross_validate(aim=aim).predictions.groupby("split_id"):
            y_true = cohort.y[cohort.metadata.index.get_indexer(fold["sample"])]
            false_positive_rate, sensitivity, _ = roc_curve(y_true, fold["probability"])
            yield Score(
                "3 markers", method, np.interp(false_positive_grid, false_positive_rate, sensitivity).mean()
            )


def print_summary(scores: pd.DataFrame) -> None:
    """Print each method's mean over the studies, and its paired difference from "accurate"."""
    by_cohort = scores.pivot_table("value", ["condition", "study", "cohort"], "method")
    by_study = by_cohort.groupby(["condition", "study"]).mean()
    for condition, studies in by_study.groupby("condition"):
        differences = studies.rsub(studies["accurate"], axis=0)
        summary = pd.DataFrame(
            {"mean": studies.mean(), "accurate leads by": differences.mean(), "SE": differences.sem()}
        )
        print(f"\n{condition}: {len(studies)} studies\n{summary.round(3).to_string()}")


def main() -> None:
    jobs = {"peers": score_peers, "normalising": score_self_normalisation, "aim": score_aims}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", nargs="?", choices=jobs, default="peers")
    parser.add_argument("--development", action="store_true", help="the studies that were not set aside")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = []
    for path in sorted(get_data_path("../benchmark/two_classes").glob("*/cohort.json")):
        study = json.loads(path.read_text())["study"]
        is_development_study = study not in TEST_STUDIES
        if is_development_study == options.development:
            scores = jobs[options.job](Cohort(path.parent))
            rows += [(study, path.parent.name, *score) for score in scores]
    print_summary(pd.DataFrame(rows, columns=["study", "cohort", *Score._fields]))


if __name__ == "__main__":
    main()
