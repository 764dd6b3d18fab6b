import anndata
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse

from detectpanel_py import InputError, read_assay, read_metadata
from tests.io.examples import LAYOUTS_DIRECTORY, SMALL_ASSAY


@pytest.fixture(scope="module")
def h5ad_path(tmp_path_factory):
    data = anndata.AnnData(SMALL_ASSAY.T, layers={"doubled": sparse.csr_matrix(2 * SMALL_ASSAY.T.to_numpy())})
    data.obs["age"] = [50, 60]
    path = tmp_path_factory.mktemp("h5ad") / "data.h5ad"
    data.write_h5ad(path)
    return path


def test_read_assay_reads_x(h5ad_path):
    assert_frame_equal(read_assay(h5ad_path), SMALL_ASSAY)


def test_read_assay_reads_layer(h5ad_path):
    assert_frame_equal(read_assay(h5ad_path, layer="doubled"), 2 * SMALL_ASSAY)


def test_read_assay_lists_layers_for_unknown_layer(h5ad_path):
    with pytest.raises(InputError, match="'doubled'"):
        read_assay(h5ad_path, layer="counts")


def test_read_assay_rejects_truncated_file(h5ad_path, write_file):
    path = write_file(h5ad_path.read_bytes()[:2000], "truncated.h5ad")
    with pytest.raises(InputError, match="not a readable h5ad"):
        read_assay(path)


def test_read_metadata_reads_obs(h5ad_path):
    assert read_metadata(h5ad_path).to_dict() == {"age": {"S1": 50, "S2": 60}}


def test_read_metadata_reads_legacy_layout():
    assert read_metadata(LAYOUTS_DIRECTORY / "old_format.h5ad")["group"].dtype == "category"
