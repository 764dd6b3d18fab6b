"""Discovery on several studies: held-out AUC beside the peers, and the coverage of its 95% CI.

    DETECTPANEL_DATA=path/to/cohorts python benchmarks/several_studies.py [accuracy|coverage]

The collections and the peers' figures are in `../benchmark/studies`, beside the cohorts.
"""

import argparse
import json
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from cohorts import get_data_path
from scipy.special import ndtr

import detectpanel_py as dp

PANEL_SIZES = (3, 8)
REPLICATE_COUNT = 200
FEATURE_COUNT = 200
MARKER_COUNT = 5
POPULATION_STUDY_COUNT = 200


def report_accuracy() -> None:
    root = get_data_path("../benchmark/studies")
    table = pd.DataFrame(json.loads((root / "baseline.json").read_text())).set_index(["size", "cohort"])
    for size, cohort in table.index:
        description = json.loads((root / cohort / "cohort.json").read_text())
        nested = dp.nested_validate_panels(
            pd.read_csv(root / cohort / "assay.csv.gz", index_col=0),
            pd.read_csv(root / cohort / "metadata.csv", index_col=0),
            "group",
            description["positive"],
            preset=description["preset"],
            groups=description["groups"],
            study="study",
            panel_size=size,
        )
        table.loc[(size, cohort), "detectpanel"] = nested.performance["AUC"].item()
    print(table.round(3).to_string(), table.groupby("size").mean().round(3).to_string(), sep="\n\n")


class Design(NamedTuple):
    study_count: int
    effect: float  # of each marker, in SDs
    effect_sd: float  # between studies

    def draw_effects(self, rng: np.random.Generator, study_count: int) -> np.ndarray:
        """Return studies x features. A study's markers are stronger or weaker together."""
        effects = np.zeros((study_count, FEATURE_COUNT))
        effects[:, :MARKER_COUNT] = rng.normal(self.effect, self.effect_sd, (study_count, 1))
        return effects


def simulate_studies(design: Design, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return studies of 30 to 150 samples with 20% to 80% cases, each with its own offsets."""
    matrices = []
    sheets = []
    for study, effects in enumerate(design.draw_effects(rng, design.study_count)):
        sample_count = rng.integers(30, 151)
        is_case = np.arange(sample_count) < rng.uniform(0.2, 0.8) * sample_count
        noise = rng.normal(size=(FEATURE_COUNT, sample_count))
        matrices.append(noise + np.outer(effects, is_case) + rng.normal(8, 1, (FEATURE_COUNT, 1)))
        sheets.append(pd.DataFrame({"study": study, "case": is_case}))
    metadata = pd.concat(sheets, ignore_index=True).add_prefix("S", axis=0)
    return pd.DataFrame(np.hstack(matrices), columns=metadata.index), metadata


def compute_population_auc(nested: dp.Nested, design: Design, rng: np.random.Generator) -> float:
    """Return the mean AUC of the splits' models in new studies of the same design."""
    effects = design.draw_effects(rng, POPULATION_STUDY_COUNT)
    aucs = []
    for _, table in nested.split_coefficients.dropna().groupby("split_id"):
        slopes = (table["coefficient"] / table["scale"]).to_numpy()
        distances = effects[:, table["feature"].astype(int)] @ slopes / np.linalg.norm(slopes)
        aucs.append(ndtr(distances / np.sqrt(2)).mean())
    return float(np.mean(aucs))


def report_coverage() -> None:
    rows = []
    for design in (Design(count, *effect) for count in (3, 6) for effect in ((0, 0), (0.6, 0), (0.8, 0.3))):
        rng = np.random.default_rng(0)
        results = []
        for _ in range(REPLICATE_COUNT):
            nested = dp.nested_validate_panels(
                *simulate_studies(design, rng), "case", preset="log", study="study", groups=False
            )
            estimate, low, high = nested.performance.iloc[0][["AUC", "AUC_low", "AUC_high"]]
            results.append((estimate, low, high, compute_population_auc(nested, design, rng)))
        estimates, lows, highs, true_aucs = np.transpose(results)
        expected = true_aucs.mean()
        coverage = ((lows <= expected) & (expected <= highs)).mean()
        rows.append((*design, expected, estimates.mean(), coverage, (highs - lows).mean()))
    columns = [*Design._fields, "true AUC", "mean estimate", "coverage", "mean width"]
    print(pd.DataFrame(rows, columns=columns).round(3).to_string(index=False))


if __name__ == "__main__":
    reports = {"accuracy": report_accuracy, "coverage": report_coverage}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", nargs="?", choices=reports, default="accuracy")
    warnings.simplefilter("ignore", dp.PanelWarning)
    reports[parser.parse_args().report]()
