"""Held-out predictions as arrays: the common input of the metrics."""

from typing import NamedTuple, Self

import numpy as np

Interval = tuple[float, float, float]  # an estimate, then its lower and upper 95% confidence limits
NO_INTERVAL = (np.nan, np.nan, np.nan)


class ScoredSamples(NamedTuple):
    """One row for each time that a sample was scored. Metrics average over repeats, which narrow no interval.

    The comments give the shapes for a binary outcome. Other outcomes use their own `y_true` and `score`,
    with the same first axis.
    """

    y_true: np.ndarray  # (n_rows,) boolean
    score: np.ndarray  # (n_rows,), higher for a case
    subjects: np.ndarray  # (n_rows,) codes from 0
    repeats: np.ndarray  # (n_rows,) codes. A sample occurs at most once in a repeat.

    @classmethod
    def from_single_repeat(
        cls, y_true: np.ndarray, score: np.ndarray, subjects: np.ndarray | None = None
    ) -> Self:
        """Return binary samples that were each scored once. Without `subjects`, they are independent."""
        if subjects is None:
            subjects = np.arange(len(y_true))
        return cls(np.asarray(y_true, bool), np.asarray(score, float), subjects, np.zeros(len(y_true), int))

    @property
    def has_both_classes(self) -> bool:
        return bool(self.y_true.any() and not self.y_true.all())

    def subset(self, rows: np.ndarray) -> Self:
        """Return the rows that an index array or a mask selects."""
        return type(self)(*(array[rows] for array in self))

    def split_by_repeat(self) -> list[Self]:
        """Return the rows of each repeat, in ascending order of the repeat's code."""
        return [self.subset(self.repeats == repeat) for repeat in np.unique(self.repeats)]

    def get_two_class_repeats(self) -> list[Self]:
        """Return the repeats that contain both a case and a control."""
        return [repeat for repeat in self.split_by_repeat() if repeat.has_both_classes]
