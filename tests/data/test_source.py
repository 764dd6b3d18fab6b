"""Every storage of a matrix gives the same result, and the input is never modified."""

import random
from importlib import import_module

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import detectpanel_py as dp
from detectpanel_py.data import conversion
from detectpanel_py.data.source import open_source
from tests.data.simulated import run_discovery, simulate_noise

STORAGES = {
    "dense": np.array,
    "fortran": np.asfortranarray,
    "csr": sparse.csr_matrix,
    "csc": sparse.csc_array,
}
FRAME_CONVERSIONS = {
    "samples in rows": lambda counts: counts.T,
    "float16": lambda counts: counts.astype("float16"),
    "nullable": lambda counts: counts.astype("Int64"),
    "text": lambda counts: counts.astype(str),
    "mixed": lambda counts: counts.astype({"S0": int, "S1": "float32"}),
    "sparse": lambda counts: counts.astype(pd.SparseDtype(float, 0)),
    "categorical index": lambda counts: counts.set_axis(pd.CategoricalIndex(counts.index)),
    "string index": lambda counts: counts.set_axis(counts.index.astype("string")),
}
PANEL = ["G0", "G1", "G21"]
STAGE_FUNCTIONS = {
    "score_detectability": dp.score_detectability,
    "evaluate_markers": dp.evaluate_markers,
    "flag_pca_outliers": dp.flag_pca_outliers,
    "search_panels": lambda matrix, y: dp.search_panels(matrix, y, PANEL, 2).results,
    "fit_panel": lambda matrix, y: dp.fit_panel(matrix, y, PANEL).coefficient_table,
}


@pytest.fixture(scope="module")
def counts(make_counts):
    values, _ = make_counts(1)
    values.iloc[20:] = values.iloc[20:].where(values.iloc[20:] > 700, 0)
    return values.clip(upper=2048)  # Integers up to this are exact even as float16.


@pytest.fixture(scope="module")
def metadata(make_counts):
    return make_counts(1)[1]


@pytest.fixture(scope="module")
def expected_fit(counts, metadata, quick_discovery):
    return quick_discovery(counts, metadata)


@pytest.fixture(scope="module")
def expected_probability(counts, expected_fit):
    return expected_fit.predict(counts)


def build_anndata(counts, metadata, storage="dense", dtype=float):
    values = STORAGES[storage](counts.T.to_numpy(dtype))
    return anndata.AnnData(values, obs=metadata.copy(), var=pd.DataFrame(index=counts.index))


def assert_same_fit(fit, expected):
    for table_name in ("predictions", "split_coefficients"):
        pd.testing.assert_frame_equal(fit.nested[table_name], expected.nested[table_name], check_exact=True)
    assert fit.final_model.to_json() == expected.final_model.to_json()


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("dtype", ["float64", "float32", "int64", "int16", "uint16", "uint64"])
def test_discover_panel_in_memory_anndata(
    counts, metadata, expected_fit, expected_probability, quick_discovery, storage, dtype
):
    data = build_anndata(counts, metadata, storage, dtype)
    original = build_anndata(counts, metadata, storage, dtype)
    fit = quick_discovery(data)
    assert_same_fit(fit, expected_fit)
    assert fit.predict(data).equals(expected_probability)

    fit.nested.metadata.iloc[0, 1] = -1
    assert data.X.dtype == dtype
    assert (data.X != original.X).sum() == 0
    assert data.obs.equals(original.obs)
    assert not data.uns
    assert data.var.empty


@pytest.mark.parametrize("storage", ["dense", "csr", "csc"])
def test_discover_panel_backed_anndata(
    counts, metadata, expected_fit, expected_probability, quick_discovery, storage, tmp_path, monkeypatch
):
    monkeypatch.setattr(conversion, "_DISK_BLOCK_CELLS", 300)  # so that there are several blocks
    path = tmp_path / "cohort.h5ad"
    build_anndata(counts, metadata, storage, "float32").write_h5ad(path)
    original_content = path.read_bytes()
    data = anndata.read_h5ad(path, backed="r")
    assert_same_fit(quick_discovery(data), expected_fit)
    assert expected_fit.predict(data).equals(expected_probability)
    assert expected_fit.predict(data[3:9]).equals(expected_probability[3:9])
    assert expected_fit.predict(data[[8, 2, 5]]).equals(expected_probability.iloc[[8, 2, 5]])
    assert data.isbacked
    data.file.close()
    assert path.read_bytes() == original_content


def test_discover_panel_uses_layer_only_when_named(
    counts, metadata, expected_fit, expected_probability, quick_discovery
):
    data = build_anndata(counts, metadata, "csr")
    data.layers["counts"] = data.X.copy()
    data.raw = data.copy()
    data.X = data.X.log1p()
    fit = quick_discovery(data, layer="counts")
    assert fit.predict(data).equals(expected_probability)
    assert fit.nested.predictions.equals(expected_fit.nested.predictions)
    assert expected_fit.predict(data, layer="counts").equals(expected_probability)
    with pytest.raises(dp.InputError, match='preset="log"'):
        quick_discovery(data)
    with pytest.raises(dp.InputError, match=r"no layer 'count'.*'counts'"):
        quick_discovery(data, layer="count")
    with pytest.raises(dp.InputError, match="applies only to an AnnData"):
        quick_discovery(counts, metadata, layer="counts")


def test_open_source_suggests_and_reads_raw(counts, metadata, expected_fit, quick_discovery, tmp_path):
    data = build_anndata(counts, metadata, "csr")
    data.raw = data.copy()
    data = data[:, :20].copy()
    data.X = np.log1p(data.X.toarray()) - 3
    with pytest.raises(dp.InputError, match=r"layer 'raw' holds counts: pass layer='raw'"):
        quick_discovery(data)
    assert quick_discovery(data, layer="raw").nested.predictions.equals(expected_fit.nested.predictions)

    path = tmp_path / "data.h5ad"
    data.write_h5ad(path)
    assert np.array_equal(dp.read_assay(path, layer="raw"), counts)
    backed = anndata.read_h5ad(path, backed="r")
    assert np.array_equal(open_source(backed, "raw").load().to_frame(), counts)
    assert np.array_equal(open_source(backed[[1, 4]]).load().to_frame().T, data.X[[1, 4]])
    assert np.array_equal(
        open_source(backed[[1, 4]], "raw").load().to_frame().T, data.raw.X[[1, 4]].toarray()
    )


@pytest.mark.parametrize("storage", ["dense", "csr"])
def test_discover_panel_does_not_materialize_view(counts, metadata, quick_discovery, storage):
    view = build_anndata(counts, metadata, storage)[4:, :25]
    assert_same_fit(quick_discovery(view), quick_discovery(counts.iloc[:25, 4:], metadata[4:]))
    assert view.is_view


def test_discover_panel_non_canonical_sparse_matrix(counts, metadata, expected_fit, quick_discovery):
    """Each value, including zeros, is stored as two halves, and the samples are in reverse order."""
    feature_count, sample_count = counts.shape
    halves = np.tile(counts.to_numpy()[:, ::-1] / 2, 2)
    indices = np.tile(np.arange(sample_count)[::-1], 2 * feature_count)
    indptr = np.arange(feature_count + 1) * 2 * sample_count
    data = build_anndata(counts, metadata, "csc")
    data.X = sparse.csc_matrix((halves.ravel(), indices, indptr), (sample_count, feature_count))
    assert_same_fit(quick_discovery(data), expected_fit)
    assert np.array_equal(data.X.indices, indices)
    assert data.X.nnz == halves.size


@pytest.mark.parametrize("storage", ["dense", "csr"])
def test_open_source_dask_array(counts, metadata, storage):
    dask_array = pytest.importorskip("dask.array")
    data = build_anndata(counts, metadata, storage)
    data.X = dask_array.from_array(data.X, chunks=(17, 11), asarray=False)
    assert np.array_equal(open_source(data).load().to_frame(), counts)


def test_discover_panel_lazy_anndata(
    counts, metadata, expected_fit, expected_probability, quick_discovery, tmp_path
):
    pytest.importorskip("xarray")
    if not hasattr(anndata.experimental, "read_lazy"):
        pytest.skip("anndata reads lazily from version 0.12")
    build_anndata(counts, metadata, "csr").write_h5ad(tmp_path / "data.h5ad")
    data = anndata.experimental.read_lazy(tmp_path / "data.h5ad")
    assert quick_discovery(data).nested.predictions.equals(expected_fit.nested.predictions)
    assert expected_fit.predict(data).equals(expected_probability)


def test_discover_panel_reads_masked_entries_as_missing():
    values, metadata = simulate_noise()
    mask = np.random.default_rng(0).random(values.T.shape) < 0.05
    masked_values = np.ma.array(values.T.mask(mask, -99).to_numpy(), mask=mask)
    fit = run_discovery(anndata.AnnData(masked_values, obs=metadata, var=values[[]]), None)
    assert fit.nested.predictions.equals(run_discovery(values.mask(mask.T), metadata).nested.predictions)


@pytest.mark.parametrize("convert", FRAME_CONVERSIONS.values(), ids=FRAME_CONVERSIONS)
def test_discover_panel_data_frame_types(
    counts, metadata, expected_fit, expected_probability, quick_discovery, convert
):
    frame = convert(counts)
    reversed_metadata = metadata[::-1].copy()
    assert_same_fit(quick_discovery(frame, reversed_metadata), expected_fit)
    assert expected_fit.predict(frame).to_dict() == expected_probability.to_dict()
    assert frame.equals(convert(counts))
    assert reversed_metadata.equals(metadata[::-1])


@pytest.mark.parametrize("function", STAGE_FUNCTIONS.values(), ids=STAGE_FUNCTIONS)
def test_stage_functions_accept_anndata_and_transposed_frame(counts, metadata, function):
    expected = function(counts, metadata["group"])
    assert function(build_anndata(counts, metadata, "csr"), "group").equals(expected)
    assert function(counts.T, metadata["group"]).equals(expected)


def test_preparation_functions_accept_anndata(counts, metadata):
    data = build_anndata(counts, metadata, "csr")
    assert dp.transform_assay(data).equals(dp.transform_assay(counts))
    assert dp.exclude_features(data, "G3").assay.equals(counts.drop("G3"))
    assert dp.validate_assay_data(data, outcome="group").assay.equals(counts)


def test_open_source_detects_orientation_with_numeric_ids_on_both_axes(counts, metadata, quick_discovery):
    counts = counts.iloc[:, :24].set_axis(range(1, 31)).set_axis(range(1, 25), axis=1)
    metadata = metadata[:24].set_axis(pd.Index(range(1, 25), name="id"))
    fit = quick_discovery(counts, metadata)
    assert quick_discovery(counts.T, metadata).nested.predictions.equals(fit.nested.predictions)
    assert fit.predict(counts.iloc[:, :8]).tolist() == fit.final_model.training_probability[:8].tolist()
    with pytest.raises(dp.InputError, match="orientation of the matrix is ambiguous"):
        quick_discovery(counts[:24], metadata)


@pytest.mark.parametrize("strategy", ["original", "accurate", "lasso"])
def test_discover_panel_does_not_use_global_random_state(counts, metadata, quick_discovery, strategy):
    import_module("sklearn.linear_model")  # It imports Rich, which draws from `random` as it loads.
    fits = []
    for seed in (1, 2):
        np.random.seed(seed)
        random.seed(seed)
        fits.append(quick_discovery(counts, metadata, strategy=strategy, outer_v=2))
        assert np.random.random() == np.random.RandomState(seed).random()
        assert random.random() == random.Random(seed).random()
    assert_same_fit(*fits)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda counts: counts.to_numpy(), "no feature and sample ids"),
        (lambda counts: "counts.csv", "read_assay"),
        (lambda counts: counts[:0], "empty"),
        (lambda counts: counts.reset_index(), "Make the ids the index"),
        (
            lambda counts: counts.astype(object).mask(counts == counts.loc["G4", "S2"], "1,234"),
            "'1,234', which is not a number",
        ),
        (lambda counts: counts.add_prefix("run_"), "No sample is in both"),
        (lambda counts: counts[["S0", "S1", "S2"]], "at least two"),
    ],
)
def test_discover_panel_rejects_unusable_matrix(counts, metadata, quick_discovery, corrupt, message):
    with pytest.raises(dp.InputError, match=message):
        quick_discovery(corrupt(counts), metadata)


@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
def test_public_functions_reject_infinite_values(counts, metadata, quick_discovery, infinity):
    group = metadata["group"]
    model = dp.fit_panel(counts, group, ["G0"])
    counts = counts.copy()
    counts.loc["G5", "S6"] = infinity
    for call in (
        lambda: quick_discovery(counts, metadata),
        lambda: model.predict(counts),
        lambda: dp.fit_panel(counts, group, ["G0"]),
        lambda: dp.search_panels(counts, group, ["G5"], 1),
        lambda: dp.evaluate_markers(counts, group),
        lambda: dp.score_detectability(counts),
        lambda: dp.transform_assay(counts, "none"),
        lambda: dp.flag_pca_outliers(counts),
    ):
        with pytest.raises(dp.InputError, match="'G5' is infinite in sample 'S6'"):
            call()
