import pytest

import detectpanel_py as dp
from detectpanel_py.report.inputs import load_report_contents


def test_load_report_contents_numbers_equal_titles(awkward_fit, awkward_results):
    contents = load_report_contents(awkward_fit, [awkward_results.design, awkward_results.design])
    assert list(contents.additional_results) == ["Design check", "Design check 2"]


def test_load_report_contents_lists_a_named_main_result_once(awkward_results):
    contents = load_report_contents(awkward_results.external, {"Oslo": awkward_results.external})
    assert list(contents.additional_results) == ["Oslo"]


def test_load_report_contents_refuses_a_discovery_among_validations(awkward_fit):
    with pytest.raises(dp.InputError, match=r"holds a result of the type .*, which cannot be added"):
        load_report_contents(awkward_fit, [awkward_fit])


def test_load_report_contents_accepts_none_for_validations(awkward_fit, tmp_path, no_figures):
    assert load_report_contents(awkward_fit, None).additional_results == {}
    directory = dp.export_results(awkward_fit, tmp_path, validations=None)
    assert (directory / "panel.json").exists()
