import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from tests.deployment.simulated import (
    compute_sensitivity_specificity,
    run_quick_discovery,
    simulate_counts,
    simulate_log_values,
)

NEAR_DUPLICATES = {"G0", "G3"}


class FirstFeaturesStrategy(dp.Strategy):
    def choose(self, training, size):
        return training.features[:size]


def find_duplicated_marker(fit):
    """Return the one of `NEAR_DUPLICATES` that is in the panel, and the other."""
    (marker,) = NEAR_DUPLICATES & set(fit.final_panel)
    (duplicate,) = NEAR_DUPLICATES - {marker}
    return marker, duplicate


def test_substitutes_ranks_a_near_duplicate_first_at_no_cost(log_discovery, log_cohort):
    values, _ = log_cohort
    marker, duplicate = find_duplicated_marker(log_discovery)
    table = dp.substitutes(log_discovery, values, top=2)
    assert table["marker"].tolist() == np.repeat(log_discovery.final_panel, 2).tolist()
    best, second = table[table["marker"] == marker].to_dict("records")
    assert best["substitute"] == duplicate
    assert best["correlation"] > 0.95
    assert best["chosen"] == 1
    assert abs(best["cost"]) < 0.01
    assert best["loss_without"] > 0.01
    assert second["cost"] > 0.01


def test_substitutes_omits_excluded_features(log_discovery, log_cohort):
    values, _ = log_cohort
    marker, duplicate = find_duplicated_marker(log_discovery)
    table = dp.substitutes(log_discovery, values, replacing=marker, exclude=duplicate)
    assert duplicate not in set(table["substitute"])


def test_substitutes_cost_has_no_selection_bias():
    """Among many noise features, the best on all samples would seem to restore much of the loss."""
    y = np.arange(60) % 2
    values = (
        pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 60))).add_prefix("s").add_prefix("f", axis=0)
    )
    values.iloc[0] += 2.5 * y
    metadata = pd.DataFrame({"group": y}, values.columns)
    fit = run_quick_discovery(values, metadata, preset="log", panel_size=1, outer_repeats=2)
    best = dp.substitutes(fit, values, top=1).iloc[0]
    apparent_auc = dp.confusion_metrics(y, values.loc[best["substitute"]].to_numpy())["AUC"].item()
    apparent_gain = abs(apparent_auc - 0.5)
    assert apparent_gain > 0.2
    assert best["cost"] > best["loss_without"] - apparent_gain / 2


@pytest.mark.parametrize(
    "strategy", ["original", "lasso", FirstFeaturesStrategy()], ids=["original", "lasso", "custom"]
)
def test_substitutes_gives_the_same_table_from_an_export(strategy, log_cohort, tmp_path):
    values, metadata = log_cohort
    values = values.iloc[:20]
    fit = run_quick_discovery(values, metadata, preset="log", strategy=strategy, outer_v=2)
    expected = dp.substitutes(fit, values, top=1)
    pd.testing.assert_frame_equal(
        dp.substitutes(dp.export_results(fit, tmp_path), values, metadata, top=1), expected
    )


def test_substitutes_needs_the_discovery_and_its_data(log_discovery, log_cohort):
    values, _ = log_cohort
    with pytest.raises(dp.InputError, match="does not keep its matrix"):
        dp.substitutes(log_discovery)
    with pytest.raises(dp.InputError, match="model alone"):
        dp.substitutes(log_discovery.final_model, values)
    with pytest.raises(dp.InputError, match="not the discovery's data"):
        dp.substitutes(log_discovery, values + 1)


@pytest.mark.parametrize("normalisation", ["references", "panel", "library"])
def test_swap_markers_locks_the_new_panel(normalisation, count_cohort, count_discoveries):
    fit = count_discoveries[normalisation]
    counts, metadata = count_cohort
    marker, duplicate = find_duplicated_marker(fit)
    assert dp.substitutes(fit, counts, replacing=marker, top=1)["substitute"].item() == duplicate

    model = dp.swap_markers(fit, counts.iloc[:, ::-1], {marker: duplicate})
    assert set(model.features) == set(fit.final_panel) ^ NEAR_DUPLICATES
    assert model.history[0].kind == "substitution"
    assert model.references == fit.final_model.references
    assert model.self_normalising == (normalisation == "panel")
    new_counts, new_metadata = simulate_counts(3, n=200)
    assert (model.predict(new_counts, "class") == fit.predict(new_counts, "class")).mean() > 0.9
    assert dp.validate_external(model, counts, metadata, "group").independent is False
    assert dp.validate_external(model, new_counts, new_metadata, "group").independent is True


def test_swap_markers_meets_the_target_sensitivity_on_average_after_a_drop():
    settings = {"preset": "log", "threshold_method": "sensitivity", "threshold_target": 0.9, "grey_zone": 0.9}
    new_cohort = simulate_log_values(100, n=600)
    sensitivities = []
    for seed in range(1, 7):
        values, metadata = simulate_log_values(seed)
        fit = run_quick_discovery(values, metadata, **settings)
        model = dp.swap_markers(fit, values, {fit.final_panel[0]: None})
        assert model.features == fit.final_panel[1:]
        assert model.grey_zone[0] <= model.grey_zone[1]
        sensitivities.append(compute_sensitivity_specificity(model, *new_cohort)[0])
    assert np.mean(sensitivities) == pytest.approx(0.9, abs=0.04)


def test_swap_markers_explains_invalid_swaps(log_discovery, log_cohort):
    values, _ = log_cohort
    first_marker, second_marker, _ = log_discovery.final_panel
    swaps_by_message = {
        "not a marker of the panel": {"G77": "G78"},
        "already has": {first_marker: second_marker},
        "not in the data": {first_marker: "nothing"},
    }
    for message, swaps in swaps_by_message.items():
        with pytest.raises(dp.InputError, match=message):
            dp.swap_markers(log_discovery, values, swaps)
