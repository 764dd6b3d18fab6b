from pathlib import Path

import pytest

import detectpanel_py as dp
from detectpanel_py.cli import main
from detectpanel_py.cli.spelling import format_message
from detectpanel_py.messages import Argument, FunctionName, InterfaceText, Message, refer_to_field

OPTIONS_BY_COMMAND = {
    "discover": {"--preset", "--sample-id", "--groups", "--no-groups", "--positive", "--panel-size"},
    "predict": {"--sample-id"},
}


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        (Argument("groups"), "--groups"),
        (Argument("groups", False), "--no-groups"),
        (Argument("sample_id", ...), "--sample-id"),
        (Argument("preset", "log"), "--preset log"),
        (Argument("positive", "stage IV"), "--positive 'stage IV'"),
        (Argument("positive", "$HOME's"), """--positive '$HOME'"'"'s'"""),
        (Argument("panel_size", [2, 3]), "--panel-size 2,3"),
        (Argument("metadata", ...), "METADATA"),
        (FunctionName("transfer_model"), "'detectpanel transfer'"),
        (refer_to_field("nested.confounding", "confounding.csv"), "confounding.csv"),
        (InterfaceText(python="a", r="b", cli=Message("no ", Argument("preset"))), "no --preset"),
    ],
)
def test_format_message_spells_references_as_options(reference, expected):
    message = Message("Use ", reference, ".")
    assert format_message(message, "discover", OPTIONS_BY_COMMAND) == f"Use {expected}."


def test_format_message_keeps_text_that_resembles_an_argument():
    text = """a/sample_id.csv has the columns `groups` and 'preset="log"'."""
    assert format_message(Message(text), "discover", OPTIONS_BY_COMMAND) == text


def test_format_message_names_the_command_that_has_an_option():
    message = Message("Set ", Argument("preset"), " or ", Argument("preset", "log"), ".")
    expected = "Set --preset or --preset log. (--preset is an option of 'detectpanel discover'.)"
    assert format_message(message, "predict", OPTIONS_BY_COMMAND) == expected


def test_format_message_adds_nothing_if_the_message_names_that_command():
    message = Message("Run ", FunctionName("discover_panel"), " with ", Argument("preset"), ".")
    expected = "Run 'detectpanel discover' with --preset."
    assert format_message(message, "predict", OPTIONS_BY_COMMAND) == expected


def test_output_and_files_use_the_spelling_of_the_command(
    make_counts, tmp_path, monkeypatch, capsys, no_figures
):
    monkeypatch.chdir(tmp_path)
    counts, metadata = make_counts()
    counts.to_csv("counts.csv")
    metadata.assign(patient=[f"P{index // 4}{index % 2}" for index in range(40)]).to_csv("samples.csv")
    command_line = "discover counts.csv samples.csv --outcome group --min-auc 0.5 --outer-repeats 1 --out out"
    assert main(command_line.split()) == 0
    assert main(["report", "out"]) == 0
    output = capsys.readouterr()
    file_texts = [Path(name).read_text() for name in ("out/report.html", "out/run.json", "report.html")]
    for text in [output.err, *file_texts]:
        assert "--no-groups" in text
        assert "groups=False" not in text
    assert "detectpanel validate" in " ".join(output.out.split())
    assert "validate_external" not in "".join([output.out, *file_texts])
    # The stored result is spelled for whichever interface reads it.
    assert "groups=False" in dp.write_report("out", "python.html").read_text()
