"""The warning that a matrix looks filtered on the outcome."""

from collections.abc import Iterator

import numpy as np

from .discoveries import WHOLE, CohortHalf, get_halves, has_code
from .trials import RealCohort, Trial

CHECK = "pre-filtered matrix"
_MIN_FEATURE_COUNT = 400
_KEPT_FEATURE_COUNT = 30


def _filter_on_random_labels(half: CohortHalf, rng: np.random.Generator) -> CohortHalf:
    """Return `half` with permuted labels, and only the features whose mean ranks differ most between them."""
    outcome = half.arguments["outcome"]
    half = half.add_columns(**{outcome: rng.permutation(half.metadata[outcome].to_numpy())})
    is_case = half.metadata[outcome] == half.arguments["positive"]
    if half.arguments["preset"].endswith("counts"):
        proportions = half.counts / half.counts.sum()
        half = half._replace(counts=proportions, arguments=half.arguments | {"preset": "proportion"})
    ranks = half.counts.dropna().rank(axis=1)
    differences = ranks.loc[:, is_case].mean(axis=1) - ranks.loc[:, ~is_case].mean(axis=1)
    return half._replace(counts=half.counts.loc[differences.abs().nlargest(_KEPT_FEATURE_COUNT).index])


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    rng = np.random.default_rng(0)
    for half, result in get_halves(cohort):
        yield Trial(CHECK, f"as published, {half.view}", False, has_code(result, "markers_preselected"))
        if half.view == WHOLE and len(half.counts) >= _MIN_FEATURE_COUNT and "positive" in half.arguments:
            filtered_half = _filter_on_random_labels(half.simplify(), rng)
            is_flagged = has_code(filtered_half.run_nested(), "markers_preselected")
            yield Trial(CHECK, f"the best {_KEPT_FEATURE_COUNT} features for random labels", True, is_flagged)
