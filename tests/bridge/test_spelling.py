"""R's spelling of arguments, functions and values, wherever R shows a message."""

import pytest

from detectpanel_py.bridge.conventions import format_r_message
from detectpanel_py.messages import (
    Argument,
    FunctionName,
    Message,
    refer_to_field,
    refer_to_type,
    refer_to_value,
)


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        (Argument("groups"), "`groups`"),
        (Argument("groups", False), "groups = FALSE"),
        (Argument("positive", 'say "True"'), r'positive = "say \"True\""'),
        (Argument("panel_size", [2, 3]), "panel_size = c(2, 3)"),
        (FunctionName("recalibrate"), "recalibrate()"),
        (refer_to_field("nested.confounding", "confounding.csv"), "`$nested$confounding`"),
        (refer_to_type({}), "named list"),
        (refer_to_value({"auc": [0.5, None, float("nan")]}), "list(auc = c(0.5, NULL, NA))"),
    ],
)
def test_format_r_message_spells_references_as_r_code(reference, expected):
    assert format_r_message(Message("True: use ", reference, ".")) == f"True: use {expected}."


def test_results_printouts_and_files_use_r_spelling(run_in_r, tmp_path, no_figures):
    returned = run_in_r(
        """
        meta$patient <- paste0("P", rep(seq_len(nrow(meta) / 2), each = 2))
        fit <- suppressWarnings(run_example(counts, meta))
        marker <- fit$final_panel[1]
        export_results(fit, directory, report = TRUE)
        write_report(fit, file.path(directory, "named.html"), marker_names = setNames("True", marker))
        texts <- c(
          paste(fit$warnings, collapse = " "),
          paste(capture.output(print(fit)), collapse = " "),
          paste(summary(fit)$nested_validation$warnings, collapse = " ")
        )
        """,
        "texts",
        "marker",
        directory=str(tmp_path / "out"),
    )
    file_texts = [(tmp_path / "out" / name).read_text() for name in ("report.html", "run.json")]
    for text in [*returned["texts"], *file_texts]:
        assert "groups = FALSE" in text
        assert "groups=False" not in text
    assert f"True ({returned['marker'][0]})" in (tmp_path / "out" / "named.html").read_text()
