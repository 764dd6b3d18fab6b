"""Several assays from R."""

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.bridge.arguments import bind_arguments

pytestmark = pytest.mark.filterwarnings("ignore::detectpanel_py.errors.PanelWarning")

SETUP_CODE = """
    proteins <- matrix(rnorm(6 * 36), 6, dimnames = list(paste0("p", 1:6), colnames(counts)))
    proteins[1, group == "Case"] <- proteins[1, group == "Case"] + 2
    counts[1:3, ] <- counts[1:3, ] + rpois(3 * 36, 40) * rbinom(3 * 36, 2, 0.5)
    assays <- list(rna = counts, proteins = proteins[, 36:3])
    discover <- function(...) {
      discover_panel(
        ..., outcome = "group", preset = c(rna = "counts", proteins = "log"), min_mean = c(rna = 5),
        force = c("rna:m1", "proteins:p1"), outer_v = 3, outer_repeats = 1
      )
    }
    as_multi_assay <- function(assays, arrange = rev) {
      columns <- lapply(assays, colnames)
      assay_names <- factor(rep(names(assays), lengths(columns)))
      sample_map <- data.frame(assay = assay_names, primary = unlist(columns))
      sample_map$colname <- paste0("aliquot", seq_len(nrow(sample_map)))
      for (name in names(assays)) colnames(assays[[name]]) <- sample_map$colname[sample_map$assay == name]
      MultiAssayExperiment::MultiAssayExperiment(assays, meta, sample_map[arrange(rownames(sample_map)), ])
    }
"""


def bind_setting(counts, name, value):
    return bind_arguments(dp.discover_panel, [counts], {name: value}).arguments[name]


@pytest.mark.parametrize(
    ("name", "vector", "expected"),
    [
        ("preset", pd.Series({"rna": "counts"}), {"rna": "counts"}),
        ("reference_features", pd.Series({"rna": 3.0}), {"rna": 3}),
        ("reference_features", pd.Series({"misspelt": "auto"}), {"misspelt": "auto"}),
        ("exclude", pd.Series(["a", "b"], ["rna", "rna"]), {"rna": ["a", "b"]}),
        ("exclude", pd.Series({"1636_g_at": "a", "1674_at": "b"}), ["a", "b"]),
        ("exclude", np.array(["a", "b"]), ["a", "b"]),
    ],
)
def test_bind_arguments_reads_named_vector_by_assay(name, vector, expected):
    value = bind_setting({"rna": None, "proteins": None}, name, vector)
    assert (value.tolist() if isinstance(value, pd.Series) else value) == expected


def test_bind_arguments_drops_name_of_assay_setting_for_one_matrix():
    assert bind_setting(None, "min_mean", pd.Series({"50%": 2.5})) == 2.5


def test_bind_arguments_reads_named_vector_of_a_cohort_by_assay():
    cohort = {"counts": {"rna": None, "proteins": None}, "preset": pd.Series({"rna": "ct"})}
    bound = bind_arguments(dp.validate_cohorts, [None, {"site": cohort}], {})
    assert bound.arguments["cohorts"]["site"]["preset"] == {"rna": "ct"}


def test_bind_arguments_keeps_named_weights_for_several_assays():
    weights = pd.Series({"detectability": 0.2, "auc": 0.8})
    assert bind_setting({"rna": None}, "preselection_weights", weights) is weights


def test_named_list_gives_results_of_python_after_read_rds(run_in_r):
    code = """
        fit <- discover(assays, meta)
        saveRDS(fit, path <- tempfile())
        restored <- readRDS(path)
        printed <- capture.output(print(restored))
        probability <- predict(restored, assays)
        without_row_names <- data.frame(id = rownames(counts), counts, row.names = NULL)
        stopifnot(identical(predict(fit, replace(assays, "rna", list(without_row_names))), probability))
    """
    variables = run_in_r(SETUP_CODE + code, "assays", "meta", "restored", "printed", "probability")
    expected = dp.discover_panel(
        variables["assays"],
        variables["meta"],
        "group",
        preset={"rna": "counts", "proteins": "log"},
        min_mean={"rna": 5},
        force=["rna:m1", "proteins:p1"],
        outer_v=3,
        outer_repeats=1,
    )
    restored = variables["restored"]
    assert restored.nested.settings == expected.nested.settings
    pd.testing.assert_frame_equal(restored.nested.comparators, expected.nested.comparators)
    np.testing.assert_array_equal(variables["probability"], expected.predict(variables["assays"]))
    assert "proteins:p1" in " ".join(variables["printed"])


def test_model_of_several_studies_predicts_after_read_rds(run_in_r):
    code = """
        meta$site <- rep(1:2, 18)
        values <- proteins + 5 * (col(proteins) %% 2)
        fit <- discover_panel(values, meta, "group", preset = "log", study = "site", outer_repeats = 1)
        saveRDS(fit, path <- tempfile())
        probability <- predict(readRDS(path), values[, meta$site == 2], study = 2)
    """
    variables = run_in_r(SETUP_CODE + code, "values", "meta", "probability")
    values = variables["values"]
    metadata = variables["meta"]
    fit = dp.discover_panel(values, metadata, "group", preset="log", study="site", outer_repeats=1)
    np.testing.assert_array_equal(variables["probability"], fit.predict(values, metadata=metadata)[1::2])


def test_multi_assay_experiment_follows_its_sample_map(require_r_packages, run_in_r):
    require_r_packages("MultiAssayExperiment")
    code = """
        expected <- discover(assays, meta)
        as_experiment <- function(...) SummarizedExperiment::SummarizedExperiment(list(...))
        container <- as_multi_assay(list(
          rna = as_experiment(other = counts + 40, raw = counts),
          proteins = as_experiment(raw = 2^assays$proteins, npx = assays$proteins)
        ))
        fit <- discover(container, layer = c(rna = "raw", proteins = "npx"))
        stopifnot(
          identical(fit$nested$predictions, expected$nested$predictions),
          identical(predict(fit, container), predict(expected, assays)),
          identical(predict(expected, as_multi_assay(assays)), predict(expected, assays))
        )
        dropped <- fit$nested$dropped_samples$sample
    """
    assert run_in_r(SETUP_CODE + code, "dropped")["dropped"].tolist() == ["s1", "s2"]


def test_several_assays_take_surv_outcome(require_r_packages, run_in_r):
    require_r_packages("MultiAssayExperiment", "survival")
    code = """
        assays$proteins <- proteins[, 36:1]
        meta$months <- rexp(36) * ifelse(group == "Case", 1, 5)
        meta$died <- rep(c(1, 1, 0), 12)
        surv <- survival::Surv(meta$months, meta$died)
        get_performance <- function(...) {
          nested_validate_panels(..., preset = "log", outer_v = 2, outer_repeats = 1)$performance
        }
        expected <- get_performance(assays, meta, outcome = "died", time = "months")
        container <- as_multi_assay(assays)
        stopifnot(identical(get_performance(container, outcome = surv), expected))
        meta$surv <- surv
        experiment <- SummarizedExperiment::SummarizedExperiment(list(counts), colData = meta)
        experiments <- S4Vectors::SimpleList(rna = experiment, proteins = assays$proteins)
        stopifnot(identical(get_performance(experiments, outcome = "surv"), expected))
    """
    run_in_r(SETUP_CODE + code)


def test_multi_assay_experiment_needs_merged_replicates(require_r_packages, run_in_r):
    require_r_packages("MultiAssayExperiment")
    code = """
        container <- as_multi_assay(list(rna = counts, proteins = proteins[, c(1:36, 5)]), identity)
        message <- conditionMessage(catch_condition(discover(container)))
        sample_count <- nrow(discover(MultiAssayExperiment::mergeReplicates(container))$nested$predictions)
    """
    variables = run_in_r(SETUP_CODE + code, "message", "sample_count")
    assert "'proteins' of the MultiAssayExperiment has several columns for 's5'" in variables["message"][0]
    assert variables["sample_count"].tolist() == [36]


def test_compare_with_r_rejects_several_assays():
    expression, metadata = dp.load_example()
    with pytest.raises(dp.InputError, match="does not support several assays"):
        dp.compare_with_r({"rna": expression, "proteins": expression}, metadata, "group", preset="log")


def test_compare_with_r_rejects_study():
    with pytest.raises(dp.InputError, match="does not support `study`"):
        dp.compare_with_r(*dp.load_example(), "group", study="sex")
