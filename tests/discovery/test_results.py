import pickle

import pandas as pd
import pytest

import detectpanel_py as dp


@pytest.fixture(scope="module")
def cohort(make_counts):
    return make_counts(6)


@pytest.fixture(scope="module")
def unpickled_fit(cohort, quick_discovery):
    return pickle.loads(pickle.dumps(quick_discovery(*cohort)))


def test_discovery_is_indexed_like_an_r_list(unpickled_fit):
    assert unpickled_fit["nested"]["split_selections"] is unpickled_fit.nested.split_selections
    with pytest.raises(KeyError, match="final_panel"):
        unpickled_fit["panel"]


def test_summary_starts_with_the_fields_of_r(unpickled_fit):
    assert list(unpickled_fit.summary())[:4] == ["final_panel", "nested_validation", "final_model", "note"]


def test_predict_reproduces_the_training_probabilities(cohort, unpickled_fit):
    counts, _ = cohort
    assert unpickled_fit.predict(counts).tolist() == unpickled_fit.final_model.training_probability.tolist()


def test_nested_settings_repeat_the_discovery(cohort, unpickled_fit):
    repeated = dp.discover_panel(*cohort, "group", **unpickled_fit.nested.settings)
    assert repeated.nested.predictions.equals(unpickled_fit.nested.predictions)


def test_nested_builds_lazy_fields_once_and_pickles_them_as_tables(cohort, quick_discovery):
    nested = quick_discovery(*cohort).nested
    pickled = pickle.dumps(nested)
    assert b"functools" not in pickled
    assert type(nested.searches) is dict
    assert nested.searches is nested["searches"]
    unpickled = pickle.loads(pickled)
    for split_id, panel in nested.split_selections[["split_id", "panel"]].to_numpy():
        assert unpickled.searches[split_id].near_best["panel"][0] == panel
        pd.testing.assert_frame_equal(unpickled.candidate_tables[split_id], nested.candidate_tables[split_id])
