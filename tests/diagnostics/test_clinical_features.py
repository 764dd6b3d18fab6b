"""Clinical variables among the markers are refused, unless `clinical` or `markers` declares them."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import detectpanel_py as dp
from detectpanel_py.cli import main
from detectpanel_py.data.source import open_source
from detectpanel_py.diagnostics.clinical_features import find_clinical_features
from tests.data.scales import convert_to_ct
from tests.data.simulated import QUICK_OPTIONS, QUICK_SETTINGS

SAMPLE_IDS = [f"S{number}" for number in range(48)]
Y = np.arange(48) % 2
METADATA = pd.DataFrame({"group": np.where(Y, "case", "control")}, index=SAMPLE_IDS)
GENES = ["TP53", "EGFR", "DBP", "BMI1", "AGER", "CRP", "ALB", "IL6", "TNF", "MYC", "KRAS", "APOE"]
MIRNAS = [f"hsa-miR-{number}" for number in range(12)]
NOISE = np.random.default_rng(1).normal(size=48)
CLINICAL_SCORE = (27 - 8 * Y + 2 * NOISE).round()


def simulate_log_values():
    values = np.random.default_rng(0).normal(8, 1, (12, 48)).round(3)
    return pd.DataFrame(values, index=GENES, columns=SAMPLE_IDS)


def simulate_counts(features):
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.poisson(rng.lognormal(5, 1.5, (12, 48))), features, SAMPLE_IDS, dtype=float)


def add_features(matrix, values_by_name):
    return pd.concat([matrix, pd.DataFrame(values_by_name, index=SAMPLE_IDS).T])


def find_clinical_names(matrix):
    return set(find_clinical_features(open_source(matrix).load()))


def run_discovery(data, metadata=METADATA, **settings):
    return dp.discover_panel(data, metadata, "group", **settings, **QUICK_SETTINGS)


# The German names are in no list of clinical variables, so only their values can identify them.
CLINICAL_FEATURES = {
    "listed name": (simulate_log_values(), {"MMSE": 8 + NOISE, "Gleason score": 8 - NOISE}),
    "integers": (simulate_log_values(), {"Befund": (8 + 2 * NOISE).round()}),
    "one decimal": (simulate_log_values(), {"Harnstoff": (6 + NOISE).round(1)}),
    "indicator": (simulate_log_values(), {"Raucher": (NOISE > 0).astype(float)}),
    "other range": (simulate_log_values(), {"Kreatinin": 80 + 15 * NOISE, "Puls": 70 - 9 * NOISE}),
    "fractions among counts": (simulate_counts(GENES), {"Quetelet": (26 + 4 * NOISE).round(1)}),
    "unit": (simulate_counts(GENES), {"Glukose (mg/dL)": CLINICAL_SCORE, "alt_u_l": CLINICAL_SCORE + 9}),
    "no database id": (simulate_counts(MIRNAS), {"Befund": CLINICAL_SCORE}),
}
MARKER_MATRICES = {
    "names like clinical ones": (
        simulate_log_values()[:4].set_axis(["CDR2", "MRS2", "AGER", "Sex hormone-binding globulin"])
    ),
    "numbered symbols among database ids": simulate_counts([*MIRNAS[:9], "TP53", "CA125", "G1"]),
    "reference genes": add_features(
        (simulate_log_values() + 20).set_axis(MIRNAS), {"U6 snRNA": 20 + NOISE, "18S": 9 + NOISE}
    ),
    "strong marker": add_features(simulate_log_values(), {"XIST": 1 + 12 * Y + NOISE / 3}),
}
CONTAINERS = {
    "features in rows": lambda matrix: matrix,
    "samples in rows": lambda matrix: matrix.T,
    "AnnData": lambda matrix: anndata.AnnData(sparse.csr_matrix(matrix.T), obs=METADATA, var=matrix[[]]),
}


@pytest.mark.parametrize(("matrix", "features"), CLINICAL_FEATURES.values(), ids=CLINICAL_FEATURES)
def test_find_clinical_features_finds_added_variables(matrix, features):
    assert find_clinical_names(matrix) == set()
    assert find_clinical_names(add_features(matrix, features)) == set(features)


@pytest.mark.parametrize("matrix", MARKER_MATRICES.values(), ids=MARKER_MATRICES)
def test_find_clinical_features_accepts_markers(matrix):
    assert find_clinical_names(matrix) == set()


@pytest.mark.parametrize("number_format", ["{:.2f}", "{:.3g}"])
def test_find_clinical_features_accepts_analytes_of_different_magnitudes(number_format):
    concentrations = 2 ** (simulate_log_values() - 8) * np.logspace(-1, 6, 12)[:, None]
    assert find_clinical_names(concentrations.map(number_format.format).astype(float)) == set()


@pytest.mark.parametrize("names", [["G30", "G31"], ["SEPTIN9", "VIM"]])
def test_discover_panel_accepts_on_off_markers_beside_abundant_ones(make_counts, names):
    counts, metadata = make_counts(3, effect=2.2)
    rng = np.random.default_rng(0)
    is_amplified = rng.random((2, 40)) < np.where(metadata["group"] == "case", 0.7, 0.1)
    cycles = np.where(is_amplified, rng.normal(34, 1, (2, 40)).round(2), 40)
    values = pd.concat([convert_to_ct(counts, 24), pd.DataFrame(cycles, index=names, columns=counts.columns)])
    fit = dp.discover_panel(values, metadata, "group", preset="ct")
    assert fit.nested.cohort["features"] == 32


@pytest.fixture(scope="module")
def expected_predictions():
    return run_discovery(simulate_log_values()).nested.predictions


@pytest.mark.parametrize("convert", CONTAINERS.values(), ids=CONTAINERS)
def test_discover_panel_rejects_clinical_feature_with_working_remedies(convert, expected_predictions):
    data = convert(add_features(simulate_log_values(), {"Befund": CLINICAL_SCORE}))
    with pytest.raises(dp.InputError, match=r"clinical variables beside the markers: 'Befund'"):
        run_discovery(data)
    for remedy in ({"clinical": "Befund"}, {"markers": "TP53:APOE"}, {"exclude": "Befund"}):
        assert run_discovery(data, **remedy).nested.predictions.equals(expected_predictions)
    assert "Befund" in run_discovery(data, markers="*").final_panel


def test_discover_panel_accepts_clinical_feature_as_covariate():
    matrix = add_features(simulate_log_values(), {"Befund": CLINICAL_SCORE + 8 * NOISE[::-1].round()})
    metadata = METADATA.assign(Befund=matrix.loc["Befund"])
    expected = run_discovery(simulate_log_values(), metadata, covariates="Befund")
    fit = run_discovery(matrix, clinical="Befund", covariates="Befund")
    assert fit.nested.predictions.equals(expected.nested.predictions)


@pytest.mark.parametrize("id_heading", ["gene", "sample"])
def test_main_suggests_and_accepts_clinical(tmp_path, capsys, id_heading):
    matrix = add_features(simulate_log_values(), {"Befund": CLINICAL_SCORE})
    table = matrix if id_heading == "gene" else matrix.T
    table.to_csv(tmp_path / "values.csv", index_label=id_heading)
    METADATA.to_csv(tmp_path / "samples.csv", index_label="sample")
    paths = [str(tmp_path / "values.csv"), str(tmp_path / "samples.csv")]
    command = ["discover", *paths, "--outcome", "group", "--out", str(tmp_path / "out"), *QUICK_OPTIONS]
    assert main(command) != 0
    assert "--clinical" in capsys.readouterr().err
    assert main([*command, "--clinical", "Befund"]) == 0
    assert list(dp.load_model(tmp_path / "out" / "panel.json").training_features) == GENES
