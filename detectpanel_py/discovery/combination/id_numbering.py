"""Whether the ids that two studies share name the same subjects, or come from each study's own numbering."""

import re

import numpy as np
import pandas as pd

from ...data.identifiers import normalize_id

_NUMBER = re.compile(r"\d+")
_MAX_DIGITS = 15  # A float holds such a number exactly.
_MIN_OVERLAP_PROPORTION = 1 / 3
_RANGE_TAIL = 0.1  # A few ids from another study must not stretch a study's range.
_MAX_CHANCE_PROPORTION = 0.1  # of the shared ids


def _parse_ids(ids: np.ndarray) -> pd.DataFrame:
    """Return the `pattern` and the `number` of each distinct id, such as "p#" and 7 for "P7"."""
    keys = sorted({normalize_id(identifier) for identifier in ids if identifier})
    digits = ["".join(_NUMBER.findall(key))[-_MAX_DIGITS:] for key in keys]
    columns = {
        "pattern": [_NUMBER.sub("#", key) for key in keys],
        "number": [float(text or 0) for text in digits],
    }
    return pd.DataFrame(columns, keys)


def _compute_densities(ids: pd.DataFrame, other_ids: pd.DataFrame, tail: float = 0.0) -> np.ndarray:
    """Return for each of `ids` the density of the `other_ids` of its pattern, or 0 outside their range.

    The range omits the proportion `tail` at each end.
    """
    other_numbers = other_ids.groupby("pattern")["number"]
    statistics = [other_numbers.quantile(tail), other_numbers.quantile(1 - tail), other_numbers.size()]
    minima, maxima, counts = (values.reindex(ids["pattern"]).to_numpy(float) for values in statistics)
    numbers = ids["number"].to_numpy()
    return np.where((minima <= numbers) & (numbers <= maxima), counts / (maxima - minima + 1), 0.0)


def are_shared_ids_convincing(first_ids: np.ndarray, second_ids: np.ndarray) -> bool:
    """Return whether the studies share ids, and two independent numberings would not explain that.

    Independent numberings, such as 1 to 60 and 1 to 40, cover much the same range, and share about as many
    ids as their densities predict. An empty id is unknown.
    """
    first = _parse_ids(first_ids)
    second = _parse_ids(second_ids)
    shared_count = first.index.isin(second.index).sum()
    if shared_count == 0:
        return False
    both_orders = [(first, second), (second, first)]
    chance_count = min(_compute_densities(*pair).sum() for pair in both_orders)
    if chance_count < _MAX_CHANCE_PROPORTION * shared_count:
        return True
    shared_proportion = shared_count / min(len(first), len(second))
    in_range_proportion = max((_compute_densities(*pair, _RANGE_TAIL) > 0).mean() for pair in both_orders)
    return bool(max(shared_proportion, in_range_proportion) < _MIN_OVERLAP_PROPORTION)
