"""Tables that hold each sample in several units."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from detectpanel_py import InputError, PanelWarning, read_assay
from tests.io.examples import LAYOUTS_DIRECTORY, simulate_counts

COUNTS = simulate_counts()
PER_MILLION = COUNTS / COUNTS.sum() * 1e6
DERIVED_COLUMNS = {
    "scaled": PER_MILLION.add_suffix("_TPM"),
    "logged": np.log2(COUNTS + 1).add_prefix("log2 "),
    "p-values": (1 / (COUNTS + 1)).add_suffix(".Detection Pval"),
    "unknown label": PER_MILLION.round(1).add_suffix(" pro Million"),
    "feature properties": pd.DataFrame({"mean_norm": COUNTS.mean(axis=1), "RT [min]": 3.5, "N.Sequences": 2}),
    "statistic": pd.DataFrame({"logFC_day7_vs_day0": COUNTS["S1"] / COUNTS["S2"]}),
}


@pytest.mark.parametrize("derived_columns", DERIVED_COLUMNS.values(), ids=DERIVED_COLUMNS)
@pytest.mark.parametrize("id_heading", ["gene", "name"])
def test_read_assay_drops_derived_columns(write_file, derived_columns, id_heading):
    path = write_file(COUNTS.join(derived_columns).to_csv(index_label=id_heading))
    with pytest.warns(PanelWarning, match="values="):
        assay = read_assay(path)
    assert_frame_equal(assay, COUNTS, check_names=False)


@pytest.mark.parametrize(
    "sample_ids",
    [
        ["P1_norm", "P2_norm", "P1_tum", "P2_tum"],
        ["P1", "P2", "P1_post", "P2_post"],
        ["S1", "S2", "S3", "Reference"],
        ["Total_RNA_1", "Total_RNA_2", "IP_1", "IP_2"],
    ],
)
def test_read_assay_keeps_samples_with_related_names(write_file, sample_ids):
    assay = read_assay(write_file(COUNTS.set_axis(sample_ids, axis=1).to_csv()))
    assert list(assay.columns) == sample_ids


def test_read_assay_requires_values_for_two_normalized_quantities(write_file):
    tpm = COUNTS.add_suffix("_tpm")
    fpkm = (COUNTS + 1).add_suffix("_fpkm")
    path = write_file(tpm.join(fpkm).to_csv())
    with pytest.raises(InputError, match=r"several columns: 'tpm', 'fpkm'.*values='tpm'"):
        read_assay(path)
    assert_frame_equal(read_assay(path, values="FPKM"), COUNTS + 1, check_names=False)
    assert list(read_assay(path, values="S2_tpm:S3_tpm").columns) == ["S2_tpm", "S3_tpm"]


def test_read_assay_values_overrides_maxquant_quantity():
    assay = read_assay(LAYOUTS_DIRECTORY / "maxquant_proteinGroups.txt", values="Intensity")
    assert assay.loc["ZP0001"].to_dict() == {"K01": 16684e3, "K02": 13516e3, "K03": 15392e3, "K04": 3462e3}


def test_read_assay_values_overrides_rsem_quantity():
    assay = read_assay(LAYOUTS_DIRECTORY / "rsem_posterior.genes.results", values="TPM")
    assert assay.iloc[0, 0] == 1.1
