"""The direction and the null value of a metric."""

from math import nan

import pytest

from detectpanel_py.outcomes import get_metric
from detectpanel_py.outcomes.auc import BinaryAUC


class ErrorRate(BinaryAUC):
    greater_is_better = False


@pytest.mark.parametrize(
    ("metric", "low", "high", "is_worse", "reaches_null"),
    [
        (BinaryAUC(), 0.6, 0.8, False, False),
        (BinaryAUC(), 0.5, 0.8, False, True),
        (BinaryAUC(), 0.2, 0.4, True, True),
        (BinaryAUC(), nan, nan, False, False),
        (ErrorRate(), 0.6, 0.8, True, True),
        (ErrorRate(), 0.2, 0.5, False, True),
        (ErrorRate(), 0.2, 0.4, False, False),
    ],
)
def test_comparisons_with_null_follow_direction(metric, low, high, is_worse, reaches_null):
    row = {"AUC_low": low, "AUC_high": high}
    assert metric.is_worse_than_null(row) is is_worse
    assert metric.reaches_null(row) is reaches_null


@pytest.mark.parametrize(("name", "label"), [("AUC", "AUC"), ("C_index", "C-index")])
def test_get_metric_finds_column_name(name, label):
    assert get_metric(name).label == label
