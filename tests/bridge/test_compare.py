"""`compare_with_r` on recorded R objects, and on the original itself where it is installed."""

import runpy
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from tests.bridge.helpers import EXAMPLE_SCRIPT, PROJECT_DIRECTORY, RECORDINGS_DIRECTORY

# R code that gives a recorded fit the labels of a run without the known causes.
RELABEL_AS_DIGITS = """
    if (fit$nested$positive == "Case") {
      for (name in c("nested", "final_model")) fit[[name]][c("positive", "negative")] <- list("1", "0")
    }
"""


class Example(NamedTuple):
    counts: pd.DataFrame
    metadata: pd.DataFrame
    settings: dict


@pytest.fixture(scope="module")
def example(evaluate_r):
    from detectpanel_py.bridge.from_r import from_r

    code = EXAMPLE_SCRIPT.read_text() + "\nlist(counts, meta, example_settings)"
    counts, metadata, settings = from_r(evaluate_r(code))
    return Example(counts, metadata, {name: value.item() for name, value in settings.items()})


@pytest.fixture
def replay_recordings(evaluate_r, monkeypatch):
    """A function that replaces the original's next runs with recordings.

    Its `edit` is R code that changes `fit`. It returns a list that collects each run's `code_point_order`.
    """
    from detectpanel_py.bridge import original
    from detectpanel_py.bridge.to_r import to_r

    def patch_original(*recording_names, edit="", sorts_by_code_point=True):
        remaining_names = list(recording_names)
        requested_orders = []

        def read_next_recording(arguments, code_point_order):
            requested_orders.append(code_point_order)
            path = to_r(RECORDINGS_DIRECTORY / f"{remaining_names.pop(0)}.rds")
            code = f"reply <- readRDS(path); fit <- reply$result\n{edit}\nreply$result <- fit; reply"
            return evaluate_r(code, path=path)

        monkeypatch.setattr(original, "require_original", lambda: None)
        monkeypatch.setattr(original, "call_original", read_next_recording)
        monkeypatch.setattr(original, "sorts_by_code_point", lambda names: sorts_by_code_point)
        return requested_orders

    return patch_original


def compare_example(example, **settings):
    return dp.compare_with_r(example.counts, example.metadata, **example.settings | settings)


def list_fields(comparison, status):
    return set(comparison.table["field"][comparison.table["status"] == status])


def add_known_cause(example, cause):
    """Return a copy of the example with one property that the original treats differently."""
    counts = example.counts.astype(float)
    metadata = example.metadata.copy()
    settings = dict(example.settings)
    match cause:
        case "positive":
            metadata["group"] = (metadata["group"] == "Case").astype(int)
            settings["positive"] = 0
        case "subject":
            metadata["patient"] = np.arange(36) // 2
        case "missing":
            counts.iloc[0, 3] = np.nan
        case "negative":
            counts.iloc[-1] -= 50
            settings["preset"] = "log"
        case "ids":
            metadata = metadata.rename(index={"s1": "S1"})
        case "blank":
            metadata.iloc[0, 0] = None
        case "' + '":
            counts = counts.rename(index={"m1": "m4 + m5"})
        case "log-scaled":
            counts = np.log2(counts)
            settings |= {"min_detection": 0, "min_group_detection": 0}
    return Example(counts, metadata, settings)


def test_compare_with_r_finds_example_equal_in_every_field(example, replay_recordings):
    replay_recordings("example")
    comparison = compare_example(example)
    assert comparison.agrees
    assert comparison.table["same"].all()
    assert len(comparison.table) > 100
    assert 0 < comparison.table["largest_difference"].max() < 1e-6
    assert comparison.r_result["final_panel"] == comparison.python_result.final_panel
    assert "the results are the same" in repr(comparison)


@pytest.mark.parametrize(
    ("edit", "field"),
    [
        ("fit$final_panel[1] <- 'm9'", "final_panel"),
        ("fit$nested$outer_summary$mean_outer_AUC <- 0.9999", "nested.outer_summary.mean_outer_AUC"),
        ("fit$nested$outer_summary$sd_outer_AUC <- NA_real_", "nested.outer_summary.sd_outer_AUC"),
        ("fit$nested$predictions$probability[7] <- 0.5", "nested.predictions.probability"),
        ("fit$nested$split_metrics$AUC[1] <- NA", "nested.split_metrics.AUC"),
        ("fit$nested$split_metrics$new <- 1", "nested.split_metrics.new"),
        ("fit$nested$searches[[3]]$results$sd_CV_AUC[30] <- 1", "nested.searches.results.sd_CV_AUC"),
        ("fit$nested$searches[[2]] <- NULL", "nested.searches"),
        ("fit$final_model$threshold <- fit$final_model$threshold + 1e-4", "final_model.threshold"),
    ],
)
def test_compare_with_r_reports_only_edited_field(example, replay_recordings, edit, field):
    replay_recordings("example", edit=edit)
    comparison = compare_example(example)
    assert not comparison.agrees
    assert list_fields(comparison, "differs") == {field}
    assert "DISAGREE" in repr(comparison)
    assert field in repr(comparison)


def test_compare_with_r_reports_largest_difference(example, replay_recordings):
    replay_recordings("example", edit="fit$final_model$center <- fit$final_model$center + c(0.1, -0.25, 0)")
    table = compare_example(example).table.set_index("field")
    assert table.loc["final_model.center", "largest_difference"] == pytest.approx(0.25)


def test_compare_with_r_agrees_on_failure_only_if_both_fail(example, replay_recordings):
    replay_recordings("stops", "stops")
    assert compare_example(example, min_mean=1e6).agrees
    assert list_fields(compare_example(example), "differs") == {"completed"}


def test_compare_with_r_documents_small_folds(example, replay_recordings):
    replay_recordings("small_folds")
    comparison = compare_example(example, outer_v=18, candidate_n=3)
    assert comparison.agrees
    assert "nested.split_metrics.AUC" in list_fields(comparison, "documented")


@pytest.mark.parametrize(
    ("edit", "expected_fields"),
    [("", set()), ("fit$final_model$threshold <- 0.1", {"final_model.threshold"})],
)
def test_compare_with_r_documents_only_what_vanishes_with_cause(
    example, replay_recordings, edit, expected_fields
):
    replay_recordings("positive_control", "example", edit=RELABEL_AS_DIGITS + edit)
    comparison = compare_example(example, positive=None)
    assert comparison.causes == ["the positive class"]
    assert comparison.agrees == (not expected_fields)
    assert "nested.positive" in list_fields(comparison, "documented")
    assert list_fields(comparison, "differs") == expected_fields


def test_compare_with_r_distinguishes_locale_from_disagreement(example, replay_recordings):
    mixed_case = example._replace(counts=example.counts.rename(index={"m1": "a", "m2": "B", "m3": "c"}))
    requested_orders = replay_recordings("mixed_case_english", "mixed_case", sorts_by_code_point=False)
    comparison = compare_example(mixed_case)
    assert comparison.agrees
    assert "final_panel" in list_fields(comparison, "locale")
    assert requested_orders == [False, True]

    replay_recordings("mixed_case_english", "mixed_case_english", sorts_by_code_point=False)
    assert "final_panel" in list_fields(compare_example(mixed_case), "differs")


@pytest.mark.parametrize("settings", [{"strategy": "accurate"}, {"force": "m4"}, {"panel_size": [2, 3]}])
def test_compare_with_r_rejects_setting_that_original_lacks(example, settings):
    with pytest.raises(dp.InputError, match="nothing to compare"):
        compare_example(example, **settings)


@pytest.mark.usefixtures("original_package")
class TestWithInstalledOriginal:
    def test_compare_with_r_preserves_random_state(self, example, evaluate_r):
        state = evaluate_r("set.seed(4, kind = 'Wichmann-Hill'); .Random.seed")
        comparison = compare_example(example)
        assert evaluate_r("identical(state, .Random.seed)", state=state)[0]
        evaluate_r("RNGkind('default')")
        assert comparison.table["same"].all()

    @pytest.mark.parametrize(
        "cause", ["positive", "subject", "missing", "negative", "ids", "blank", "' + '", "log-scaled"]
    )
    def test_compare_with_r_documents_known_cause(self, example, cause):
        comparison = compare_example(add_known_cause(example, cause), candidate_n=4)
        assert comparison.agrees
        assert list_fields(comparison, "documented")
        assert any(cause in reported_cause for reported_cause in comparison.causes)

    def test_compare_with_r_documents_constant_predictions(self, example):
        counts = example.counts.iloc[:2] * 0 + 5
        counts.iloc[0, -3:-1] = 9  # constant in a held-out fold that has neither of these samples
        filters = dict.fromkeys(("min_auc", "min_detection", "min_group_detection"), 0)
        comparison = compare_example(
            example._replace(counts=counts), panel_size=1, candidate_n=1, transform_method="none", **filters
        )
        assert comparison.agrees
        assert "nested.split_metrics.AUC" in list_fields(comparison, "documented")

    def test_compare_with_r_accepts_anndata(self, example):
        from anndata import AnnData

        feature_table = pd.DataFrame(index=example.counts.index)
        data = AnnData(obs=example.metadata, var=feature_table, layers={"raw": example.counts.T})
        comparison = dp.compare_with_r(data, layer="raw", **example.settings | {"candidate_n": 4})
        assert comparison.table["same"].all()

    @pytest.mark.parametrize("seed", [1, 2, 4])
    def test_compare_with_r_agrees_on_random_case(self, seed):
        draw_case = runpy.run_path(str(PROJECT_DIRECTORY / "benchmarks/differential.py"))["draw_case"]
        counts, metadata, arguments = draw_case(seed)
        assert dp.compare_with_r(counts, metadata, **arguments).agrees
