"""Sample sheets with numeric ids, and tables of markers without ids."""

import numpy as np
import pandas as pd
import pytest

from detectpanel_py import InputError, read_metadata
from detectpanel_py.data.alignment import align_samples


@pytest.mark.parametrize("decimal_count", [0, 3])
@pytest.mark.parametrize("columns", [["M1", "M2", "M3", "group"], ["group", "M1", "M2", "M3"]])
def test_read_metadata_numbers_rows_of_table_without_ids(write_file, decimal_count, columns):
    values = np.random.default_rng(0).uniform(1000, 9999, (20, 3)).round(decimal_count)
    table = pd.DataFrame(values, columns=["M1", "M2", "M3"]).assign(group=["case", "control"] * 10)
    metadata = read_metadata(write_file(table[columns].to_csv(index=False, float_format="%.10g")))
    assert metadata.index.tolist() == list(range(1, 21))
    assert metadata.to_dict("list") == table.to_dict("list")


@pytest.mark.parametrize("first_cell", ["NA", "<0.5", "about 3"])
def test_read_metadata_does_not_use_marker_with_text_as_ids(write_file, first_cell):
    rows = "".join(f"{number}.5,{number}.25,{number % 2}\n" for number in range(20))
    metadata = read_metadata(write_file(f"M1,M2,group\n{first_cell},7.75,1\n{rows}"))
    assert metadata.columns.tolist() == ["M1", "M2", "group"]


@pytest.mark.parametrize(
    "content",
    [
        "tube,group\n712,case\n35,case\n",
        "tube,IL6,TNF\n712,1.5,2.5\n135,3.5,4.5\n",
        "record_id,name,IL6,TNF\n712,Ann,1,2\n35,Ann,3,4\n",
    ],
)
def test_read_metadata_detects_numeric_ids(write_file, content):
    assert read_metadata(write_file(content)).index[0] == "712"


def test_read_metadata_row_numbers_do_not_match_numeric_sample_ids(write_file):
    tubes = np.random.default_rng(0).permutation(20) + 1
    rows = "".join(f"{tube},{tube * 7},{tube * 9}\n" for tube in tubes)
    metadata = read_metadata(write_file("tube,days,reads\n" + rows))
    counts = pd.DataFrame(1.0, index=["A"], columns=[str(number) for number in range(1, 21)])
    with pytest.raises(InputError, match="sample_id='tube'"):
        align_samples(counts, metadata)
