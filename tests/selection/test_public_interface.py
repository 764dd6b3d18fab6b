"""A strategy that implements every method of `Strategy`, using only the package's public names."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import pytest

import detectpanel_py as dp


@dataclass(frozen=True)
class DiagonalSettings(dp.SettingsGroup):
    weighting: Literal["discriminant", "ridge"] = dp.declare_setting(
        "discriminant", "How to weight the markers."
    )
    shrinkage: float | None = dp.declare_setting(0.5, "Factor on the discriminant's slopes.")


class DiagonalDiscriminant(dp.Strategy):
    """The markers of largest standardised mean difference, weighted by diagonal discriminant analysis."""

    name = "diagonal"
    settings_class = DiagonalSettings
    defaults: ClassVar[dict[str, Any]] = dp.Strategy.defaults | {"outer_repeats": 1}
    reads_spread = True

    def suits(self, outcome_type) -> bool:
        return outcome_type.name == "two_classes"

    def unused(self, settings: dp.Settings) -> list[str]:
        return ["shrinkage"] if settings.get_group(DiagonalSettings).weighting == "ridge" else []

    def check(self, settings: dp.Settings) -> None:
        if settings.model.batch is not None:
            raise dp.InputError("The diagonal strategy cannot adjust for a batch.")

    def score(self, abundance: dp.AbundanceStatistics, raw_auc: np.ndarray, settings: dp.Settings):
        columns, sort_keys = super().score(abundance, raw_auc, settings)
        return columns | {"max_mad": abundance.group_mad.max(axis=0)}, sort_keys

    def pool_sizes(self, settings: dp.Settings, sample_count: int) -> tuple[int, int]:
        return 12, 12

    def choose(self, training: dp.Training, size: int) -> dp.PanelChoice:
        options = training.settings.get_group(DiagonalSettings)
        cases = training.values[:, training.y == 1]
        controls = training.values[:, training.y == 0]
        difference = cases.mean(axis=1) - controls.mean(axis=1)
        variance = (cases.var(axis=1) + controls.var(axis=1)) / 2
        effect_size = np.abs(difference / np.sqrt(variance))[: len(training.features)]
        free_ranking = training.forced + np.argsort(-effect_size[training.forced :])
        markers = [*range(training.forced), *free_ranking][:size]
        if options.weighting == "ridge":
            return dp.PanelChoice(markers, ridge=10.0)
        covariate_rows = range(len(training.features), len(training.values))
        weights = {
            row: options.shrinkage * difference[row] / variance[row] for row in [*markers, *covariate_rows]
        }
        return dp.PanelChoice(markers, weights=weights, support=dict(enumerate(effect_size)))

    def choose_each(self, training: dp.Training, sizes: list[int]) -> dict[int, dp.PanelChoice]:
        return {size: self.choose(training, size) for size in sizes}

    def weigh(self, training: dp.Training) -> dp.PanelChoice:
        return self.choose(training, training.forced)

    def describe(self, settings: dp.Settings) -> str:
        return f"Markers were weighted by {settings.get_group(DiagonalSettings).weighting}."


class ConstantChoice(dp.Strategy):
    def __init__(self, choice):
        self.choice = choice

    def choose(self, training, size):
        return self.choice


def discover(cohort, **settings):
    return dp.discover_panel(
        *cohort, "group", preset="log", **{"strategy": DiagonalDiscriminant()} | settings
    )


def compute_discriminant_slopes(cohort, markers):
    expression, metadata = cohort
    by_class = expression.loc[markers].T.groupby(metadata["group"])
    return (by_class.mean().loc["case"] - by_class.mean().loc["control"]) / by_class.var(ddof=0).mean()


def measure_slopes(model, expression):
    """Return the change in the log odds per unit of each marker."""
    slopes = []
    for marker in model.features:
        shifted = expression.copy()
        shifted.loc[marker] += 0.1
        change = model.predict(shifted, "link", check_scale=False) - model.predict(expression, "link")
        slopes.append(change.mean() / 0.1)
    return slopes


def test_custom_strategy_sets_the_panel_the_weights_and_the_tables(log_cohort):
    fit = discover(log_cohort, shrinkage=0.25, force="G20", panel_size=4)
    assert fit.final_panel == ["G0", "G1", "G2", "G20"]
    expected_slopes = 0.25 * compute_discriminant_slopes(log_cohort, fit.final_model.features)
    np.testing.assert_allclose(measure_slopes(fit.final_model, log_cohort[0]), expected_slopes)
    assert fit.nested.settings["strategy"] == "diagonal"
    assert fit.nested.settings["shrinkage"] == 0.25
    assert len(fit.nested.splits) == 5
    assert "weighted by discriminant" in " ".join(fit.nested.methods.values())
    candidate_table = fit.nested.candidate_tables["R01F01"]
    assert len(candidate_table) == 12
    assert candidate_table["support"].gt(0).all()


def test_custom_strategy_sets_the_penalty_and_extends_the_screening_table(log_cohort):
    fit = discover(log_cohort, weighting="ridge")
    assert fit.final_model.ridge_lambda == 10
    assert fit.nested.candidate_tables["R01F01"]["max_mad"].gt(0).all()


def test_custom_strategy_works_with_a_size_range_and_covariates(log_cohort):
    fit = discover(log_cohort, panel_size=range(1, 4), covariates="age")
    assert fit.nested.size_table["panel_size"].tolist() == [1, 2, 3]
    assert fit.nested.performance["AUC"][0] > 0.85


def test_custom_strategy_fits_the_panel_that_wins_the_vote(log_cohort):
    class VotingDiscriminant(DiagonalDiscriminant):
        settles_by_vote = True

    model = discover(log_cohort, strategy=VotingDiscriminant()).final_model
    expected_slopes = 0.5 * compute_discriminant_slopes(log_cohort, model.features)
    np.testing.assert_allclose(measure_slopes(model, log_cohort[0]), expected_slopes)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weighting": "equal"}, "discriminant"),
        ({"shrinkage": "half"}, "shrinkage"),
        ({"weighting": "ridge", "shrinkage": 0.1}, "no effect"),
        ({"batch": "site"}, "cannot adjust for a batch"),
        ({"time": "age"}, "diagonal"),
    ],
)
def test_custom_strategy_rejects_invalid_settings(log_cohort, settings, message):
    with pytest.raises(dp.InputError, match=message):
        discover(log_cohort, **settings)


@pytest.mark.parametrize(
    ("result", "settings", "message"),
    [
        (["no such marker"], {}, "not among the candidates"),
        (dp.PanelChoice(["G0", "G1"]), {}, "distinct indices"),
        (dp.PanelChoice([0, -1]), {}, "distinct indices"),
        (dp.PanelChoice([0, 30]), {}, "distinct indices"),
        (dp.PanelChoice([1, 1]), {}, "distinct indices"),
        (dp.PanelChoice([1, 2]), {"force": "G20"}, "omits the forced marker.*G20"),
        (dp.PanelChoice([0, 1], weights={0: 1.0}), {}, "one weight for each"),
        (dp.PanelChoice([0], weights={0: 1.0, 1: 1.0}), {}, "one weight for each"),
        (dp.PanelChoice([0], weights={0: 1.0}), {"covariates": "age"}, "one weight for each"),
    ],
)
def test_discover_panel_rejects_an_invalid_result_of_a_strategy(log_cohort, result, settings, message):
    with pytest.raises(dp.InputError, match=message):
        discover(log_cohort, strategy=ConstantChoice(result), **settings)
