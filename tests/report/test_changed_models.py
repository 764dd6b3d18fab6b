from types import SimpleNamespace

import pytest

import detectpanel_py as dp
from tests.report.helpers import get_conclusion, list_warning_codes


@pytest.fixture(scope="module")
def study(make_counts):
    """A discovery, a site where one marker reads four times as high, a transfer, and validations there."""
    counts, metadata = make_counts(0, 360)
    counts.loc["G0", metadata.index[120:]] *= 4
    discovery, bridging, test = (
        (counts[part.index], part[["group"]]) for part in (metadata[:120], metadata[120:240], metadata[240:])
    )
    fit = dp.discover_panel(*discovery, "group")
    transferred = dp.transfer_model(fit, *bridging)
    return SimpleNamespace(
        fit=fit,
        before=dp.validate_external(fit, *bridging),
        transferred=transferred,
        after=dp.validate_external(transferred, *test),
    )


def test_shifted_validation_asks_for_a_transfer(study):
    assert "transfer_model" in get_conclusion(study.fit, [study.before])["Next step"]


def test_transferred_model_needs_a_validation_of_its_own(study):
    results = [study.before, study.transferred]
    assert list_warning_codes(study.fit, results)[0] == "changed_model_not_validated"
    assert "transfer_model" not in get_conclusion(study.fit, results)["Next step"]
    assert "changed by a transfer" in get_conclusion(study.transferred)["Finding"]


def test_conclusion_leads_with_the_validation_of_the_transferred_model(study):
    results = {"before": study.before, "transfer": study.transferred, "after": study.after}
    conclusion = get_conclusion(study.fit, results)
    sensitivity = study.after.performance["sensitivity"].iloc[0]
    assert conclusion["Expected performance"].startswith("In “after” (120 samples), the AUC of the changed")
    assert f"{sensitivity:.0%} of case samples" in conclusion["Expected performance"]
    assert "In “before”" in conclusion["Expected performance"]
    assert not {"changed_model_not_validated", "distribution_shift"} & set(
        list_warning_codes(study.fit, results)
    )


def test_recalibrated_discovery_is_not_told_to_recalibrate():
    expression, metadata = dp.load_example()
    fit = dp.discover_panel(expression, metadata[1:], "group", preset="log")
    assert "miscalibrated" in list_warning_codes(fit)
    assert "miscalibrated" not in list_warning_codes(fit, [dp.recalibrate(fit)])
