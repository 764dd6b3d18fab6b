"""Deployment and planning through the command line, the report, the export and the plots."""

import json
import shlex

import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.cli import main
from tests.deployment.simulated import simulate_counts, simulate_ct_values, simulate_log_values

INPUT_ERROR_STATUS = 2


@pytest.fixture
def fit(count_discoveries):
    return count_discoveries["references"]


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys, count_cohort, fit, no_figures):
    """A function that runs a command line and returns its output, or its error message if it is to fail.

    The working directory holds the discovery's export (fit) and data (counts.csv, samples.csv), and 40 other
    samples as counts (before.csv) and as Ct values (ct.csv), with their metadata (labels.csv).
    """
    monkeypatch.chdir(tmp_path)
    counts, metadata = count_cohort
    bridging_counts, bridging_metadata = simulate_counts(2, n=40)
    tables = {
        "counts": counts,
        "samples": metadata,
        "before": bridging_counts,
        "labels": bridging_metadata,
        "ct": simulate_ct_values(bridging_counts, fit.final_model),
    }
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index_label="id")
    dp.export_results(fit, "fit")

    def run(command_line, expected_status=0):
        status = main(shlex.split(command_line))
        output = capsys.readouterr()
        assert status == expected_status, output.err
        return output.err if expected_status else output.out

    return run


def test_transfer_and_recalibrate_commands_build_a_qpcr_model(run_command, tmp_path):
    assert "Same predicted class" in run_command(
        "transfer fit ct.csv --paired-with before.csv --preset ct --out qpcr"
    )
    assert "ΔCt" in run_command("sheet qpcr")
    assert len(run_command("predict qpcr ct.csv").splitlines()) == 1 + 40
    run_command(
        "recalibrate qpcr ct.csv labels.csv --outcome group --prevalence 0.1 --grey-zone 0.9 --out final"
    )
    assert [change.kind for change in dp.load_model("final/panel.json").history] == [
        "transfer",
        "recalibration",
    ]
    assert "changed the model" in run_command("validate final ct.csv labels.csv --outcome group")
    page = (tmp_path / "final/report.html").read_text("utf-8")
    for text in ("Changes to the model", "Passing-Bablok", "Assay sheet", "grey zone"):
        assert text in page
    assert json.loads((tmp_path / "final/run.json").read_text())["kind"] == "model"
    for directory in ("fit", "qpcr"):  # An existing model is not overwritten.
        error = run_command(f"recalibrate fit --prevalence 0.1 --out {directory}", INPUT_ERROR_STATUS)
        assert "Nothing was written" in error


def test_transfer_command_needs_pairs_or_labels(run_command):
    assert "Cross-validated" in run_command("transfer fit before.csv labels.csv --out site")
    assert "paired samples or labelled ones" in run_command(
        "transfer fit ct.csv --out other", INPUT_ERROR_STATUS
    )


def test_recalibrate_and_swap_commands_change_an_exported_discovery(run_command, fit):
    run_command("recalibrate fit --out recalibrated")
    assert np.allclose(
        dp.load_model("recalibrated/panel.json").coefficients, dp.recalibrate(fit).coefficients
    )
    run_command(f"swap fit counts.csv samples.csv --swaps {fit.final_panel[0]}=G50 --out swapped")
    assert dp.load_model("swapped/panel.json").features == ["G50", *fit.final_panel[1:]]


@pytest.mark.parametrize(
    ("command_line", "result_type", "report_text"),
    [
        ("substitutes fit counts.csv samples.csv --top 1", "substitutes", "Loss with the substitute"),
        (
            "compare before.csv labels.csv --models panel=fit --models '<b>=age'",
            "comparison",
            "minus &lt;b&gt;",
        ),
        ("compare --models a=fit --models b=fit/panel.json", "comparison", "same 5 outer splits"),
        ("plan fit --prevalence 0.2 --min-auc 0.7 --min-sensitivity 0.99", "plan", "not attainable"),
        (
            "learning-curve counts.csv samples.csv --outcome group --fractions 0.5 --outer-repeats 1 "
            "--strategy accurate",
            "learning_curve",
            "From 32 to 64",
        ),
    ],
)
def test_planning_commands_export_a_table_and_a_report(
    command_line, result_type, report_text, run_command, tmp_path
):
    run_command(f"{command_line} --out result")
    manifest = json.loads((tmp_path / "result/run.json").read_text())
    assert manifest["kind"] == result_type
    assert f"{result_type}_table.csv" in manifest["files"]
    assert report_text in (tmp_path / "result/report.html").read_text("utf-8")


def test_report_command_joins_only_the_exports_of_one_study(run_command, fit, count_discoveries, tmp_path):
    counts, metadata = simulate_counts(5, n=60)
    counts.to_csv("new.csv", index_label="id")
    metadata.to_csv("new_labels.csv", index_label="id")
    simulate_ct_values(counts, fit.final_model, seed=1).to_csv("new_ct.csv", index_label="id")
    run_command("design samples.csv --outcome group --out design")
    run_command("transfer fit ct.csv --paired-with before.csv --preset ct --out qpcr")
    run_command("validate qpcr new_ct.csv new_labels.csv --outcome group --out on_qpcr")
    run_command("validate fit new.csv new_labels.csv --outcome group --out on_counts")
    run_command("compare new.csv new_labels.csv --models panel=fit --models age=age --out compared")
    run_command("report on_qpcr design qpcr compared fit on_counts --out study.html")

    page = (tmp_path / "study.html").read_text("utf-8")
    for title in (
        "Cross-validation",
        "Design check",
        "Model after transfer",
        "Comparison of panels",
        "External validation (on_qpcr)",
        "External validation (on_counts)",
    ):
        assert f"<h2>{title}</h2>" in page
    assert page.count("It tests the changed model") == 1
    assert f"AUC {fit.nested.performance['AUC'].item():.3f}" in page

    dp.export_results(count_discoveries["panel"], "other")
    message_by_command = {
        "report fit on_qpcr": "If that model was made from this one, add it too",
        "report fit other": "one discovery",
        "report other qpcr": "made from another model",
        "report fit nowhere": "holds no results",
    }
    for command_line, message in message_by_command.items():
        assert message in run_command(command_line, INPUT_ERROR_STATUS)
    assert not (tmp_path / "report.html").exists()


def test_commands_accept_a_combined_table(run_command, log_cohort):
    for name, (values, metadata) in {"first": log_cohort, "second": simulate_log_values(2)}.items():
        metadata.join(values.T).to_csv(f"{name}.csv", index_label="id")
    run_command(
        "discover first.csv --outcome group --markers G* --preset log --strategy accurate --out combined"
    )
    substitutes_output = run_command("substitutes combined first.csv --top 1")
    assert any(swap in substitutes_output for swap in ("G3 for G0", "G0 for G3"))
    assert "80 new samples" in run_command(
        "recalibrate combined second.csv --outcome group --out recalibrated"
    )
    assert "40 control" in run_command("transfer combined second.csv --outcome group --out transferred")
    comparison_output = run_command(
        "compare second.csv --outcome group --models panel=combined --models age=age"
    )
    assert "panel minus age" in comparison_output


def test_export_results_includes_the_assay_sheet_and_the_plans(fit, count_cohort, tmp_path, no_figures):
    counts, _ = count_cohort
    additions = [dp.substitutes(fit, counts, top=1), dp.plan_validation(fit, prevalence=0.3)]
    directory = dp.export_results(fit, tmp_path, report=True, validations=additions)
    assert len((directory / "assay_sheet.csv").read_text().splitlines()) == 1 + 6  # 3 markers, 3 references
    page = (directory / "report.html").read_text("utf-8")
    for title in ("Assay sheet", "Substitutes", "Validation plan"):
        assert f"<h2>{title}</h2>" in page


@pytest.fixture
def axes():
    from matplotlib.figure import Figure

    return Figure().subplots()


def test_plot_draws_the_agreement_of_a_transfer(ct_transfer, axes):
    points, bias, *limits = dp.plot(ct_transfer.model, "agreement", axes).lines
    assert len(points.get_ydata()) == 20
    assert bias.get_ydata()[0] == pytest.approx(np.mean(points.get_ydata()))
    assert len(limits) == 2


def test_plot_draws_a_learning_curve(log_cohort, axes):
    curve = dp.learning_curve(*log_cohort, "group", preset="log", fractions=0.5, outer_v=2, outer_repeats=1)
    assert list(dp.plot(curve, ax=axes).lines[0].get_ydata()) == curve.table["AUC"].tolist()


def test_plot_labels_the_entries_of_a_comparison(log_cohort, axes):
    comparison = dp.compare_panels({"a": "G0", "b": "age"}, *log_cohort, "group")
    assert [label.get_text() for label in dp.plot(comparison, ax=axes).get_yticklabels()] == ["a", "b"]
