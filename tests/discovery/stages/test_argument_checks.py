"""The stage functions check the panel size and the tables that they are given."""

import pytest

import detectpanel_py as dp


@pytest.fixture(scope="module")
def cohort(make_counts):
    counts, metadata = make_counts(7, n=60, effect=1)
    return counts, metadata["group"]


@pytest.fixture(scope="module")
def detectability(cohort):
    return dp.score_detectability(*cohort)


@pytest.fixture(scope="module")
def aucs(cohort):
    return dp.evaluate_markers(*cohort)


@pytest.fixture(scope="module")
def unfiltered_candidates(detectability, aucs):
    return dp.preselect_markers(detectability, aucs, 0, 0, 0, 0, 0)


@pytest.mark.parametrize("panel_size", ["two", []])
def test_search_panels_names_an_invalid_panel_size(cohort, panel_size):
    with pytest.raises(dp.InputError, match=r"panel_size`? is"):
        dp.search_panels(*cohort, ["G0", "G1", "G2"], panel_size)


def test_search_panels_refuses_text_in_the_candidate_table(cohort, unfiltered_candidates):
    candidates = unfiltered_candidates.assign(detectability_score="high")
    with pytest.raises(dp.InputError, match="'detectability_score' of `candidate_table` holds 'high'"):
        dp.search_panels(*cohort, ["G0", "G1"], 2, None, candidates)


def test_preselect_markers_accepts_its_own_result(detectability, aucs, unfiltered_candidates):
    expected = dp.preselect_markers(detectability, aucs, min_auc=0.6)
    candidates = dp.preselect_markers(unfiltered_candidates, aucs, min_auc=0.6)
    assert len(expected)
    assert candidates["feature"].tolist() == expected["feature"].tolist()
    assert candidates["candidate_score"].tolist() == expected["candidate_score"].tolist()


def test_preselect_markers_refuses_a_path_for_a_table(aucs):
    with pytest.raises(dp.InputError, match="`detectability` is of type str, and must be a table"):
        dp.preselect_markers("detectability.csv", aucs)


def test_preselect_markers_refuses_text_in_a_table(detectability, aucs):
    with pytest.raises(dp.InputError, match="'mean_value' of `detectability` holds 'high'"):
        dp.preselect_markers(detectability.assign(mean_value="high"), aucs)
