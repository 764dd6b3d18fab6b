"""The tables of what each study lost when the studies were combined."""

from collections.abc import Mapping

import pandas as pd

from ...errors import Diagnostic, warn
from ...messages import Message
from .arguments import FEATURE_MAPS
from .features import SharedFeatures
from .study import Study

_MIN_SHARED_PROPORTION = 0.5


def build_study_table(studies: Mapping[str, Study], shared: SharedFeatures) -> pd.DataFrame:
    """Return a row for each study, with its preset and its counts of samples and features."""
    rows = [
        {
            "study": name,
            "preset": study.source.preset,
            "inferred": study.is_preset_inferred,
            "n_samples": len(study.metadata),
            "n_dropped": len(study.dropped_samples),
            "n_features": len(study.assay.features),
            "n_mapped": shared.candidates[name]["symbol"].nunique(),
            "n_shared": len(shared.names),
            "n_shared_without": shared.count_shared_without(name),
        }
        for name, study in studies.items()
    ]
    return pd.DataFrame(rows)


def build_dropped_sample_table(studies: Mapping[str, Study]) -> pd.DataFrame:
    """Return the `study`, the `sample` and the `reason` of each sample that was left out."""
    rows = [(name, *row) for name, study in studies.items() for row in study.dropped_samples.to_numpy()]
    return pd.DataFrame(rows, columns=["study", "sample", "reason"], dtype=object)


def warn_of_lost_features(study_table: pd.DataFrame) -> None:
    """Warn if one study costs most of the features that the others share.

    Of two studies, the larger always loses its surplus, so only the loss of the smaller one counts.
    """
    if len(study_table) == 2:
        smaller = study_table.loc[study_table["n_mapped"].idxmin()]
        attainable_count = smaller["n_mapped"]
        comparison = f"although the smaller study, {smaller['study']!r}, has {attainable_count:,}"
        alternative = ""
    else:
        costliest = study_table.loc[study_table["n_shared_without"].idxmax()]
        attainable_count = costliest["n_shared_without"]
        comparison = f"and would share {attainable_count:,} without {costliest['study']!r}"
        alternative = " If that study measures few features, consider keeping it as a validation cohort."
    shared_count = study_table["n_shared"].iloc[0]
    if shared_count < _MIN_SHARED_PROPORTION * attainable_count:
        warn(
            Diagnostic(
                "few_shared_features",
                f"The studies share only {shared_count:,} of their features, {comparison}.",
                Message(
                    "Check that the studies use the same type of id, or map their ids with ",
                    FEATURE_MAPS,
                    f".{alternative}",
                ),
                values={"shared_count": shared_count, "attainable_count": attainable_count},
            )
        )
