from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from detectpanel_py.metrics.meta_analysis import pool_aucs
from tests.report.helpers import get_conclusion, list_warning_codes, render_text


@pytest.fixture
def make_studies(awkward_results):
    """A function from AUCs, and the standard error of their logits, to a leave-one-study-out result."""

    def make(aucs, standard_error=0.3):
        result = awkward_results.studies
        logits = logit(aucs)
        per_study = result.per_study.iloc[[0] * len(aucs)].reset_index(drop=True)
        per_study = per_study.assign(
            study=[f"study {index}" for index in range(len(aucs))],
            AUC=aucs,
            AUC_low=expit(logits - 1.96 * standard_error),
            AUC_high=expit(logits + 1.96 * standard_error),
        )
        pooled = pd.DataFrame([pool_aucs(logits, np.full(len(aucs), standard_error**2))])
        return replace(result, per_study=per_study, pooled=pooled, warnings=[], shift="")

    return make


@pytest.mark.parametrize("aucs", [[0.80, 0.92], [0.80, 0.85, 0.92], [0.80, 0.80, 0.92, 0.92]])
def test_few_good_studies_are_too_few_to_tell(make_studies, aucs):
    result = make_studies(aucs)
    assert not result.pooled["prediction_low"].iloc[0] > 0.5
    conclusion = get_conclusion(result)
    assert " can distinguish" in conclusion["Finding"]
    assert "0.80 to 0.92" in conclusion["Expected performance"]
    assert "too few studies to tell" in conclusion["Expected performance"]
    assert [code for code in list_warning_codes(result) if "chance" in code] == []


def test_report_on_three_good_studies_does_not_doubt_them(awkward_results, no_figures):
    assert awkward_results.studies.pooled["prediction_low"].iloc[0] < 0.5
    for text in (render_text(awkward_results.studies), repr(awkward_results.studies)):
        assert "too few studies" in text
        assert "no better than chance" not in text


@pytest.mark.parametrize(
    ("aucs", "expected_codes"),
    [
        ([0.5, 0.52, 0.48], ["interval_reaches_chance"]),
        ([0.9, 0.9, 0.88, 0.9, 0.52], ["study_at_chance"]),
        ([0.66, 0.95, 0.7, 0.93, 0.68], ["prediction_interval_reaches_chance"]),
        ([0.85, 0.86, 0.84, 0.88, 0.85], []),
    ],
)
def test_studies_get_the_warning_that_their_estimates_support(make_studies, aucs, expected_codes):
    assert [code for code in list_warning_codes(make_studies(aucs)) if "chance" in code] == expected_codes


def test_small_study_is_no_failure(make_studies):
    result = make_studies([0.7, 0.85, 0.8, 0.85, 0.8, 0.85], standard_error=0.6)
    assert result.per_study["AUC_low"].min() < 0.5
    assert "study_at_chance" not in list_warning_codes(result)
