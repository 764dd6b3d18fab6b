import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import detectpanel_py as dp
from tests.cli.constants import COHORT, PROGRAM

DISCOVER = f"discover {COHORT} --out out"


@pytest.mark.parametrize(
    ("command_line", "expected_text"),
    [
        ("discovr", "discover"),
        (f"discover {COHORT}", "--out"),
        (f"{DISCOVER} --panelsize 2", "nearest: '--panel-size'"),
        (f"{DISCOVER} --min-auc 0,7", "'0,7' is not a number"),
        (f"{DISCOVER} --outer-v 2.5", "--outer-v is 2.5"),
        (f"{DISCOVER} --seed nan", "--seed is nan"),
        (f"{DISCOVER} --preset logs", "--preset is 'logs'"),
        (f"{DISCOVER} --positive case1", "--positive case1 is not a class"),
        (f"{DISCOVER} --force @absent", "absent"),
        (f"{DISCOVER} --marker-names absent.csv", "no file or directory 'absent.csv'"),
        (f"{DISCOVER} --layer raw", "Omit --layer"),
        (f"{DISCOVER} --min-mean 1e9", "--min-mean"),
        (
            "discover counts.csv samples.csv --outcome grup --out out",
            "--outcome is 'grup' (nearest: 'group')",
        ),
        ("discover counts.csv --outcome group --out out", "METADATA is missing"),
        ("discover absent.csv samples.csv --outcome group --out out", "absent.csv"),
        ("predict model.json ~$counts.xlsx", "~$counts.xlsx"),
        ("discover broken.h5ad --outcome group --out out", "not a readable h5ad"),
        ("predict counts.csv model.json", "model"),
        ("predict model.json samples.csv", "error"),
    ],
)
def test_main_prints_a_short_message_for_bad_input(project, run_command, command_line, expected_text):
    Path("broken.h5ad").write_text("not HDF5")
    output = run_command(command_line, 2)
    assert expected_text in output.err
    assert len(output.err.splitlines()) < 15
    assert not output.out
    assert not Path("out").exists()


@pytest.mark.parametrize("output_directory", ["counts.csv", "counts.csv/results", "unrelated", "design"])
def test_main_checks_the_output_directory_before_reading_data(project, run_command, output_directory):
    unrelated_report = Path("unrelated/report.html")
    unrelated_report.parent.mkdir()
    unrelated_report.write_text("not a detectpanel report")
    dp.export_results(dp.check_design(project.metadata, "group"), "design")

    output = run_command(f"discover absent.csv absent.csv --outcome group --out {output_directory}", 2)

    assert output_directory in output.err
    assert "absent" not in output.err
    assert unrelated_report.read_text() == "not a detectpanel report"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe as another error")
def test_main_writes_all_files_despite_a_closed_pipe(project):
    read_end, write_end = os.pipe()
    os.close(read_end)
    process = subprocess.run(
        [*PROGRAM, *DISCOVER.split()], stdout=write_end, stderr=subprocess.PIPE, text=True
    )
    os.close(write_end)
    assert process.returncode == 141
    assert "Error" not in process.stderr
    assert Path("out/report.html").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT to a child")
def test_main_exits_without_a_traceback_on_sigint(project):
    # The warning about the sample without metadata shows that the analysis has started.
    project.metadata.iloc[1:].to_csv("samples.csv")
    command = [*PROGRAM, *f"permutation {COHORT} --n-permutations 20000 --out out".split()]
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # Background jobs inherit SIG_IGN.
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=restore_sigint) as process:
        next(line for line in process.stderr if "left out" in line)
        process.send_signal(signal.SIGINT)
        remaining_output = process.stderr.read()
    assert process.returncode == 130
    assert "Traceback" not in remaining_output
    assert not Path("out").exists()
