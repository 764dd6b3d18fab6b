import statistics
from fractions import Fraction

import numpy as np

from detectpanel_py._kernels.compensated_sum import COUNT, MAXIMUM, MEAN, MEDIAN, MINIMUM, SD, summarise_rows


def test_summarise_rows_matches_exact_arithmetic(matrix):
    for row, summary in zip(matrix, summarise_rows(matrix).T, strict=True):
        observed = row[~np.isnan(row)].tolist()
        assert summary[COUNT] == len(observed)
        if not observed:
            assert np.isnan(summary[:COUNT]).all()
            continue
        assert summary[MEAN] == float(sum(map(Fraction, observed)) / len(observed))
        assert summary[MEDIAN] == np.median(observed)
        assert summary[MINIMUM] == min(observed)
        assert summary[MAXIMUM] == max(observed)
        expected_sd = statistics.stdev(observed) if len(observed) > 1 else np.nan
        np.testing.assert_allclose(summary[SD], expected_sd, rtol=1e-14, atol=abs(summary[MEAN]) * 2.0**-52)
