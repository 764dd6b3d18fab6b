from pandas.testing import assert_frame_equal

from detectpanel_py import read_assay
from tests.io.examples import simulate_counts


def test_read_assay_keeps_pandas_index_and_exact_values(tmp_path):
    expected = simulate_counts() / 7
    expected.to_parquet(tmp_path / "counts.parquet")
    assay = read_assay(tmp_path / "counts.parquet")
    assert_frame_equal(assay, expected, check_names=False, check_exact=True)
