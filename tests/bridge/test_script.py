"""`run_r_script`, and the choice of an rpy2 version."""

import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.bridge.conventions import format_r_reference
from detectpanel_py.bridge.install import get_rpy2_requirements
from detectpanel_py.messages import use_spelling


@pytest.fixture
def run_script(evaluate_r, tmp_path):
    """A function that runs R code from a file whose name needs quoting."""

    def run_code(code, *args, **kwargs):
        path = tmp_path / "it's a script.R"
        path.write_text(code, encoding="utf-8")
        return dp.run_r_script(path, *args, **kwargs)

    return run_code


def test_run_r_script_provides_package_and_returns_results(run_script, capsys):
    expression, metadata = dp.load_example()
    code = """
        library(detectpanelpy)
        fit <- discover_panel(expression, metadata, "group", "BCR/ABL", preset = "log", candidate_n = 4)
        probability <- predict(fit, expression)
        fit
    """
    variables = run_script(
        code, {"expression": expression, "metadata": metadata}, returns=["fit", "probability"]
    )
    actual = variables["fit"]
    expected = dp.discover_panel(expression, metadata, "group", "BCR/ABL", preset="log", candidate_n=4)
    with use_spelling(format_r_reference):
        assert repr(expected) in capsys.readouterr().out
    assert variables["probability"].tolist() == expected.predict(expression).tolist()
    assert actual.final_model.to_json() == expected.final_model.to_json()
    assert actual.nested.settings == expected.nested.settings
    assert actual.nested.splits[3].analysis.tolist() == expected.nested.splits[3].analysis.tolist()
    pd.testing.assert_frame_equal(actual.nested.predictions, expected.nested.predictions, check_dtype=False)


def test_run_r_script_forwards_warnings_and_errors(run_script):
    with (
        pytest.warns(dp.PanelWarning, match="R warning"),
        pytest.raises(dp.InputError, match="stopped: R error"),
    ):
        run_script("warning('R warning'); stop('R error')")


def test_run_r_script_forwards_multiline_error_of_failed_splits(run_in_r):
    with pytest.raises(dp.InputError, match=r"(?s)R01F01.*R01F02.*R01F03.*Lower `?panel_size"):
        run_in_r("run_example(counts[1:2, ], meta)")


def test_run_r_script_stops_on_sigint_and_r_stays_usable(run_script):
    with pytest.raises(KeyboardInterrupt):
        run_script("tools::pskill(Sys.getpid(), tools::SIGINT); for (index in 1:1e8) index")
    assert run_script("value <- 2", returns=["value"])["value"] == 2


def test_run_r_script_names_missing_script(tmp_path):
    with pytest.raises(dp.InputError, match=r"absent\.R"):
        dp.run_r_script(tmp_path / "absent.R")


def test_get_rpy2_requirements_pins_rinterface_only_for_older_r():
    assert "rpy2-rinterface==3.6.5" in get_rpy2_requirements((4, 2, 2))
    assert not any("==" in requirement for requirement in get_rpy2_requirements((4, 5, 3)))
