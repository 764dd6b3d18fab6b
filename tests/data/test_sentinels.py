import numpy as np

from detectpanel_py.data.sentinels import list_sentinel_codes, mask_sentinels


def test_list_sentinel_codes_agrees_with_mask_sentinels():
    limits = [-9, 999]
    values = np.array([-(2.0**31), -99, -9, -8, 0, 99, 999, 1000, 9999])
    is_listed = np.isin(values, list_sentinel_codes(limits))
    assert values[is_listed].tolist() == [-(2.0**31), -99, -9, 999, 9999]
    np.testing.assert_array_equal(is_listed, np.isnan(mask_sentinels(values, limits)))
