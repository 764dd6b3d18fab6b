"""The features that all studies share, and each study's log-scale values of them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._utils.formatting import format_names
from ...data.identifiers import normalize_id
from ...data.mapping import normalize_feature_ids, select_probes
from ...data.source import open_source
from ...errors import InputError
from ...messages import Message
from ...preprocessing.impute import find_low_filled_inputs
from ...preprocessing.step import Inputs
from ...preprocessing.study_source import StudySource
from .arguments import FEATURE_MAPS
from .study import Study

_EXACT_KEY_PREFIX = "id "  # No other key has whitespace.


class SharedFeatures(NamedTuple):
    """The correspondence between the studies' features.

    Attributes:
        candidates: For each study, its table of `symbols`, in which `symbol` is a key that studies share.
        names: The name of each shared feature, by key, in the first study's order.
    """

    candidates: dict[str, pd.DataFrame]
    names: pd.Series

    def count_shared_without(self, study: str) -> int:
        """Return the number of features that all studies other than `study` share."""
        key_sets = [set(table["symbol"]) for name, table in self.candidates.items() if name != study]
        return len(set.intersection(*key_sets))


def match_features(studies: Mapping[str, Study]) -> SharedFeatures:
    """Match the studies' features by id or symbol. Raise `InputError` if no feature is in every study."""
    exact_ids = _find_exact_ids(studies)
    candidates = {name: _list_candidates(study, exact_ids) for name, study in studies.items()}
    study_counts = Counter(key for table in candidates.values() for key in set(table["symbol"]))
    first_table = next(iter(candidates.values()))
    shared_keys = [key for key in first_table["symbol"].unique() if study_counts[key] == len(studies)]
    if not shared_keys:
        examples = [f"{name!r} has {format_names(table['name'], 2)}" for name, table in candidates.items()]
        raise InputError(
            f"No feature is in every study: {'; '.join(examples)}.",
            Message("Map each study's ids to gene symbols with ", FEATURE_MAPS, "."),
        )
    # A map's symbols are in upper case, so a study's own spelling takes precedence.
    spellings = pd.concat(candidates.values()).sort_values("is_id", ascending=False, kind="stable")
    names = spellings.drop_duplicates("symbol").set_index("symbol")["name"]
    return SharedFeatures(candidates, names[shared_keys])


def _find_exact_ids(studies: Mapping[str, Study]) -> set[str]:
    """Return the ids that every study spells alike, or none if a study has a feature map."""
    if any(study.has_feature_map for study in studies.values()):
        return set()
    id_sets = [set(study.assay.features[study.measured_indices]) for study in studies.values()]
    return set.intersection(*id_sets)


def _list_candidates(study: Study, exact_ids: set[str]) -> pd.DataFrame:
    """Return `study.symbols` with keys as symbols, each row's `name`, and whether that name `is_id`.

    Each of `exact_ids` is a feature of its own, even if it differs from another only in case or version.
    """
    features = study.assay.features
    is_exact = features.isin(exact_ids)
    exact_indices = np.flatnonzero(is_exact)
    exact_rows = pd.DataFrame(
        {
            "position": exact_indices,
            "symbol": [_EXACT_KEY_PREFIX + name for name in features[exact_indices]],
            "ambiguous": False,
            "name": features[exact_indices],
            "is_id": True,
        }
    )
    rows = study.symbols[~is_exact[study.symbols["position"]]]
    rows = rows[~rows["symbol"].isin(normalize_feature_ids(list(exact_ids)))]
    if rows.empty:
        return exact_rows
    ids = features[rows["position"]]
    is_id = normalize_feature_ids(ids) == rows["symbol"].to_numpy()
    rows = rows.assign(
        symbol=rows["symbol"].map(normalize_id), name=np.where(is_id, ids, rows["symbol"]), is_id=is_id
    )
    if len(exact_rows):
        rows = pd.concat([exact_rows, rows], ignore_index=True)
    return rows.sort_values("position", kind="stable")


def transform_study(
    study: Study, candidates: pd.DataFrame, names: pd.Series
) -> tuple[pd.DataFrame, StudySource]:
    """Return the study's shared features x samples on a log scale, and the record of that transform.

    Args:
        study: The study.
        candidates: Its table in `SharedFeatures.candidates`.
        names: `SharedFeatures.names`.
    """
    candidates = candidates[candidates["symbol"].isin(names.index)]
    feature_indices, rows = np.unique(candidates["position"], return_inverse=True)
    transformed = study.source.transform_rows(study.assay, feature_indices)
    # Variances are compared on the log scale. On a linear one, the brightest probe would always win.
    log_assay = open_source(pd.DataFrame(transformed)).load()
    selected_rows = select_probes(log_assay, candidates.assign(position=rows))[names.index].to_numpy()
    features = names.tolist()
    values = transformed[selected_rows]

    is_low_filled = find_low_filled_inputs(Inputs(features, values, [*features]), study.settings)
    fills = np.where(is_low_filled, np.fmin.reduce(values, axis=1), np.nan)
    source = replace(
        study.source,
        source_ids=dict(zip(features, study.assay.features[feature_indices[selected_rows]], strict=True)),
        fills=pd.Series(fills, features).dropna().to_dict(),
    )
    return pd.DataFrame(np.where(np.isnan(values), fills[:, None], values), features), source
