import numpy as np

from detectpanel_py.diagnostics.groupings import merge_groupings


def test_merge_groupings_splits_no_group():
    merged = merge_groupings(np.array([5, 5, 2, 3, 9]), np.array([0, 1, 2, 1, 2]))
    assert merged.tolist() == [0, 0, 1, 0, 1]
