"""How a model reads, imputes and checks its covariates."""

import anndata as ad
import numpy as np
import pytest

import detectpanel_py as dp


@pytest.fixture(scope="module")
def cohort(make_counts):
    return make_counts(7, n=60, effect=1)


@pytest.fixture(scope="module")
def model(cohort, quick_discovery):
    return quick_discovery(*cohort, covariates=["age", "site"]).final_model


def test_predict_matches_covariates_by_id_whatever_their_type_and_case(cohort, model):
    counts, metadata = cohort
    as_text = metadata[::-1].astype(str).assign(site=metadata["site"].str.upper())
    assert model.predict(counts, metadata=as_text).tolist() == model.training_probability.tolist()


def test_predict_reads_the_covariates_of_an_anndata(cohort, model):
    counts, metadata = cohort
    assert model.predict(ad.AnnData(counts.T, obs=metadata)).tolist() == model.training_probability.tolist()


def test_predict_encodes_the_covariates_of_a_single_sample(cohort, model):
    counts, metadata = cohort
    probabilities = [model.predict(counts[name], metadata=metadata).iloc[0] for name in counts.columns[:6]]
    assert probabilities == model.training_probability[:6].tolist()


def test_predict_imputes_a_missing_covariate_with_its_training_median(cohort, model):
    counts, metadata = cohort
    with pytest.warns(dp.PanelWarning, match="Missing values of 'age' were imputed"):
        imputed = model.predict(counts, metadata=metadata.assign(age=None))
    assert imputed.equals(model.predict(counts, metadata=metadata.assign(age=metadata["age"].median())))


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda metadata: None, "Pass them in metadata="),
        (lambda metadata: metadata[1:], "no row for 'S0'"),
        (lambda metadata: metadata.drop(columns="age"), "'age'.*not a column of the sample sheet"),
        (lambda metadata: metadata.assign(site="east"), "has 'east', but the model knows only"),
        (lambda metadata: metadata.assign(age="old"), "numeric but holds 'old'"),
    ],
    ids=["no metadata", "absent row", "absent column", "unknown category", "text for a number"],
)
def test_predict_refuses_unusable_covariates(cohort, model, corrupt, message):
    counts, metadata = cohort
    with pytest.raises(dp.InputError, match=message):
        model.predict(counts, metadata=corrupt(metadata))


@pytest.mark.parametrize(("feature", "covariate"), [("CEA", "CEA"), ("site=west", "site")])
def test_check_cohort_refuses_a_term_with_the_name_of_a_feature(cohort, quick_discovery, feature, covariate):
    counts = cohort[0].rename({"G0": feature})
    metadata = cohort[1].assign(CEA=np.arange(60) % 7, site=np.resize(["east", "east", "west"], 60))
    settings = {"covariates": covariate, "strategy": "accurate"}
    with pytest.raises(dp.InputError, match=f"'{feature}' names both a feature and"):
        quick_discovery(counts, metadata, **settings)
    fit = quick_discovery(counts, metadata, exclude=feature, **settings)
    assert fit.final_model.input_names[-1] == feature
