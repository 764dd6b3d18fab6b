"""Compare discover_panel with the installed original, R's detectPanel, on random cases.

    python benchmarks/differential.py              seeds 1 to 400
    python benchmarks/differential.py 17 17        one seed, with its table of differences

Needs R, rpy2 and detectPanel. Exits 1 on a real disagreement.
"""

import argparse
import sys
import warnings
from collections import Counter
from math import comb
from typing import Any

import numpy as np
import pandas as pd

import detectpanel_py as dp

MAX_FIT_COUNT = 450  # This keeps a case to a second or two in R.
KNOWN_DIFFERENCES = (
    "positive omitted",
    "subjects",
    "missing values",
    "negative values",
    "ids",
    "blank outcomes",
    "plus",
)


def draw_values(rng: np.random.Generator, y: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
    """Return features x samples from one of four distributions, and suitable settings."""
    feature_count = rng.integers(6, 41)
    effect = rng.choice([0, 0.4, 1, 2.5]) * rng.normal(size=feature_count) * (rng.random(feature_count) < 0.4)
    shift = np.outer(effect, y)
    distribution = rng.choice(["overdispersed", "tied", "sparse", "continuous"])
    if distribution == "continuous":
        values = np.abs(8 + shift + rng.normal(size=shift.shape)).round(rng.choice([1, 6]))
        return values, {"transform_method": rng.choice(["none", "log2"]).item(), "detection_threshold": 6}
    level = {"overdispersed": 300, "tied": 6, "sparse": 40}[distribution]
    mean = level * np.exp(rng.normal(0, 0.8, (feature_count, 1)) + 0.6 * shift)
    values = rng.poisson(mean if distribution == "tied" else mean * rng.gamma(4, 1 / 4, mean.shape)).astype(
        float
    )
    if distribution == "sparse":
        values[1:] *= rng.random(values[1:].shape) < 0.6
    if rng.random() < 0.2:
        values[-1] = values[-2]  # A duplicated feature.
    if rng.random() < 0.1:
        values[-3] = 5  # A constant feature.
    values[0] += 1  # No library is empty.
    return values, {
        "transform_method": rng.choice(["log2_cpm", "log2_cpm", "log2", "none"]).item(),
        "prior_count": rng.choice([0.5, 1, 2]).item(),
        "detection_threshold": rng.choice([1, 3]).item(),
    }


def draw_settings(rng: np.random.Generator) -> dict[str, Any]:
    def draw_choice(*choices: Any) -> Any:
        return choices[rng.integers(len(choices))]

    while True:
        size = draw_choice(1, 2, 2, 3, 3, 4)
        folds = {
            "outer_v": draw_choice(2, 3, 4, 5),
            "outer_repeats": draw_choice(1, 2),
            "inner_v": draw_choice(2, 3, 5),
        }
        folds |= {"inner_repeats": draw_choice(1, 2, 3)}
        pool_size = size + draw_choice(0, 1, 2, 3, 4)
        if comb(pool_size, size) * np.prod(list(folds.values())) <= MAX_FIT_COUNT:
            break
    return folds | {
        "panel_size": size,
        "candidate_n": pool_size,
        "min_mean": draw_choice(0, 1, 4),
        "min_median": draw_choice(0, 0, 2),
        "min_detection": draw_choice(0, 0.3, 0.6),
        "min_group_detection": draw_choice(0, 0.2),
        "min_auc": draw_choice(0.5, 0.5, 0.6, 0.7),
        "allow_fallback": draw_choice(False, True),
        "near_best_tolerance": draw_choice(0, 0.01, 0.05),
        "detectability_weights": draw_choice((0.5, 0.35, 0.15), (0.2, 0.2, 0.6)),
        "preselection_weights": draw_choice((0.5, 0.5), (0.1, 0.9)),
        "exclude_regex": draw_choice(None, None, None, "^M1$|5$"),
        "seed": int(rng.integers(1, 100_000)),
    }


def draw_case(seed: int) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    """Return counts, metadata and arguments. One case in six has a documented difference from R."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat([0, 1], rng.integers(6, 31, 2)))
    values, arguments = draw_values(rng, y)
    arguments |= draw_settings(rng) | {"outcome": "group", "positive": "Case"}
    prefixes = ["m", "G", "a_", "B-"] if rng.random() < 0.25 else ["m"]  # R sorts mixed case by locale.
    features = [f"{rng.choice(prefixes)}{index + 1}" for index in range(len(values))]
    counts = pd.DataFrame(values, features, [f"s{index + 1}" for index in range(len(y))])
    metadata = pd.DataFrame({"group": np.where(y, "Case", "Control")}, counts.columns)
    difference = rng.choice(KNOWN_DIFFERENCES) if rng.random() < 1 / 6 else None
    if difference == "positive omitted":
        del arguments["positive"]
    elif difference == "subjects":
        metadata["patient"] = metadata["group"] + (metadata.groupby("group").cumcount() // 2).astype(str)
    elif difference == "missing values":
        counts.iloc[1:] = counts.iloc[1:].mask(rng.random(counts.iloc[1:].shape) < 0.03)
    elif difference == "negative values":
        counts.iloc[-1] -= 50
        arguments["transform_method"] = "none"
    elif difference == "ids":
        metadata = metadata.rename(index={"s1": "S1", "s2": "s2 "})
    elif difference == "blank outcomes":
        metadata.iloc[0, 0] = ""
    elif difference == "plus":
        counts = counts.rename(index=lambda name: f"{name} + x")
    return counts, metadata.sample(frac=1, random_state=seed), arguments


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("first", type=int, nargs="?", default=1)
    parser.add_argument("last", type=int, nargs="?", default=400)
    seeds = parser.parse_args()
    warnings.simplefilter("ignore", dp.PanelWarning)
    verdict_counts: Counter[str] = Counter()
    largest_difference = 0.0
    for seed in range(seeds.first, seeds.last + 1):
        counts, metadata, arguments = draw_case(seed)
        comparison = dp.compare_with_r(counts, metadata, **arguments)
        table = comparison.table
        differing_rows = table[table["status"] != "same"]
        if not comparison.agrees:
            verdict = "DISAGREES"
        elif len(differing_rows):
            verdict = f"{differing_rows['status'].iloc[0]}: {'; '.join(comparison.causes)}"
        elif comparison.python_result is None:
            verdict = "same: both stop"
        else:
            verdict, largest_difference = "same", max(largest_difference, table["largest_difference"].max())
        verdict_counts[verdict] += 1
        print(f"seed {seed}: {verdict}", flush=True)
        if len(differing_rows) and (not comparison.agrees or seeds.first == seeds.last):
            print(differing_rows.to_string(index=False, max_colwidth=110))
    print(*(f"{count:4d} {verdict}" for verdict, count in verdict_counts.most_common()), sep="\n")
    print(f"Largest difference in the cases that are the same: {largest_difference:.1e}")
    return 1 if verdict_counts["DISAGREES"] else 0


if __name__ == "__main__":
    sys.exit(main())
