"""The measurement scale is resolved once, from the preset and the values."""

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.data.assay_spec import AssaySpec
from detectpanel_py.data.scale import resolve_platform_preset
from detectpanel_py.data.source import open_source
from tests.data.scales import convert_to_ct, convert_to_tpm, fit_two_markers, replace_marker_value


@pytest.fixture
def cohort(make_counts):
    return make_counts(3, effect=2.2)


@pytest.fixture
def second_cohort(make_counts):
    return make_counts(4, effect=2.2)


def convert_to_coded_ct(counts):
    return convert_to_ct(counts, 27).mask(counts < 300, 999)


@pytest.mark.parametrize(
    ("convert", "preset", "expected"),
    [
        (lambda counts: counts, None, "counts"),
        (lambda counts: counts / np.linspace(0.6, 1.7, counts.shape[1]), None, "counts"),
        (lambda counts: (1e6 * counts / counts.sum()).astype("float32"), None, "counts"),
        (convert_to_tpm, None, "normalized_counts"),
        (lambda counts: counts // 300, "sparse_counts", "counts"),
        (lambda counts: 100 * counts / counts.sum(), "sparse_counts", "counts"),
        (lambda counts: counts * 317.3, "intensity", "linear"),
        (lambda counts: counts / 400, "intensity", "linear"),
        (np.log2, "concentration", "linear"),
        (lambda counts: 100 * counts / counts.sum(), "proportion", "proportion"),
        (np.log2, "log", "log"),
        (lambda counts: convert_to_ct(counts, 27), "ct", "raw_ct"),
        (lambda counts: convert_to_ct(counts, 6), "ct", "delta_ct"),
        (lambda counts: convert_to_ct(counts, 14), "ct", "ct"),
        (lambda counts: convert_to_ct(counts, 14), "raw_ct", "raw_ct"),
    ],
)
def test_resolve_assay_spec_scale_is_stored_in_model(cohort, convert, preset, expected):
    counts, metadata = cohort
    model = fit_two_markers(convert(counts), metadata, preset)
    assert model.data_spec.assay.scale == expected
    assert dp.PanelModel.from_json(model.to_json()).data_spec == model.data_spec


@pytest.mark.parametrize(
    ("convert", "preset", "suggested_preset"),
    [
        (convert_to_coded_ct, None, "ct"),
        (lambda counts: convert_to_ct(counts, 27).round(), None, "ct"),
        (lambda counts: (counts**1.3).round(2), None, "intensity"),
        (lambda counts: (counts**2.2).round(), None, "intensity"),
        (lambda counts: (20 * counts).mask(counts < 400, 0), None, "intensity"),
        (lambda counts: 100 * counts / counts.sum(), None, "proportion"),
        (np.log2, "intensity", "log"),
        (np.log10, None, "log"),
        (np.log2, "proportion", "log"),
        (np.log2, "sparse_counts", "log"),
        (lambda counts: np.log2(counts // 300 + 1), "sparse_counts", "log"),
        (convert_to_coded_ct, "sparse_counts", "ct"),
        (lambda counts: convert_to_ct(counts, 27).round(), "sparse_counts", "ct"),
        (lambda counts: counts, "proportion", "sparse_counts"),
        (lambda counts: counts * 317.3, "proportion", "intensity"),
        (convert_to_coded_ct, "intensity", "ct"),
        (convert_to_coded_ct, "log", "ct"),
        (lambda counts: counts * 1.1, "ct", "intensity"),
        (lambda counts: replace_marker_value(convert_to_ct(counts, 14), 0), "ct", "raw_ct"),
        (lambda counts: replace_marker_value(convert_to_ct(counts, 27), -0.3), "ct", "delta_ct"),
    ],
)
def test_resolve_assay_spec_suggests_working_preset(cohort, convert, preset, suggested_preset):
    counts, metadata = cohort
    values = convert(counts)
    with pytest.raises(dp.InputError, match=f'preset="{suggested_preset}"'):
        dp.discover_panel(values, metadata, "group", preset=preset)
    assert fit_two_markers(values, metadata, suggested_preset).training_metrics["AUC"][0] > 0.85


@pytest.mark.parametrize(
    ("convert", "preset"),
    [
        (np.log2, "log"),
        (lambda counts: (counts - counts.mean()) / counts.std(), "log"),
        (lambda counts: counts / counts.sum(), "proportion"),
    ],
)
def test_public_functions_reject_other_scales_as_counts(second_cohort, quick_discovery, convert, preset):
    counts, metadata = second_cohort
    values = convert(counts)
    for call in (
        lambda: quick_discovery(values, metadata),
        lambda: dp.fit_panel(values, metadata["group"], ["G0"]),
        lambda: dp.transform_assay(values),
    ):
        with pytest.raises(dp.InputError, match=f'preset="{preset}"'):
            call()
    assert quick_discovery(values, metadata, preset=preset).nested.performance["AUC"][0] > 0.85


@pytest.mark.parametrize(
    "convert", [lambda counts: np.log2(counts + 1), lambda counts: 1e6 * counts / counts.sum()]
)
def test_run_deseq2_rejects_transformed_counts(make_counts, convert):
    pytest.importorskip("pydeseq2")
    counts, metadata = make_counts()
    with pytest.raises(dp.InputError, match="raw counts"):
        dp.run_deseq2(convert(counts), metadata, "~ group", ("group", "case", "control"))


def test_public_functions_accept_declared_small_counts(second_cohort, quick_discovery):
    counts, metadata = second_cohort
    small_counts = counts / 333
    fit = quick_discovery(small_counts, metadata, preset="counts", allow_fallback=True)
    assert fit.predict(small_counts).tolist() == fit.final_model.training_probability.tolist()
    np.testing.assert_allclose(dp.transform_assay(small_counts, preset="counts"), dp.transform_assay(counts))
    assert (
        dp.fit_panel(small_counts, metadata["group"], ["G0"], preset="counts").transform_method == "log2_cpm"
    )


def test_public_functions_accept_negative_untransformed_values(second_cohort, quick_discovery):
    counts, metadata = second_cohort
    values = np.log2(counts)
    expected = quick_discovery(values, metadata, preset="log")
    fit = quick_discovery(values - 20, metadata, preset="log")
    assert fit.final_panel == expected.final_panel
    assert fit.nested.errors.empty
    np.testing.assert_allclose(fit.predict(values - 20), expected.predict(values), atol=1e-9)

    counts.loc["G9", "S3"] = -4
    assert quick_discovery(counts, metadata, transform_method="none").nested.errors.empty

    table = dp.score_detectability(values - 9.5).sort_values("mean_value")
    assert table["abundance_rank"].is_monotonic_increasing
    assert table.notna().all(axis=None)


def test_explicit_arguments_override_preset_even_at_their_default(second_cohort, quick_discovery):
    counts, metadata = second_cohort
    fit = quick_discovery(counts, metadata, preset="log", transform_method="log2_cpm", min_mean=100)
    assert fit.nested.settings["transform_method"] == "log2_cpm"
    assert fit.nested.settings["min_mean"] == 100
    assert fit.nested.settings["min_median"] == -np.inf
    model = dp.fit_panel(counts, metadata["group"], "G0", None, "log2_cpm", preset="log")
    assert model.transform_method == "log2_cpm"


def test_fit_panel_rejects_a_missing_value_code_among_proportions(cohort):
    counts, metadata = cohort
    with pytest.raises(dp.InputError, match="reach 999"):
        fit_two_markers(replace_marker_value(counts / counts.sum(), 999), metadata, "proportion")


def find_small_amount_diagnostics(fit):
    return [diagnostic for diagnostic in fit.nested.warnings if diagnostic.code == "amounts_too_small"]


@pytest.mark.parametrize("preset", ["concentration", "intensity"])
def test_discover_panel_suggests_a_factor_for_small_amounts(second_cohort, quick_discovery, preset):
    counts, metadata = second_cohort
    amounts = counts / 1e9
    (diagnostic,) = find_small_amount_diagnostics(quick_discovery(amounts, metadata, preset=preset))
    rescaled_amounts = amounts * diagnostic.values["factor"]
    assert (rescaled_amounts >= 1).mean(axis=None) > 0.98
    assert not find_small_amount_diagnostics(quick_discovery(rescaled_amounts, metadata, preset=preset))


@pytest.mark.parametrize("arguments", [{"prior_count": 1e-9}, {"reference_features": "panel"}])
def test_discover_panel_accepts_small_amounts_if_the_logarithm_has_effect(second_cohort, arguments):
    counts, metadata = second_cohort
    fit = dp.discover_panel(
        counts / 1e9, metadata, "group", preset="concentration", outer_repeats=1, **arguments
    )
    assert not find_small_amount_diagnostics(fit)


def test_discover_panel_warns_of_linear_values_with_log_preset(second_cohort, quick_discovery):
    with pytest.warns(dp.PanelWarning, match='preset="intensity"'):
        quick_discovery(*second_cohort, preset="log")


@pytest.mark.parametrize(
    ("name", "preset", "min_auc", "subject_column"),
    [
        ("breast_er_nki", "log", 0.9, None),
        ("olink_covid", "log", 0.85, "subject"),
        ("csf_proteomics_ad", "intensity", 0.8, None),
        ("csf_proteomics_ad", "log", 0.8, None),
        ("csf_proteomics_ad", "counts", 0.7, None),
        ("qpcr_aaa", "ct", 0.7, None),
        ("crc_wirbel_external", "proportion", 0.65, None),
    ],
)
def test_discover_panel_needs_only_preset_on_real_assays(real_cohort, name, preset, min_auc, subject_column):
    values, metadata = real_cohort(name)
    fit = dp.discover_panel(values, metadata, metadata.columns[0], preset=preset)
    assert fit.nested.errors.empty
    assert fit.nested.performance["n"][0] == values.shape[1]
    assert fit.nested.performance["AUC"][0] > min_auc
    assert fit.nested.cohort["groups"] == subject_column

    table = dp.PanelModel.from_json(fit.final_model.to_json()).predict(values, "table")
    is_called = (table["status"] == "ok").to_numpy()
    assert set(table["status"]) <= {"ok", "most of the model's weight is missing"}
    assert is_called.mean() > 0.98
    assert (
        table["probability"][is_called].tolist() == fit.final_model.training_probability[is_called].tolist()
    )


@pytest.mark.parametrize(
    ("training", "convert", "expected"),
    [
        (AssaySpec("counts"), lambda counts: counts, "counts"),
        (AssaySpec("counts"), np.log2, "log"),
        (AssaySpec("log", typical_value=22), lambda counts: np.log2(counts) + 12, "log"),
        (AssaySpec("raw_ct", typical_value=27), lambda counts: convert_to_ct(counts, 24), "ct"),
        (AssaySpec("delta_ct", typical_value=4), lambda counts: convert_to_ct(counts, 1), "ct"),
    ],
)
def test_resolve_platform_preset_infers_preset(cohort, training, convert, expected):
    counts, _ = cohort
    assay = open_source(convert(counts)).load()
    assert resolve_platform_preset(assay, training, has_library=True) == expected


@pytest.mark.parametrize(
    ("training", "median"),
    [(AssaySpec("log", typical_value=8), 27), (AssaySpec("raw_ct", typical_value=27), 5)],
)
def test_resolve_platform_preset_rejects_ambiguous_log_or_ct(cohort, training, median):
    counts, _ = cohort
    assay = open_source(convert_to_ct(counts, median)).load()
    with pytest.raises(dp.InputError, match="Say what they are"):
        resolve_platform_preset(assay, training, has_library=True)
