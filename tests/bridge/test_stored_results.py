"""Results saved from R, by earlier releases and by this one."""

from tests.bridge.helpers import STORED_DIRECTORY

FIRST_RELEASE = "b678b24"
SECOND_RELEASE = "02d6b33"


def build_setup_code(release):
    """Return R code that reads a release's `saved` results, and the new samples of their predictions."""
    return f"""
        library(detectpanelpy)
        options(warn = -1)
        directory <- "{(STORED_DIRECTORY / release).as_posix()}"
        read_table <- function(name) read.csv(file.path(directory, name), row.names = 1)
        new_counts <- as.matrix(read_table("models/counts_values.csv"))
        new_meta <- read_table("new_samples.csv")
        saved <- readRDS(file.path(directory, "results.rds"))
    """


def test_first_release_results_print_predict_validate_and_report(run_rscript):
    output = run_rscript(f"""{build_setup_code(FIRST_RELEASE)}
        results <- saved$results
        for (result in results) print(result)
        stopifnot(all.equal(predict(results$fit, new_counts), saved$predicted$fit, tolerance = 1e-12))
        predicted <- predict(results$references, new_counts, metadata = new_meta)
        stopifnot(all.equal(predicted, saved$predicted$references, tolerance = 1e-12))
        external <- validate_external(results$fit, new_counts, new_meta)
        stopifnot(external$performance$AUC == results$external$performance$AUC, external$independent)
        checks <- results[c("external", "evidence", "temporal", "studies", "permutation", "design")]
        write_report(results$fit, "report.html", checks)
        write_report(results$nested, "nested.html")
        export_results(results$references, "out")
        stopifnot(model_formula(load_model("out/panel.json")) == model_formula(results$references))
        stopifnot(performance_table(results$nested)$n_subjects == 18)
        data <- list(as.matrix(read_table("counts.csv")), read_table("samples.csv"))
        export_results(results$fit, "fit")
        rerun <- do.call(discover_panel, c(data, load_settings("fit")))
        stopifnot(identical(rerun$final_panel, results$fit$final_panel))
        """)
    assert output.count("Final panel") == 2
    assert "Leave one study out" in output


def test_saved_result_names_no_python_module(run_rscript):
    run_rscript(f"""{build_setup_code(FIRST_RELEASE)}
        fit <- discover_panel(new_counts, new_meta, "group", strategy = "accurate", reference_features = 2)
        text <- rawToChar(serialize(fit, NULL, ascii = TRUE))
        stopifnot(grepl("PanelModel", text), grepl("step:reference_ratio", text))
        stopifnot(!grepl("detectpanel_py", text))
        rerun <- do.call(discover_panel, c(list(new_counts, new_meta, "group"), fit$nested$settings))
        stopifnot(identical(predict(rerun, new_counts), predict(fit, new_counts)))
        """)


def test_declared_missing_codes_are_read_and_errors_use_r_spelling(run_rscript):
    run_rscript(f"""{build_setup_code(FIRST_RELEASE)}
        fit_with_age <- function(age) {{
          new_meta$age <- age
          coef(discover_panel(new_counts, new_meta, "group", covariates = "age", min_auc = 0.5))
        }}
        coded <- replace(new_meta$age, 1:3, c(12, 12, 150))
        # As haven::read_sav(user_na = TRUE) gives it.
        spss <- structure(coded, na_values = 12, na_range = c(140, Inf))
        class(spss) <- c("haven_labelled_spss", "haven_labelled")
        stopifnot(identical(fit_with_age(spss), fit_with_age(replace(coded, 1:3, NA))))
        stopifnot(!identical(fit_with_age(spss), fit_with_age(coded)))
        error <- tryCatch(discover_panel(new_counts, new_meta, "group", min_auc = 1), error = identity)
        stopifnot(grepl("allow_fallback = TRUE", conditionMessage(error)))
        """)


def test_second_release_results_print_predict_and_report(run_rscript):
    output = run_rscript(f"""{build_setup_code(SECOND_RELEASE)}
        results <- saved$results
        for (result in results) print(result)
        for (name in names(saved$predicted)) {{
          predicted <- predict(results[[name]], new_counts, metadata = new_meta)
          stopifnot(all.equal(predicted, saved$predicted[[name]], tolerance = 1e-12))
        }}
        additions <- results[c("external", "evidence", "temporal", "studies", "permutation", "design")]
        additions$plan <- results$plan
        write_report(results$fit, "report.html", additions)
        export_results(results$recalibrated, "out")
        stopifnot(any(grepl("S3_4", results$recalibrated$warnings)))
        stopifnot(!any(grepl("S3_4", readLines("out/panel.json"))))
        """)
    assert output.count("Final panel") == 4
