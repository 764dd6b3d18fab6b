"""The documented differences from the original: which apply to an input, and that input without them."""

from typing import Any

import numpy as np
import pandas as pd

from ..cohort import Cohort
from ..data.quality import NO_VALUES_REASON
from ..diagnostics.target_leakage import METADATA, OUTCOME
from ..outcomes.encoding import MISSING_OUTCOME
from .conventions import format_r_label

SMALL_FOLD_CAUSE = "a fold with under 4 samples or constant predictions, or a single AUC"
SCALE_CAUSE = "values that contradict the transform, such as log-scaled ones under log2_cpm"
LOCALE_CAUSE = "R's locale sorts the names differently"

_MIN_SAMPLES_FOR_R_AUC = 4
_PANEL_SEPARATOR = " + "  # The original splits the name of a panel into its features at this text.
# Column of `outer_summary` -> the pandas aggregation of the splits' AUCs.
_AUC_AGGREGATIONS = {
    "mean_outer_AUC": "mean",
    "sd_outer_AUC": "std",
    "median_outer_AUC": "median",
    "minimum_outer_AUC": "min",
    "maximum_outer_AUC": "max",
}


def find_known_causes(cohort: Cohort, labels: pd.Series, r_result: dict[str, Any]) -> list[str]:
    """Return a phrase for each property of the input that this package treats differently by design.

    Args:
        cohort: The input as this package read it.
        labels: The outcome column that R was given.
        r_result: The original's result.
    """
    assay = cohort.assay
    drop_reasons = set(cohort.dropped_samples["reason"])
    label_count = labels[labels.index.isin(assay.samples)].nunique()
    r_positives = {r_result[name]["positive"] for name in ("nested", "final_model") if name in r_result}
    has_zeros = (assay.totals.nonzero_count < len(assay.features)).any()
    cause_applies = {
        "the positive class": bool(r_positives - {format_r_label(cohort.outcome.labels[1])}),
        "ids that match only loosely": not assay.samples.isin(labels.index).all(),
        "blank or variously spelled outcomes": label_count > 2 or MISSING_OUTCOME in drop_reasons,
        "several samples per subject": cohort.subjects is not None,
        "a feature that restates the sample sheet": cohort.excluded["reason"].isin([OUTCOME, METADATA]).any(),
        "a sample with no values": NO_VALUES_REASON in drop_reasons,
        "zeros that stand for non-detects": cohort.detection_limits is not None and has_zeros,
        "missing values": assay.totals.feature_missing_count.any(),
        "negative values": np.nanmin(assay.totals.minimum) < 0,
        "' + ' in a feature name": assay.features.str.contains(_PANEL_SEPARATOR, regex=False).any(),
    }
    return [cause for cause, applies in cause_applies.items() if applies]


def remove_known_causes(cohort: Cohort) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return counts and metadata that the original reads as this package does, with classes "1" and "0"."""
    values = cohort.assay.to_frame().to_numpy()
    minimum = np.nanmin(values)
    values = np.where(np.isnan(values), minimum, values) - min(minimum, 0)
    features = cohort.assay.features.str.replace(_PANEL_SEPARATOR, " \N{FULLWIDTH PLUS SIGN} ", regex=False)
    metadata = pd.DataFrame({cohort.outcome_name: cohort.y.astype(str).astype(object)}, cohort.assay.samples)
    return pd.DataFrame(values, features, cohort.assay.samples), metadata


def apply_r_auc_rules(result: Any) -> Any:
    """Return a discovery, as a dict, with the AUCs that the original reports.

    The original gives no AUC for a fold that is small or has constant predictions, and SD 0 for one AUC.
    """
    if "error" in result:
        return result
    nested = result.nested
    metrics = nested.split_metrics
    distinct_counts = metrics["split_id"].map(nested.predictions.groupby("split_id")["probability"].nunique())
    aucs = metrics["AUC"].where((metrics["n"] >= _MIN_SAMPLES_FOR_R_AUC) & (distinct_counts > 1))
    summary = nested.outer_summary.copy()
    if not aucs.equals(metrics["AUC"]):
        for column, aggregation in _AUC_AGGREGATIONS.items():
            summary[column] = aucs.dropna().agg(aggregation)
    if aucs.count() < 2:
        summary["sd_outer_AUC"] = 0.0
    nested_fields = dict(nested) | {"split_metrics": metrics.assign(AUC=aucs), "outer_summary": summary}
    return dict(result) | {"nested": nested_fields}
