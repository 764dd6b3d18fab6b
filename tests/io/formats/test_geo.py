import numpy as np
import pandas as pd
from pandas.testing import assert_frame_equal

from detectpanel_py import read_metadata


def test_read_metadata_groups_characteristics_by_name(write_file):
    content = (
        '!Sample_geo_accession\t"G1"\t"G2"\n'
        '!Sample_characteristics_ch1\t"age: 50"\t"group: a: b"\n'
        '!Sample_characteristics_ch1\t"group: c"\t""\n'
    )
    accessions = pd.Index(["G1", "G2"], name="geo_accession")
    expected = pd.DataFrame({"age": [50, np.nan], "group": ["c", "a: b"]}, index=accessions)
    assert_frame_equal(read_metadata(write_file(content)), expected)
