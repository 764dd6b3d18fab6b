"""The deployment functions on a model of several assays and studies, called from R."""


def test_deployment_of_several_assays_and_studies_runs_in_r(run_rscript):
    run_rscript("""
    library(detectpanelpy)
    meta$study <- rep(c("a", "b"), length.out = nrow(meta))
    proteins <- matrix(rnorm(6 * 36), 6, dimnames = list(paste0("p", 1:6), colnames(counts)))
    proteins[1, ] <- proteins[1, ] + 2 * (group == "Case")
    assays <- list(rna = log2(counts + 1), proteins = proteins)
    fit <- suppressWarnings(discover_panel(
      assays, meta, "group", preset = "log", study = "study", force = c("rna:m1", "proteins:p1"),
      panel_size = 2, outer_v = 3, outer_repeats = 1
    ))
    sheet <- meta[meta$study == "b", "group", drop = FALSE]
    study_assays <- lapply(assays, function(values) values[, rownames(sheet)])
    new_proteins <- 2 * study_assays$proteins - 1
    ids <- setNames(rownames(proteins), paste0("Hs", 1:6))
    rownames(new_proteins) <- names(ids)
    paired <- transfer_model(
      fit, list(proteins = new_proteins), paired_with = study_assays, study = "b",
      preset = c(proteins = "log"), feature_map = list(proteins = ids)
    )
    unlabelled <- suppressWarnings(
      transfer_model(fit, study_assays, case_mix = 0.5, preset = "log")
    )
    recalibrated <- suppressWarnings(recalibrate(fit, study_assays, sheet, study = "b"))
    candidates <- substitutes(fit, assays, assays = "proteins", top = 1)
    stopifnot(
      isTRUE(all.equal(
        predict(paired, list(rna = study_assays$rna, proteins = new_proteins), "link"),
        predict(fit, study_assays, "link", study = "b")
      )),
      grepl("untested assumption", unlabelled$history[[1]]$description),
      recalibrated$history[[1]]$n_samples == nrow(sheet),
      all(startsWith(candidates$substitute, "proteins:")),
      grepl("study .b.", assay_sheet(fit, study = "b")$steps[[1]])
    )
    """)
