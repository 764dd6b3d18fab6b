import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp

RESULTS = pd.DataFrame(
    {
        "feature": list("abcdef"),
        "log2FoldChange": [2, -2, 1, 3, 3, 3],
        "padj": [0, 1e-4, 0.01, 0.05, np.nan, 0.04],
    }
)


def test_plot_volcano_classifies_features_as_detectpanel_does():
    not_significant, down, up = dp.plot_volcano(RESULTS).lines[:3]
    assert list(not_significant.get_xdata()) == [1, 3]
    assert list(down.get_xdata()) == [-2]
    assert list(up.get_xdata()) == [2, 3]


def test_plot_volcano_draws_a_p_value_of_zero_at_the_smallest_positive_one():
    up = dp.plot_volcano(RESULTS).lines[2]
    assert up.get_ydata()[0] == pytest.approx(4)


def test_plot_volcano_names_a_missing_column():
    with pytest.raises(dp.InputError, match="no column 'p'"):
        dp.plot_volcano(RESULTS, padj_col="p")
