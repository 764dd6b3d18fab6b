from pathlib import Path

FIRST_RELEASE = Path(__file__).parents[1] / "stored/b678b24"


def test_load_settings_repeats_an_export_in_r(run_in_r, tmp_path):
    run_in_r(f"""
        fit <- discover_panel(counts, meta, "group", "Case", strategy = "accurate", panel_size = 2:3,
                              min_mean = 0, outer_repeats = 1,
                              marker_names = c(m1 = "ABL1", m12 = "TP53"))
        export_results(fit, "{tmp_path.as_posix()}/out")
        settings <- load_settings("{tmp_path.as_posix()}/out")
        repeated <- do.call(discover_panel, c(list(counts, meta), settings))
        stopifnot(identical(settings$min_median, -Inf))
        stopifnot(identical(repeated$nested$predictions, fit$nested$predictions))
        stopifnot(identical(repeated$nested$settings, fit$nested$settings))
    """)


def test_load_settings_repeats_an_export_of_the_first_release_in_r(run_in_r):
    run_in_r(f"""
        get_path <- function(name) file.path("{FIRST_RELEASE.as_posix()}", name)
        counts <- as.matrix(read.csv(get_path("counts.csv"), row.names = 1))
        meta <- read.csv(get_path("samples.csv"), row.names = 1)
        fit <- do.call(discover_panel, c(list(counts, meta), load_settings(get_path("export_original"))))
        stopifnot(identical(fit$final_panel, read.csv(get_path("export_original/final_panel.csv"))$feature))
    """)
