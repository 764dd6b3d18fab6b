from dataclasses import replace

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.errors import Diagnostic
from tests.report.helpers import get_conclusion, list_warning_codes, render_text, replace_auc

UNORDERED_DIAGNOSTICS = [
    Diagnostic("samples_left_out", "A routine event.", severity="note"),
    Diagnostic("unstable_panel", "A minor problem.", "A minor remedy."),
    Diagnostic("unlisted_code", "Another problem."),
    Diagnostic("markers_preselected", "A major problem.", "A major remedy."),
]


def test_clean_discovery_has_no_warning(clean_fit):
    assert list_warning_codes(clean_fit) == []


def test_diagnostics_are_ranked_in_every_view(clean_fit, no_figures):
    critical = Diagnostic("stacked_platforms", "A critical problem.", severity="critical")
    fit = replace(clean_fit, warnings=[*UNORDERED_DIAGNOSTICS, critical])
    expected = [
        "stacked_platforms",
        "markers_preselected",
        "unlisted_code",
        "unstable_panel",
        "samples_left_out",
    ]
    assert dp.list_diagnostics(fit)["code"].tolist() == expected
    for text in (repr(fit), render_text(fit)):
        assert sorted(expected, key=text.index) == expected


def test_conclusion_takes_the_most_serious_warning(clean_fit):
    conclusion = get_conclusion(replace(clean_fit, warnings=UNORDERED_DIAGNOSTICS))
    assert conclusion["Main limitation"] == "A major problem. The diagnostics list 2 further warnings."
    assert conclusion["Next step"].startswith("A major remedy.")


def test_notes_follow_every_section_of_the_report(clean_fit, no_figures):
    text = render_text(replace(clean_fit, warnings=UNORDERED_DIAGNOSTICS))
    assert text.index("A minor problem.") < text.index("How the input was read")
    assert text.index("A routine event.") > text.index("Flow of participants")


@pytest.mark.parametrize(("gain", "expected_codes"), [(-0.02, []), (-0.06, ["simpler_model_better"])])
def test_single_marker_is_a_warning_only_if_it_leads_clearly(clean_fit, gain, expected_codes):
    comparators = clean_fit.nested.comparators[:1].assign(added_AUC=gain, added_low=-0.2, added_high=0.1)
    assert list_warning_codes(replace(clean_fit.nested, comparators=comparators)) == expected_codes


def test_marker_that_one_site_does_not_detect_is_the_main_limitation(real_cohort):
    fit = dp.discover_panel(
        *real_cohort("csf_proteomics_ad"), "group", "AD", preset="intensity", strategy="accurate"
    )
    assert "detected in 4 of 31 control samples" in get_conclusion(fit)["Main limitation"]


def test_interval_that_touches_chance_is_a_warning(clean_validation):
    _, validation = clean_validation
    assert list_warning_codes(replace_auc(validation, 0.6, 0.5, 0.7)) == ["interval_reaches_chance"]
    assert list_warning_codes(replace_auc(validation, 0.6, 0.51, 0.7)) == []


@pytest.mark.parametrize(("references", "is_expected"), [(None, True), (["G9"], False)])
def test_raw_ct_values_need_reference_features(clean_cohort, references, is_expected):
    counts, metadata = clean_cohort
    fit = dp.discover_panel(
        35 - np.log2(counts),
        metadata,
        "group",
        preset="raw_ct",
        strategy="accurate",
        reference_features=references,
    )
    assert ("ct_not_normalised" in list_warning_codes(fit)) is is_expected
