"""Feature and class names with punctuation, and misspelled names."""

import numpy as np
import pytest

import detectpanel_py as dp


@pytest.fixture
def cohort(make_counts):
    return make_counts(4, effect=2.2)


def test_discover_panel_does_not_split_feature_name_at_plus(cohort, quick_discovery):
    counts, metadata = cohort
    renamed = counts.rename({"G0": "G10 + G11"})
    expected = quick_discovery(counts, metadata, candidate_n=3, min_auc=0.8)
    fit = quick_discovery(renamed, metadata, candidate_n=3, min_auc=0.8)
    assert fit.final_panel == ["G1", "G10 + G11", "G2"]
    assert {"G10", "G11"}.isdisjoint(fit.nested.feature_frequency["feature"])
    np.testing.assert_allclose(fit.predict(renamed), expected.predict(counts), atol=1e-9)
    assert dp.search_panels(renamed, metadata["group"], ["G10 + G11", "G12"], 1).best_panel == ["G10 + G11"]


def test_discover_panel_treats_markup_in_names_as_text(cohort, quick_discovery):
    counts, metadata = cohort
    new_names = {"G0": "<script>{0}", "G1": 'β-"actin"\n', "G2": "(Intercept)"}
    counts = counts.rename(new_names)
    fit = quick_discovery(counts, metadata, force=list(new_names.values()))
    assert fit.final_panel == sorted(new_names.values())
    assert "<script>" not in fit._repr_html_()
    assert "<script>{0}" in fit.final_model.formula()
    loaded_model = dp.PanelModel.from_json(fit.final_model.to_json())
    assert loaded_model.predict(counts).equals(fit.predict(counts))


def test_public_functions_suggest_nearest_feature_name(cohort, quick_discovery):
    counts, metadata = cohort
    counts = counts.rename({"G0": "miR-451a"})
    for call in (
        lambda: quick_discovery(counts, metadata, exclude=["mir-451"]),
        lambda: dp.exclude_features(counts, "mir-451"),
        lambda: dp.search_panels(counts, metadata["group"], ["G1", "mir-451"], 1),
    ):
        with pytest.warns(dp.PanelWarning, match="nearest: 'miR-451a'"):
            call()
    with pytest.raises(dp.InputError, match="nearest: 'miR-451a'"):
        dp.fit_panel(counts, metadata["group"], ["mir-451"])


def test_score_detectability_keeps_groups_that_differ_in_punctuation(cohort):
    counts, _ = cohort
    counts.iloc[0, ::2] = 0
    row = dp.score_detectability(counts, np.array(["ER+", "ER-"] * 20)).set_index("feature").loc["G0"]
    assert row["detection_rate_ER+"] == 0
    assert row["detection_rate_ER-"] == 1
    assert row["mad_ER+"] == 0
    assert row["mad_ER-"] > 0
