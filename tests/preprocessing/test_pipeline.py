"""A new step is one class. Once listed, it works everywhere, the formula and the assay sheet included."""

from dataclasses import dataclass

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.config.fields import SettingsGroup, declare_setting
from detectpanel_py.export.report import render_report
from detectpanel_py.model.expression import build_scoring_expression
from detectpanel_py.preprocessing import pipeline
from detectpanel_py.preprocessing.step import SampleStep
from detectpanel_py.scoring.nodes import Aggregate, SampleData, Variable

# These modules read the settings when they are imported, which must happen before a test adds one.
from detectpanel_py.validation import permutation, studies, temporal  # noqa: F401

CENTRING_FEATURES = [f"G{index}" for index in range(21, 30)]


@dataclass(frozen=True, kw_only=True)
class CentringSettings(SettingsGroup):
    centre: bool = declare_setting(False, "Subtract each sample's median.")


@dataclass(frozen=True, eq=False)
class MedianCentre(SampleStep):
    name = "median_centre"
    settings_class = CentringSettings

    features: list[str]

    @classmethod
    def is_enabled(cls, settings):
        return settings.get_group(CentringSettings).centre

    @classmethod
    def fit(cls, inputs, training, settings):
        return cls(CENTRING_FEATURES)

    def compute_sample_factors(self, samples):
        return np.median(samples.get_values(samples.get_feature_indices(self.features)), axis=0)

    def transform_values(self, values, sample_factors):
        return values - sample_factors

    def build_factor_expression(self, context):
        return Variable("centre", Aggregate("median", tuple(map(context.build_measurement, self.features))))

    def transform_expression(self, value, sample_factor):
        return value - sample_factor

    def list_required_features(self, training_features):
        return self.features

    def describe(self):
        return "Each sample's median was subtracted."


@pytest.fixture(scope="module", autouse=True)
def register_step():
    index = pipeline.STEP_CLASSES.index(pipeline.Covariates)
    pipeline.STEP_CLASSES.insert(index, MedianCentre)
    yield
    pipeline.STEP_CLASSES.remove(MedianCentre)


@pytest.fixture(scope="module")
def cohort(make_counts):
    counts, metadata = make_counts(n=90)
    return np.log2(counts), metadata.assign(year=2000 + np.arange(90) // 9)


@pytest.fixture(scope="module")
def offset_values(cohort):
    """The cohort's values, with a large offset for each sample."""
    return cohort[0] + np.random.default_rng(0).normal(0, 3, 90)


@pytest.fixture(scope="module")
def fit(cohort, offset_values):
    return dp.discover_panel(offset_values, cohort[1], "group", preset="log", centre=True)


def test_new_step_applies_in_every_fold(cohort, fit):
    expected = dp.discover_panel(*cohort, "group", preset="log", centre=True).nested.predictions
    np.testing.assert_allclose(fit.nested.predictions["probability"], expected["probability"], atol=1e-9)


def test_new_step_is_stored_in_the_model_file(cohort, fit):
    model = dp.PanelModel.from_json(fit.final_model.to_json())
    np.testing.assert_allclose(model.predict(cohort[0] - 5), fit.final_model.training_probability, atol=1e-9)


def test_new_step_applies_in_the_validations_and_appears_in_the_report(cohort, offset_values, fit):
    arguments = (offset_values, cohort[1], "group")
    settings = {"preset": "log", "outer_repeats": 1, "centre": True}
    by_date = dp.validate_temporal(*arguments, date="year", **settings)
    by_study = dp.leave_one_study_out(*arguments, study="site", **settings)
    permuted = dp.permutation_test(*arguments, n_permutations=3, **settings)
    assert by_date.performance["AUC"][0] > 0.9
    assert by_study.pooled["AUC"][0] > 0.9
    assert "median was subtracted" in render_report(fit, [by_date, by_study, permuted])


def test_new_step_appears_in_the_scoring_expression(offset_values, fit):
    [score] = build_scoring_expression(fit.final_model).scores
    expected = fit.predict(offset_values, type="link")
    np.testing.assert_allclose(score.evaluate(SampleData(offset_values)), expected, atol=1e-9)


def test_new_step_appears_in_the_formula(fit):
    score_line, definition, _ = fit.final_model.formula().splitlines()
    assert f"({fit.final_panel[0]} - centre)" in score_line
    assert definition == f"centre = median({', '.join(CENTRING_FEATURES)})"


def test_new_step_appears_in_the_assay_sheet(fit):
    sheet = dp.assay_sheet(fit)
    assert sheet.assays.query("role == 'reference'")["assay"].tolist() == CENTRING_FEATURES
    assert sheet.steps[1].startswith("Compute centre = median(measurement(G21), ")
    assert sheet.steps[2] == "For each marker, value = measurement − centre."
    readings = sheet.example.set_index("assay")["reading"]
    expected_score = fit.predict(readings, type="link", check_scale=False).item()
    assert sheet.intercept + sheet.example["points"].sum() == pytest.approx(expected_score, abs=0.02)
