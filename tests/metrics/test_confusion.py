import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, confusion_matrix

import detectpanel_py as dp

CLASSES = [0, 1, 1, 0, 1]
PROBABILITIES = [0.1, 0.9, 0.4, 0.6, 0.7]
SAMPLE_IDS = list("abcde")
LABELS = pd.Categorical(np.where(CLASSES, "case", "control"), ["case", "control"])
EQUIVALENT_INPUTS = {
    "reversed categories": (pd.Categorical(CLASSES, [1, 0]), PROBABILITIES),
    "text labels": (LABELS, PROBABILITIES),
    "ids in another order": (pd.Series(LABELS, SAMPLE_IDS)[::-1], pd.Series(PROBABILITIES, SAMPLE_IDS)),
    "default index in another order": (pd.Series(CLASSES)[::-1], pd.Series(PROBABILITIES)),
    "ids on the response only": (pd.Series(CLASSES, SAMPLE_IDS), pd.Series(PROBABILITIES)),
    "series and list": (pd.Series(CLASSES, [9, 2, 1, 0, 3]), PROBABILITIES),
    "duplicate ids": (pd.Series(CLASSES, list("aabbc")), pd.Series(PROBABILITIES, list("aabbc"))),
}


def test_confusion_metrics_matches_scikit_learn(random_predictions):
    y_true, probability = random_predictions
    y_predicted = probability >= 0.5
    row = dp.confusion_metrics(y_true, probability, 0.5).iloc[0]
    assert row[["TN", "FP", "FN", "TP"]].tolist() == confusion_matrix(y_true, y_predicted).ravel().tolist()
    assert row["balanced_accuracy"] == pytest.approx(balanced_accuracy_score(y_true, y_predicted))


@pytest.mark.parametrize("inputs", EQUIVALENT_INPUTS.values(), ids=EQUIVALENT_INPUTS)
def test_confusion_metrics_aligns_and_encodes_its_inputs(inputs):
    result = dp.confusion_metrics(*inputs)
    assert result["AUC"][0] == pytest.approx(5 / 6)
    assert result.equals(dp.confusion_metrics(CLASSES, PROBABILITIES))


def test_confusion_metrics_excludes_missing_values_with_a_warning():
    with pytest.warns(dp.PanelWarning, match="2 of 7 samples were left out"):
        result = dp.confusion_metrics([*CLASSES, None, 1], [*PROBABILITIES, 0.5, np.nan])
    assert result.equals(dp.confusion_metrics(CLASSES, PROBABILITIES))


@pytest.mark.parametrize(
    "arguments",
    [([0, 1], [0.1]), ([0, 1], [0.1, np.inf]), ([0, 1], ["no", "yes"]), ([0, 1], [0, 1], "half"), ([], [])],
)
def test_confusion_metrics_rejects_invalid_input(arguments):
    with pytest.raises(dp.InputError):
        dp.confusion_metrics(*arguments)
