import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.selection import ranking, search_tables
from tests.discovery.simulated import run_quick_discovery, simulate_cohort


def test_rank_panels_keeps_the_best_rows_and_the_selected_panel_of_a_large_search(monkeypatch):
    expression, metadata = simulate_cohort(features=12)
    candidate_table = pd.DataFrame({"feature": expression.index, "candidate_score": np.arange(12.0)})
    options = {"candidate_table": candidate_table, "near_best_tolerance": 1, "repeats": 1}
    complete = dp.search_panels(expression, metadata["y"], expression.index, **options)
    for module in (ranking, search_tables):
        monkeypatch.setattr(module, "MAX_RANKED_PANELS", 20)
    truncated = dp.search_panels(expression, metadata["y"], expression.index, **options)
    assert complete.best_panel == ["f10", "f11", "f9"]
    assert truncated.best_panel == complete.best_panel
    pd.testing.assert_frame_equal(truncated.results[:19], complete.results[:19])
    assert "best 20 of 220" in repr(truncated)


def test_rank_panels_rejects_a_search_that_cannot_fit_in_memory():
    with pytest.raises(dp.InputError, match="the limit is 20,000,000"):
        run_quick_discovery(
            *simulate_cohort(), "original", candidate_n=60, panel_size=8, max_combinations=np.inf
        )
