"""The performance tables show no fractional number of samples, and no infinite or undefined number."""

import re

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py._utils.estimate_format import format_estimate, format_percentage, format_signed_interval
from detectpanel_py.report.outcomes.text import build_confusion_table
from tests.report.helpers import render_text


def test_build_confusion_table_shows_counts_only_without_repeats():
    counts = np.array([[3.0, 1.0], [0.0, 0.0]])
    table = build_confusion_table(["a", "b"], counts, [4, 0], has_repeats=False)
    assert table.rows == [["a", "4", "3 (75%)", "1 (25%)"], ["b", "0", "–", "–"]]
    mean_counts = np.array([[3.5, 1.5], [0.0, 2.0]])
    table = build_confusion_table(["a", "b"], mean_counts, [5, 2], has_repeats=True)
    assert table.rows == [["a", "5", "70%", "30%"], ["b", "2", "0%", "100%"]]


@pytest.mark.usefixtures("no_figures")
def test_report_of_a_perfect_panel_explains_its_unbounded_likelihood_ratio(make_counts, quick_discovery):
    fit = quick_discovery(*make_counts(effect=8), outer_repeats=2, prevalence=0.1)
    assert np.isinf(dp.performance_table(fit)["LR_positive"].iloc[0])
    text = render_text(fit)
    assert "Calibration intercept at a prevalence of 0.1" in text
    assert "Positive likelihood ratio not estimable" in text
    assert re.search(r"there was no false positive; its 95% CI starts at \d", text)
    assert re.search(r"case 20 \d+% \d+% control 20 0% 100%", text)
    assert not re.search(r"\b(inf|nan)\b", text, re.IGNORECASE)


def test_estimate_formats_name_undefined_and_infinite_values():
    assert format_estimate({"x": 2, "x_low": 1, "x_high": np.inf}, "x") == "2.000 (95% CI 1.000 to ∞)"
    assert format_signed_interval(np.nan, np.nan, np.nan) == "not estimable"
    assert format_signed_interval(0.1, np.nan, np.nan) == "+0.100"
    assert list(map(format_percentage, (0, 0.001, 0.999, 1))) == [
        "0%",
        "less than 1%",
        "more than 99%",
        "100%",
    ]
