"""A large backed matrix stays on disk."""

import anndata
import numpy as np
import pytest
from scipy import sparse

from detectpanel_py.data import conversion, memmap
from detectpanel_py.data.scale import resolve_assay_spec
from detectpanel_py.data.source import open_source


def write_and_open_backed(data, directory):
    data.write_h5ad(directory / "data.h5ad")
    return anndata.read_h5ad(directory / "data.h5ad", backed="r")


@pytest.mark.parametrize("storage", [sparse.csr_matrix, sparse.csc_matrix, np.array])
def test_load_keeps_large_backed_matrix_on_disk(make_counts, quick_discovery, tmp_path, monkeypatch, storage):
    counts, metadata = make_counts()
    counts.iloc[10:, ::3] = 0
    excluded_feature = counts.index[-1]
    expected = quick_discovery(counts, metadata, exclude=excluded_feature)
    data = anndata.AnnData(storage(counts.T.to_numpy(float)), obs=metadata, var=counts[[]])
    backed = write_and_open_backed(data, tmp_path)
    monkeypatch.setattr(memmap, "MAX_IN_MEMORY_ENTRIES", 500)
    monkeypatch.setattr(conversion, "_DISK_BLOCK_CELLS", 300)

    subset = open_source(backed).load(samples=np.arange(1, counts.shape[1]))
    assert memmap.is_on_disk(subset.matrix)
    assert np.array_equal(subset.to_frame(), counts.iloc[:, 1:])
    fit = quick_discovery(backed, exclude=excluded_feature)
    assert fit.nested.predictions.equals(expected.nested.predictions)


@pytest.mark.parametrize(
    ("transform_method", "code", "recoded_value"),
    [("ct", 40, np.nan), ("ct", 0, np.nan), ("log2", np.nan, 0)],
)
def test_recode_keeps_backed_matrix_on_disk(tmp_path, monkeypatch, transform_method, code, recoded_value):
    values = np.random.default_rng(0).uniform(20, 35, (30, 50))
    is_undetected = values > 33
    backed = write_and_open_backed(anndata.AnnData(np.where(is_undetected, code, values)), tmp_path)
    monkeypatch.setattr(memmap, "MAX_IN_MEMORY_ENTRIES", 500)
    assay = open_source(backed).load()
    recoded = resolve_assay_spec(assay, None, transform_method, missing_is_low=True).recode(assay)
    assert memmap.is_on_disk(recoded.matrix)
    np.testing.assert_array_equal(recoded.to_frame().T, np.where(is_undetected, recoded_value, values))
