"""The locked model of several assays."""

import anndata
import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.model.expression import build_scoring_expression
from detectpanel_py.model.views import select_assay
from detectpanel_py.scoring.nodes import SampleData
from tests.model.round_trips import assert_round_trips, decode_edited
from tests.model.simulated import simulate_counts, simulate_log_values

PRESETS = {"rna": "counts", "qpcr": "raw_ct", "protein": "log"}
PANEL = ["rna:G0", "rna:G1", "qpcr:G0", "qpcr:G2"]
REFERENCES = {"qpcr": ["G10", "G11"]}


def simulate_assays(seed):
    """Return three assays that have the same feature ids, and the class labels."""
    counts, labels = simulate_counts(seed, effect=0.5)
    log_values = [
        simulate_log_values(seed + step, effect=0.5)[0].set_axis(labels.index, axis=1) for step in (50, 60)
    ]
    return {"rna": counts, "qpcr": 36 - log_values[0], "protein": log_values[1]}, labels


def join_assays(assays):
    return pd.concat([values.add_prefix(f"{name}:", axis=0) for name, values in assays.items()])


@pytest.fixture(scope="module")
def model():
    return dp.fit_panel(*simulate_assays(1), PANEL, preset=PRESETS, reference_features=REFERENCES)


@pytest.fixture
def new_assays():
    return simulate_assays(2)[0]


def test_model_keeps_only_the_assays_of_its_panel(model):
    assert model.assay_names == ["rna", "qpcr"]
    assert "protein" not in model.to_json()
    assert model.transform_method == "by_assay"
    assert np.isnan(model.prior_count)
    assert list(model.references) == ["qpcr:G10", "qpcr:G11"]
    assert model.library_shares[:200].sum() == pytest.approx(1)
    assert np.isnan(model.library_shares[200:]).all()


def test_each_assay_is_transformed_as_it_is_alone(model, new_assays):
    assays, labels = simulate_assays(1)
    inputs = model.input_values(new_assays)
    for name, markers in {"rna": ["G0", "G1"], "qpcr": ["G0", "G2"]}.items():
        alone = dp.fit_panel(
            assays[name], labels, markers, preset=PRESETS[name], reference_features=REFERENCES.get(name, ())
        )
        view = select_assay(model, name)
        np.testing.assert_allclose(inputs.loc[view.features], alone.input_values(new_assays[name]))
        np.testing.assert_allclose(view.landmarks.centres, alone.landmarks.centres)
        assert view.transform_method == alone.transform_method


def test_predict_accepts_each_layout_and_ignores_other_assays(model, new_assays):
    expected = model.predict(new_assays, "table")
    assert (expected["status"] == "ok").all()
    layouts = [
        new_assays | {"protein": "no matrix"},
        {"qpcr": new_assays["qpcr"].T.iloc[::-1], "rna": anndata.AnnData(new_assays["rna"].T)},
        join_assays(new_assays),
    ]
    for layout in layouts:
        pd.testing.assert_frame_equal(model.predict(layout, "table"), expected)


@pytest.mark.parametrize("name", ["rna", "qpcr"])
def test_predict_gives_no_call_to_a_sample_without_an_assay(model, new_assays, name):
    expected = model.predict(new_assays)
    sample_id = expected.index[0]
    with pytest.warns(dp.PanelWarning, match=f"no values in assay '{name}'"):
        predicted = model.predict(new_assays | {name: new_assays[name].drop(columns=sample_id)})
    assert np.isnan(predicted[sample_id])
    pd.testing.assert_series_equal(predicted[expected.index[1:]], expected.iloc[1:])


def test_predict_names_the_assay_of_a_blank(model, new_assays):
    new_assays["rna"].iloc[:, 0] = 0
    new_assays["qpcr"].iloc[:, 1] = 40
    assert model.predict(new_assays, "table")["status"].iloc[:3].tolist() == [
        "too few reads in assay 'rna'",
        "no reference marker measured in assay 'qpcr'",
        "ok",
    ]


def test_predict_imputes_the_only_marker_of_an_assay_whose_run_worked(new_assays):
    model = dp.fit_panel(*simulate_assays(1), ["rna:G0", "rna:G1", "protein:G50"], preset=PRESETS)
    new_assays["protein"].loc["G50", "S2_0"] = np.nan
    assert model.predict(new_assays, "table").loc["S2_0", ["imputed", "status"]].tolist() == [1, "ok"]


def test_predict_refuses_absent_swapped_and_rescaled_assays(model, new_assays):
    with pytest.raises(dp.InputError, match="lack the assay 'qpcr'"):
        model.predict({"rna": new_assays["rna"]})
    with pytest.raises(dp.InputError, match="one matrix was given"):
        model.predict(new_assays["rna"])
    with pytest.raises(dp.InputError, match="Assay 'rna': "):
        model.predict({"rna": new_assays["qpcr"], "qpcr": new_assays["rna"]})
    with pytest.raises(dp.InputError, match=r"Assay 'qpcr': .*different scale"):
        model.predict(new_assays | {"qpcr": new_assays["qpcr"] / 3})


def test_panel_of_one_assay_is_an_ordinary_model(new_assays):
    assays, labels = simulate_assays(1)
    model = dp.fit_panel(assays, labels, ["rna:G0", "rna:G1"], preset=PRESETS)
    expected = dp.fit_panel(assays["rna"], labels, ["G0", "G1"]).predict(new_assays["rna"])
    assert model.transform_method == "log2_cpm"
    for layout in (new_assays, new_assays["rna"], new_assays["rna"].T, join_assays(new_assays)):
        pd.testing.assert_series_equal(model.predict(layout), expected)


@pytest.mark.parametrize("references", [None, {"rna": ["G10"], "mirna": ["G11"]}])
def test_expression_normalises_each_assay_by_itself(references):
    counts, labels = simulate_counts(1, effect=0.5)
    assays = {"rna": counts, "mirna": simulate_counts(3, effect=0.5)[0].set_axis(labels.index, axis=1)[:90]}
    model = dp.fit_panel(assays, labels, ["rna:G0", "mirna:G0"], reference_features=references or ())
    [score] = build_scoring_expression(model).scores
    np.testing.assert_allclose(score.evaluate(SampleData(join_assays(assays))), model.predict(assays, "link"))
    defined_names = [line.partition(" = ")[0] for line in model.formula().splitlines()[1:-1]]
    assert defined_names == (["size[rna]", "size[mirna]"] if references else ["CPM[rna](x)", "CPM[mirna](x)"])


def test_discovery_has_each_assays_values(new_assays):
    assays, labels = simulate_assays(1)
    metadata = labels.to_frame().assign(age=np.arange(len(labels)) % 7 + 50.0)
    fit = dp.discover_panel(
        assays,
        metadata,
        "group",
        preset=PRESETS,
        force=PANEL,
        panel_size=4,
        covariates="age",
        outer_v=2,
        outer_repeats=1,
    )
    model = fit.final_model
    np.testing.assert_allclose(fit.predict(assays, metadata=metadata), model.training_probability)
    np.testing.assert_allclose(fit.marker_values, model.input_values(assays, metadata=metadata)[:4])
    pd.testing.assert_frame_equal(
        fit.fingerprint,
        join_assays(assays).loc[fit.fingerprint.index],
        check_like=True,
        check_index_type=False,
        check_column_type=False,
    )
    assert fit.fingerprint.index.str.startswith("protein:").sum() == 100


def test_model_round_trips(model, new_assays):
    assert_round_trips(model, new_assays)


@pytest.mark.parametrize(
    "edit",
    [
        lambda content: content["steps"][0]["assays"].pop(),
        lambda content: content["data_spec"]["assays"].pop("rna"),
        lambda content: content["training_scales"].pop(),
        lambda content: content["training"]["features"].pop(5),
    ],
)
def test_from_json_refuses_inconsistent_assays(model, edit):
    with pytest.raises(dp.InputError, match="damaged"):
        decode_edited(model, edit)
