"""The `Strategy` interface: a subclass works in every interface, and sees only its training samples."""

import gc
import pickle
from dataclasses import dataclass
from types import FunctionType, ModuleType

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.cli import main
from detectpanel_py.data.assay import Assay
from detectpanel_py.selection.strategies import STRATEGIES

# Imported now, so that their signatures are built before a test registers a strategy with a new setting.
from detectpanel_py.validation import permutation, studies, temporal  # noqa: F401
from tests.discovery.simulated import run_quick_discovery, simulate_cohort


@dataclass(frozen=True)
class LastByNameSettings(dp.SettingsGroup):
    skip: int = dp.declare_setting(0, "Number of candidates to skip.")


class LastByName(dp.Strategy):
    name = "last"
    settings_class = LastByNameSettings

    def choose(self, training, size):
        return sorted(training.features, reverse=True)[training.settings.skip :][:size]


@pytest.fixture
def registered_strategy(monkeypatch):
    monkeypatch.setitem(STRATEGIES, "last", LastByName())
    return "last"


def test_registered_strategy_receives_its_settings(log_cohort, registered_strategy):
    fit = dp.discover_panel(*log_cohort, "group", preset="log", strategy=registered_strategy, skip=1)
    assert fit.final_panel == ["G6", "G7", "G8"]
    assert fit.nested.settings["skip"] == 1


@pytest.mark.usefixtures("no_figures")
def test_registered_strategy_works_in_validations_and_the_report(log_cohort, registered_strategy, tmp_path):
    settings = {"preset": "log", "outer_repeats": 1, "strategy": registered_strategy}
    by_date = dp.validate_temporal(*log_cohort, "group", date="year", **settings)
    by_study = dp.leave_one_study_out(*log_cohort, "group", study="site", **settings)
    permuted = dp.permutation_test(*log_cohort, "group", n_permutations=3, **settings)
    assert set(by_study.per_study["panel"]) == {"G7 + G8 + G9"}
    path = dp.write_report(by_study.fit, tmp_path / "report.html", validations=[by_date, by_study, permuted])
    assert "among the candidates by last" in path.read_text(encoding="utf-8")


def test_registered_strategy_works_in_the_estimator(log_cohort, registered_strategy):
    expression, metadata = log_cohort
    classifier = dp.PanelClassifier(strategy=registered_strategy).fit(expression.T, metadata["group"])
    assert classifier.panel_ == ["G7", "G8", "G9"]


def test_registered_strategy_works_on_the_command_line(
    log_cohort, registered_strategy, monkeypatch, tmp_path, capsys
):
    expression, metadata = log_cohort
    monkeypatch.chdir(tmp_path)
    expression.to_csv("expression.csv")
    metadata.to_csv("metadata.csv")
    options = ["--outcome", "group", "--preset", "log", "--strategy", registered_strategy, "--out", "results"]
    assert main(["discover", "expression.csv", "metadata.csv", *options]) == 0
    assert "G7 + G8 + G9" in capsys.readouterr().out


def find_reachable_objects(root):
    """Return every object that `root` refers to, directly or not, except through classes and modules."""
    visited = {}
    stack = [root]
    while stack:
        item = stack.pop()
        if id(item) not in visited and not isinstance(item, type | ModuleType | FunctionType):
            visited[id(item)] = item
            stack += [item.base] if isinstance(item, np.ndarray) else gc.get_referents(item)
    return list(visited.values())


def test_training_has_no_reference_to_a_held_out_sample(log_cohort):
    expression, metadata = log_cohort
    held_out_value = 7777.25
    expression.iloc[:, :9] = held_out_value
    metadata.loc[metadata.index[:9], "age"] = held_out_value
    received = []

    class RecordingStrategy:
        def choose(self, training, size):
            received.append(training)
            return training.features[:size]

    splits = [(np.arange(9, 90), np.arange(9))]
    settings = {"preset": "log", "covariates": "age", "groups": False, "splits": splits}
    dp.nested_validate_panels(expression, metadata, "group", strategy=RecordingStrategy(), **settings)
    reachable = find_reachable_objects(received[0])
    arrays = [item for item in reachable if isinstance(item, np.ndarray)]
    assert any(array.shape == (30, 81) for array in arrays)
    assert not any(isinstance(item, Assay) for item in reachable)
    assert not any(90 in array.shape for array in arrays)
    assert not any((array == held_out_value).any() for array in arrays if array.dtype == float)
    assert received[0].frame().index.equals(metadata.index[9:])


def test_strategy_state_does_not_carry_over_between_splits(log_cohort):
    class CountingStrategy:
        def __init__(self):
            self.call_count = 0

        def choose(self, training, size):
            self.call_count += 1
            return [f"G{self.call_count}"]

    nested = dp.nested_validate_panels(
        *log_cohort, "group", preset="log", strategy=CountingStrategy(), panel_size=1
    )
    assert set(nested.split_selections["panel"]) == {"G1"}


@pytest.mark.parametrize(
    ("settings", "unused_name"),
    [
        ({"l1_ratio": 0.5}, "l1_ratio"),
        ({"strategy": "accurate", "n_subsamples": 50}, "n_subsamples"),
        ({"strategy": "accurate", "near_best_tolerance": 0.1}, "near_best_tolerance"),
        ({"strategy": "lasso", "preselection_weights": (1, 0)}, "preselection_weights"),
        ({"strategy": "lasso", "panel_size": 2, "selection_frequency": 0.5}, "selection_frequency"),
    ],
)
def test_discover_panel_rejects_a_setting_that_the_strategy_ignores(log_cohort, settings, unused_name):
    with pytest.raises(dp.InputError, match="no effect") as raised:
        dp.discover_panel(*log_cohort, "group", preset="log", **settings)
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.argument == unused_name
    assert error.remedy == "Leave it out."


@pytest.mark.parametrize("strategy", ["accurate", "lasso"])
def test_strategy_honours_the_shared_settings(log_cohort, strategy):
    def discover(**settings):
        return dp.discover_panel(
            *log_cohort, "group", preset="log", strategy=strategy, outer_v=2, outer_repeats=1, **settings
        )

    fit = discover(panel_size=2)
    assert len(fit.final_panel) == 2
    assert len(discover(panel_size=5).final_panel) == 5
    assert discover(min_auc=0.7).nested.filter_counts["all"].max() < 8
    assert discover(candidate_n=4).nested.split_selections["candidate_count"].max() <= 4
    repeated = dp.discover_panel(*log_cohort, "group", **fit.nested.settings)
    assert repeated.nested.predictions.equals(fit.nested.predictions)


@pytest.mark.parametrize("strategy", ["accurate", "lasso"])
def test_strategy_includes_forced_markers_in_every_panel(strategy):
    fit = run_quick_discovery(*simulate_cohort(), strategy, force="f50")
    assert "f50" in fit.final_panel
    assert fit.nested.feature_frequency.set_index("feature").loc["f50", "frequency"] == 1


@pytest.mark.parametrize("preset", ["log", "counts"])
@pytest.mark.parametrize("strategy", ["accurate", "lasso"])
def test_strategy_gives_the_estimator_the_model_of_a_discovery(make_counts, strategy, preset):
    counts, metadata = make_counts(4, 60, 300, effect=1.1)
    values = np.log2(counts) if preset == "log" else counts
    y = metadata["group"] == "case"
    fit = dp.discover_panel(
        values, pd.DataFrame({"y": y}), "y", preset=preset, strategy=strategy, outer_v=2, outer_repeats=1
    )
    classifier = dp.PanelClassifier(strategy=strategy, preset=preset).fit(values.T, y)
    assert classifier.panel_ == fit.final_panel
    assert classifier.model_.coefficients.tolist() == fit.final_model.coefficients.tolist()
