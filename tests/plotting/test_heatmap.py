import numpy as np
import pandas as pd

import detectpanel_py as dp
from tests.plotting.helpers import get_texts


def test_plot_panel_heatmap_orders_cells_and_strips_by_the_clustering():
    values = pd.DataFrame([[0, 9, 1, 8], [5, 5, 5, 5], [0, 9, np.nan, 9]], list("xyz"), list("abcd"))
    metadata = pd.DataFrame({"group": ["high", "low", "high", "low"]}, list("dcba"))
    ax = dp.plot_panel_heatmap(values, list("xyz"), metadata, "group")
    samples = get_texts(ax.get_xticklabels())
    _, *features = get_texts(ax.get_yticklabels())
    cells = ax.images[0].get_array()
    strip_colors = ax.images[1].get_array()[0]

    feature_values = values.loc["x", samples]
    z_scores = (feature_values - feature_values.mean()) / feature_values.std()
    assert np.allclose(cells[features.index("x")], z_scores)
    assert cells.mask.sum() == 1
    assert set(samples[:2]) in ({"a", "c"}, {"b", "d"})
    assert (strip_colors[0] == strip_colors[1]).all()
    assert (strip_colors[1] != strip_colors[2]).any()
