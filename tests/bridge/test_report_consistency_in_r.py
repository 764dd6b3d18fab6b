"""Results keep their analysis in R, where every vector of one element is a scalar."""

import pytest

import detectpanel_py as dp

SETUP_CODE = """
fit <- run_example(counts, meta, force = "m1")
test <- run_example(counts, meta, force = "m1", n_permutations = 2, with = permutation_test)
other <- run_example(counts, meta, force = "m1", n_permutations = 2, panel_size = 2, with = permutation_test)
design <- check_design(meta, "group", "Case")
"""


def test_write_report_in_r_accepts_only_results_of_same_analysis(run_in_r, tmp_path):
    path = tmp_path / "report.html"
    run_in_r(SETUP_CODE + "write_report(fit, path, list(test, design))", path=str(path))
    assert "could not be matched" not in path.read_text(encoding="utf-8")
    with pytest.raises(dp.InputError, match="is 2, not 3"):
        run_in_r(SETUP_CODE + "write_report(fit, path, list(other))", path=str(path))


def test_list_diagnostics_in_r_returns_data_frame(run_in_r):
    run_in_r(
        """
        meta$group[1] <- NA
        fit <- suppressWarnings(run_example(counts, meta))
        diagnostics <- list_diagnostics(fit)
        stopifnot(is.data.frame(diagnostics), "s1" %in% diagnostics$sample_ids)
        """
    )
