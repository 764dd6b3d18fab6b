"""Exports in unknown layouts are refused, and `values` reads them."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from detectpanel_py import InputError, read_assay

SAMPLE_IDS = [f"P{number:02d}" for number in range(12)]
FEATURE_COUNT = 40


def simulate_intensities():
    rng = np.random.default_rng(0)
    values = rng.lognormal(12, 2, (FEATURE_COUNT, 1)) * rng.lognormal(0, 0.3, (FEATURE_COUNT, 12))
    features = [f"F{number}" for number in range(FEATURE_COUNT)]
    return pd.DataFrame(values.round(1), index=features, columns=SAMPLE_IDS)


def assert_requires_values(path, values, expected):
    """Assert that the file is refused with a suggestion of `values`, and that this reads `expected`."""
    with pytest.raises(InputError) as raised:
        read_assay(path)
    assert raised.value.argument == "values"
    assert f"values={values!r}" in raised.value.remedy
    assert_frame_equal(read_assay(path, values=values), expected, check_names=False)


INTENSITIES = simulate_intensities()
# The German headings are in none of the readers' patterns.
EXTRA_COLUMNS = {
    "mass to charge": {"row m/z": np.linspace(100.5, 900.5, FEATURE_COUNT)},
    "peptide counts": {"# Peptides (by Search Engine): A2": np.arange(FEATURE_COUNT) % 7},
    "small values": {"Hydrophobie": np.linspace(0.1, 2, FEATURE_COUNT)},
    "uncorrelated values": {"Masse": INTENSITIES["P00"].to_numpy()[::-1]},
    "integers": {"Spektren": INTENSITIES["P00"].round()},
    "summary": {"Mittelwert": INTENSITIES.mean(axis=1)},
    "running number": {"Folge": np.arange(FEATURE_COUNT)[::-1]},
    "second series": {f"Güte {name}": (INTENSITIES[name] > 1e5).astype(int) for name in SAMPLE_IDS[:5]},
}


@pytest.mark.parametrize("id_heading", ["protein", "Accession", ""])
@pytest.mark.parametrize("extra_columns", EXTRA_COLUMNS.values(), ids=EXTRA_COLUMNS)
def test_read_assay_rejects_extra_numeric_columns(write_file, extra_columns, id_heading):
    path = write_file(INTENSITIES.assign(**extra_columns).to_csv(index_label=id_heading))
    assert_requires_values(path, "P00:P11", INTENSITIES)


def test_read_assay_suggests_shared_label(write_file):
    table = INTENSITIES.add_suffix(" Peak area").assign(Mobilität=INTENSITIES["P00"])
    assert_requires_values(write_file(table.to_csv(index_label="row ID")), "Peak area", INTENSITIES)


def test_read_assay_values_removes_unknown_label_from_sample_ids(write_file):
    table = INTENSITIES.add_prefix("Menge ").assign(Masse=1.5)
    assay = read_assay(write_file(table.to_csv(index_label="id")), values="Menge")
    assert_frame_equal(assay, INTENSITIES, check_names=False)


@pytest.mark.parametrize("id_headings", [["Sample", "Target"], ["Sample description 1", "Ziel"]])
def test_read_assay_rejects_long_table_with_several_quantities(write_file, id_headings):
    expected = INTENSITIES.iloc[:3]
    wells = expected.T.stack().rename_axis(id_headings).reset_index(name="Conc")
    wells = wells.assign(Schwelle=np.linspace(1, 2, len(wells))).rename(index="W{}".format)
    assert_requires_values(write_file(wells.to_csv(index_label="Chamber")), "Conc", expected)


def test_read_assay_averages_replicate_concentrations(write_file):
    content = (
        "Sample,Assay,Well,Concentration,Signal,Calc. Concentration\n"
        "S1,A,A1,,90,10\nS1,A,A2,,95,12\nS2,A,B1,,70,5\nS2,A,B2,,72,6\n"
    )
    expected = pd.DataFrame({"S1": [11.0], "S2": [5.5]}, index=["A"])
    assert_requires_values(write_file(content), "Calc. Concentration", expected)


def test_read_assay_rejects_instrument_fields_beside_markers(write_file):
    path = write_file("Sample,IL6,Dilution,%CV\nS1,1.5,2,3.1\nS2,2.5,4,1.7\n")
    with pytest.raises(InputError, match=r"'Dilution', '%CV'.*They are 'IL6', 'Dilution', '%CV'"):
        read_assay(path)
    assert read_assay(path, values="IL6").to_dict("list") == {"IL6": [1.5, 2.5]}


@pytest.mark.parametrize("id_heading", ["sample", "id", ""])
def test_read_assay_accepts_targeted_panel_in_both_orientations(write_file, id_heading):
    medians = {"IL6": 2, "IL8": 9, "IL10": 4, "IL18": 200, "CRP": 3e6, "Albumin": 4e10, "C-peptide": 0.5}
    values = np.random.default_rng(0).lognormal(0, 0.5, (12, len(medians))) * list(medians.values())
    panel = pd.DataFrame(values.round(2), index=SAMPLE_IDS, columns=list(medians))
    assert_frame_equal(read_assay(write_file(panel.to_csv(index_label=id_heading))), panel)
    assert_frame_equal(read_assay(write_file(panel.T.to_csv(index_label="analyte"))), panel.T)


def test_read_assay_keeps_failed_sample(write_file):
    table = INTENSITIES.assign(P03=np.arange(FEATURE_COUNT) % 3.0)
    assert_frame_equal(read_assay(write_file(table.to_csv(index_label="protein"))), table)
