"""A model of counts per million needs the whole library, and allows for a small loss of it."""

import numpy as np
import pytest

import detectpanel_py as dp

PANEL = ["G0", "G1", "G2"]


@pytest.fixture(scope="module")
def cohort(make_counts):
    counts, metadata = make_counts(7, n=60, effect=1)
    counts.loc["rare"] = counts.loc["G5"] // 10  # about 0.4% of the reads
    return counts, metadata["group"]


@pytest.fixture(scope="module")
def model(cohort):
    return dp.fit_panel(*cohort, PANEL)


@pytest.fixture
def counts(cohort):
    return cohort[0].copy()


def test_predict_refuses_the_panel_alone(model, counts):
    with pytest.raises(dp.InputError, match="only the panel's rows"):
        model.predict(counts.loc[PANEL])


def test_predict_refuses_data_without_an_abundant_feature(model, counts):
    with pytest.raises(dp.InputError, match=r"lack 1 of them, which held \d\.\d% .*'G20'"):
        model.predict(counts.drop("G20"))


def test_predict_refuses_data_without_a_marker(model, counts):
    with pytest.raises(dp.InputError, match=r"lack the model's markers 'G1' \(nearest"):
        model.predict(counts.drop("G1"))


def test_predict_refuses_a_missing_value_of_an_abundant_feature(model, counts):
    counts.loc["G20", "S4"] = np.nan
    with pytest.raises(dp.InputError, match="In 'S4', the missing features held over 1%"):
        model.predict(counts)


def test_predict_refuses_a_half_missing_library_although_training_had_gaps(cohort, counts):
    counts = counts.mask(np.eye(*counts.shape, dtype=bool))  # Every feature is missing once.
    model = dp.fit_panel(counts, cohort[1], PANEL)
    assert model.predict(counts).tolist() == model.training_probability.tolist()
    with pytest.raises(dp.InputError, match="CPM cannot be computed"):
        model.predict(counts[:15].reindex(counts.index))


@pytest.mark.parametrize("keeps_empty_row", [False, True])
def test_input_values_correct_and_report_a_small_loss(model, counts, keeps_empty_row):
    lost_fraction = counts.loc["rare"].sum() / counts.sum().sum()
    new_counts = counts.drop("rare")
    library_sizes = new_counts.sum() / (1 - lost_fraction)
    if keeps_empty_row:
        new_counts = new_counts.reindex(counts.index)
    with pytest.warns(dp.PanelWarning, match=f"{lost_fraction:.3%} of the training reads"):
        values = model.input_values(new_counts)
    np.testing.assert_allclose(values, np.log2(counts.loc[PANEL] / library_sizes * 1e6 + 1))
