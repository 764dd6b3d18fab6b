"""The conclusion, the report, the plots and the export of a discovery on several studies or assays."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import detectpanel_py as dp
from detectpanel_py.discovery.provenance import has_custom_splits
from detectpanel_py.report.assays import describe_assay_gain
from detectpanel_py.report.clinical_differences import build_clinical_differences
from tests.discovery.simulated_studies import (
    OUTCOME_ARGUMENTS,
    join_studies,
    simulate_studies,
    simulate_study,
)
from tests.report.helpers import build_methods_text, get_conclusion, list_warning_codes, render_text

SETTINGS = {"preset": "log", "study": "study", "outer_v": 3, "outer_repeats": 1, "n_jobs": 1}


def discover(counts, metadata, outcome_type="binary", **settings):
    return dp.discover_panel(counts, metadata, **OUTCOME_ARGUMENTS[outcome_type], **(SETTINGS | settings))


def discover_on_assays(outcome_type):
    """Return a discovery on two assays of three studies, and of a fourth that has only controls."""
    values, metadata = simulate_studies(0, [2, 2], prevalences=(0.3, 0.5, 0.7, 0))
    metadata.loc[metadata["study"] == "D", ["subtype", "event"]] = ["b", 0]
    assays = {"RNA": 2 ** values.iloc[::2], "proteins": values.iloc[1::2, 2:]}
    return discover(assays, metadata, outcome_type, preset={"RNA": "intensity", "proteins": "log"})


@pytest.fixture(scope="module")
def fit():
    return discover_on_assays("binary")


@pytest.fixture(scope="module")
def combined():
    rng = np.random.default_rng(0)
    studies = {
        name: simulate_study(rng, name, [2, 1], feature_count=count) for name, count in [("A", 40), ("B", 50)]
    }
    return dp.combine_studies(studies, presets="log")


def test_conclusion_leads_with_the_held_out_studies(fit):
    conclusion = get_conclusion(fit)
    aucs = fit.nested.per_study["AUC"]
    assert conclusion["Expected performance"].startswith("In 3 held-out studies")
    assert f"mean AUC of {aucs.mean():.2f} (95% CI" in conclusion["Expected performance"]
    assert f"range of {aucs.min():.2f} to {aucs.max():.2f}" in conclusion["Expected performance"]
    assert "never by its outcomes" in conclusion["Evidence"]
    assert "transfer_model" in conclusion["Evidence"]
    assert "few_studies" in list_warning_codes(fit)
    assert "fold" not in repr(fit)


def test_conclusion_names_the_required_and_the_absent_assays(fit):
    text = get_conclusion(fit)["Assays"]
    assert "needs the assays 'RNA' and 'proteins'" in text
    assert "2 samples without 'proteins'" in text


def test_methods_describe_the_held_out_studies_and_each_assay(fit):
    text = build_methods_text(fit)
    assert not has_custom_splits(fit.nested)
    assert "each of 3 studies held out in turn" in text
    assert "“RNA” had 20 features, and was read with the preset “intensity”" in text
    assert "60 samples of studies with one class" in text


@pytest.mark.parametrize(
    ("lows", "highs", "expected"),
    [
        ([0.02, 0.01], [0.2, 0.1], "Running more than one assay is worthwhile"),
        ([-0.01, 0.01], [0.2, 0.1], "There are too few studies"),
        ([0.02, -0.03], [0.2, 0.1], "There are too few studies"),
        ([0.02, -0.03], [0.2, 0.03], "A further assay was not shown to add anything"),
    ],
)
def test_assay_gain_needs_a_lead_over_every_assay(fit, lows, highs, expected):
    table = fit.nested.per_assay.assign(
        AUC=[0.7, 0.8, 0.85], added_low=[*lows, np.nan], added_high=[*highs, np.nan]
    )
    text = describe_assay_gain(replace(fit.nested, per_assay=table))
    assert text.startswith(expected)
    assert "the best single assay, 'proteins'" in text


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize("outcome_type", OUTCOME_ARGUMENTS)
def test_export_gives_a_report_with_the_same_conclusion(outcome_type, tmp_path):
    fit = discover_on_assays(outcome_type)
    dp.export_results(fit, tmp_path / "export")
    text = render_text(tmp_path / "export")
    assert get_conclusion(tmp_path / "export") == get_conclusion(fit)
    assert "The final model can still score 'D'" in text
    assert "Each assay alone, and their combination" in text
    assert fit.nested.metadata.index[0] not in text
    run = json.loads((tmp_path / "export" / "run.json").read_text(encoding="utf-8"))
    assert run["cohort"]["studies"] == ["A", "B", "C"]
    assert run["cohort"]["assays"] == ["RNA", "proteins"]
    for name in ("per_study", "per_assay", "marker_effects", "marker_heterogeneity"):
        assert run["file_classes"][f"{name}.csv"] == "patient-level"


@pytest.mark.usefixtures("no_figures")
def test_two_studies_give_an_estimate_for_those_studies_only(combined):
    fit = discover(combined, None)
    assert "applies only to new patients of 'A' and 'B'" in get_conclusion(fit)["Evidence"]
    assert "B log 60 0 50 50 40 40" in render_text(fit)


def test_reversed_marker_is_reported():
    rng = np.random.default_rng(0)
    effects_by_study = {"A": [2.5, 1.5], "B": [2.5, 1.5], "C": [2.5, -1.5]}
    studies = [simulate_study(rng, name, effects) for name, effects in effects_by_study.items()]
    fit = discover(*join_studies(*studies), force=["G1"], panel_size=2)
    diagnostics = dp.list_diagnostics(fit).query("code == 'marker_direction_reversed'")
    (finding,) = diagnostics["finding"]
    assert "'G1' changes direction" in finding
    assert "outcome in 'A', 'B', and lower values in 'C'" in finding


def test_clinical_difference_is_tested_within_studies(fit):
    metadata = fit.nested.metadata
    noise = np.random.default_rng(0).normal(0, 2, len(metadata))
    study_ages = 40 + 20 * pd.factorize(metadata["study"])[0] + noise

    def list_variables(ages):
        nested = replace(fit.nested, metadata=metadata.assign(age=ages))
        return build_clinical_differences(nested)["variable"].tolist()

    assert list_variables(study_ages) == []
    assert list_variables(study_ages + 3 * fit.nested.classes) == ["age"]


def test_plot_shows_one_assay_on_its_own_scale(fit):
    assert dp.plot(fit, "quality", Figure().subplots()).get_xlabel() == "Total signal of the sample"
    ax = dp.plot(fit, "quality", Figure().subplots(), assay="proteins")
    assert ax.get_xlabel() == "Mean value of the sample"
    assert ax.get_title().endswith("Assay proteins")
    with pytest.raises(dp.InputError, match="Choose one of 'RNA', 'proteins'"):
        dp.plot(fit, "pca", assay="lipids")
    with pytest.raises(dp.InputError, match="does not use `assay`"):
        dp.plot(fit, "roc", assay="RNA")


def test_pca_does_not_show_the_scales_of_the_studies(fit):
    ax = dp.plot(fit, "pca", Figure().subplots(), assay="proteins", by="study")
    components = np.concatenate([line.get_xdata() for line in ax.lines])
    group_means = [np.mean(line.get_xdata()) for line in ax.lines]
    assert np.std(group_means) < 0.5 * components.std()


def test_plot_functions_refuse_values_on_different_scales(combined):
    with pytest.raises(dp.InputError, match="marker_values"):
        dp.plot_marker_roc(combined, "group", ["G0"], "case")
    with pytest.raises(dp.InputError, match="marker_values"):
        dp.plot_marker_expression(combined, features=["G0"], outcome="group")
    with pytest.raises(dp.InputError, match="marker_values"):
        dp.plot_panel_heatmap(combined, ["G0", "G1"])
    assays = dict.fromkeys(["a", "b"], combined.to_df().T)
    with pytest.raises(dp.InputError, match="different units"):
        dp.plot_panel_heatmap(assays, ["a:G0", "b:G1"], scale="none")


def test_heatmap_takes_the_harmonised_marker_values(fit):
    ax = dp.plot_panel_heatmap(
        fit.marker_values, fit.final_panel, fit.nested.metadata, ax=Figure().subplots()
    )
    assert set(fit.final_panel) <= {label.get_text() for label in ax.get_yticklabels()}
