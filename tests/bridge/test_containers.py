"""Bioconductor's containers. A test is skipped if its package is absent, in CI too."""

import warnings
from typing import NamedTuple

import pytest

import detectpanel_py as dp
from tests.bridge.helpers import is_r_package_installed

SETUP_CODE = """
    counts[1, ] <- counts[1, ] + 0:35
    storage.mode(counts) <- "integer"
    meta$group <- factor(group)
"""
# Package -> the R code that builds its container.
CONTAINERS = {
    "Biobase": "Biobase::ExpressionSet(counts, Biobase::AnnotatedDataFrame(meta))",
    "edgeR": "edgeR::DGEList(counts, samples = meta)",
    "limma": """methods::new(
        methods::getClass("EList", where = asNamespace("limma")), list(E = counts, targets = meta))""",
    "DESeq2": "DESeq2::DESeqDataSetFromMatrix(counts, meta, ~ group)",
    "SingleCellExperiment": """SingleCellExperiment::SingleCellExperiment(
        list(counts = Matrix::Matrix(counts, sparse = TRUE), logcounts = log1p(counts)), colData = meta)""",
}


class ContainerRun(NamedTuple):
    variables: dict
    unused_factor_warnings: list[str]


@pytest.fixture
def run_with_container(evaluate_r, run_in_r):
    """A function that runs R code in which `container` is a package's container of the example's data."""

    def run_code(package, code, *return_names):
        if not is_r_package_installed(evaluate_r, package):
            pytest.skip(f"the R package {package} is not installed")
        with warnings.catch_warnings(record=True) as recorded_warnings:
            warnings.simplefilter("always", dp.PanelWarning)
            variables = run_in_r(f"{SETUP_CODE}container <- {CONTAINERS[package]}\n{code}", *return_names)
        messages = [str(warning.message) for warning in recorded_warnings]
        return ContainerRun(variables, [message for message in messages if "are not used" in message])

    return run_code


@pytest.mark.parametrize("package", CONTAINERS)
def test_container_supplies_its_sample_table(run_with_container, package):
    code = """
        fit <- run_example(container)
        matrix_fit <- run_example(counts, meta)
        model <- fit_panel(container, "group", "m1", "Case")
        stopifnot(
          identical(fit$nested$predictions, matrix_fit$nested$predictions),
          identical(predict(fit, container[, 5:3]), predict(matrix_fit, counts)[5:3]),
          identical(coef(model), coef(fit_panel(counts, group, "m1", "Case")))
        )
        error <- catch_condition(run_example(container, layer = "other"))
        stopifnot(grepl("no assay 'other'", conditionMessage(error)))
    """
    assert run_with_container(package, code).unused_factor_warnings == []


@pytest.mark.parametrize(
    ("package", "normalise"),
    [
        ("edgeR", "container <- edgeR::calcNormFactors(container)"),
        ("edgeR", "container$offset <- log(counts)"),
        ("DESeq2", "container <- DESeq2::estimateSizeFactors(container)"),
        (
            "SingleCellExperiment",
            "container$sizeFactor <- 1:36\n"
            'invisible(transform_assay(container, "none", layer = "logcounts"))',
        ),
    ],
)
def test_container_warns_of_unused_normalisation_factors(run_with_container, package, normalise):
    code = f"{normalise}\nstopifnot(identical(transform_assay(container), transform_assay(counts)))"
    (warning,) = run_with_container(package, code).unused_factor_warnings
    assert "reference_features" in warning


def test_expression_set_supplies_other_assays_and_annotation(run_with_container):
    code = """
        Biobase::assayDataElement(container, "calls") <- counts * 0 + 7
        Biobase::fData(container)$symbol <- LETTERS[1:12]
        stopifnot(transform_assay(container, "none", layer = "calls") == 7)
        stopifnot(transform_assay(container, "none") == counts)
    """
    assert run_with_container("Biobase", code, "container").variables["container"].var["symbol"]["m3"] == "C"


def test_container_with_reordered_sample_table_is_rejected(run_with_container):
    with pytest.raises(dp.InputError, match="not the columns of its matrix"):
        run_with_container("edgeR", "container$samples <- container$samples[36:1, ]; run_example(container)")


def test_predict_uses_training_assay_of_summarized_experiment(require_r_packages, run_rscript):
    require_r_packages("SummarizedExperiment")
    run_rscript("""
        library(detectpanelpy)
        as_experiment <- function(...) SummarizedExperiment::SummarizedExperiment(list(...), colData = meta)
        experiment <- as_experiment(raw = counts + 40, corrected = counts)
        fit <- run_example(experiment, layer = "corrected")
        expected <- predict(fit, counts)
        stopifnot(identical(predict(fit, experiment), expected))
        stopifnot(identical(predict(fit, Matrix::Matrix(counts, sparse = TRUE)), expected))
        stopifnot(all.equal(validate_external(fit, experiment)$predictions$probability, unname(expected)))
        error <- catch_condition(predict(fit, as_experiment(other = counts)))
        stopifnot(grepl("trained on layer 'corrected'", conditionMessage(error)))
        stopifnot(identical(predict(fit, as_experiment(other = counts), layer = "other"), expected))
        """)
