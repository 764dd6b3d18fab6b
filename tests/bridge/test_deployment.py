"""The deployment and planning functions, called from R."""


def test_deployment_and_planning_functions_run_in_r(run_rscript):
    run_rscript("""
    library(detectpanelpy)
    fit <- suppressWarnings(run_example(counts, meta, reference_features = c("m11", "m12")))
    ct <- 35 - log2(counts)
    ids <- setNames(rownames(ct), paste0("Hs", 1:12))
    rownames(ct) <- names(ids)
    bridge_indices <- c(1:10, 27:36)
    bridge_ct <- ct[, bridge_indices]
    transferred <- transfer_model(fit, bridge_ct, paired_with = counts, preset = "ct", feature_map = ids)
    saveRDS(recalibrate(transferred, prevalence = 0.1), "model.rds")
    model <- readRDS("model.rds")
    save_model(model, "panel.json")
    loaded <- load_model("panel.json")
    bridge_meta <- meta[bridge_indices, , drop = FALSE]
    validation <- suppressWarnings(validate_external(loaded, bridge_ct, bridge_meta, "group"))
    refitted <- suppressWarnings(recalibrate(model, ct, meta, "group", grey_zone = c(0.9, 0.9)))
    candidates <- substitutes(fit, counts, top = 1)
    swapped <- swap_markers(fit, counts, setNames(candidates$substitute[1], candidates$marker[1]))
    meta$score <- counts["m5", ]
    entries <- list(panel = fit, marker = "m1", column = "score", vector = counts["m6", ])
    comparison <- suppressWarnings(compare_panels(entries, counts, meta, "group"))
    plan <- plan_validation(fit, prevalence = 0.2, min_auc = 0.6)
    curve <- suppressWarnings(run_example(counts, meta["group"], fractions = 0.5, with = learning_curve))
    stopifnot(
      identical(as.character(predict(model, ct, "class")), as.character(predict(fit, counts, "class"))),
      identical(sapply(loaded$history, `[[`, "kind"), c("transfer", "recalibration")),
      is.data.frame(model$history[[1]]$agreement),
      grepl("changed the model", validation$rung),
      length(refitted$history) == 3,
      length(refitted$grey_zone) == 2,
      candidates$substitute[1] %in% swapped$features,
      nrow(comparison$differences) == 6,
      nrow(compare_panels(list(a = fit, b = fit))$table) == 2,
      plan$table$cases[1] > 1,
      nrow(curve$table) == 2,
      nrow(assay_sheet(refitted)$assays) == 5,
      any(grepl("Step 1", capture.output(print(assay_sheet(model)))))
    )
    for (result in list(refitted, candidates, comparison, plan, curve)) {
      stopifnot(file.exists(file.path(export_results(result, tempfile()), "run.json")))
    }
    """)


def test_performance_table_in_r_rejects_subgroups_of_reordered_metadata(run_rscript):
    run_rscript("""
    library(detectpanelpy)
    reversed_meta <- meta[rev(seq_len(nrow(meta))), , drop = FALSE]
    halves <- rep(c("a", "b"), length.out = nrow(meta))
    error_message <- tryCatch(
      performance_table(suppressWarnings(run_example(counts, reversed_meta)), subgroup = halves),
      detectpanelpy_input_error = conditionMessage
    )
    table <- performance_table(suppressWarnings(run_example(counts, meta)), subgroup = halves)
    stopifnot(is.character(error_message), grepl("different orders", error_message), nrow(table) == 3)
    """)
