import json
import os
import pty
import subprocess
import sys

import pytest

import irlens
import support
from irlens.cli import lab
from support import TAN, command, function

TWICE = function("%a = stablehlo.sine %x", "%b = stablehlo.sine %x", "%c = stablehlo.add %a, %b")


def test_stages():
    done = command("stages", "-", "--pipeline", "cse,cse", "--json", stdin=TWICE)
    assert json.loads(done.stdout) == {
        "stages": [
            {"index": 0, "name": "input", "ops": 5, "changed": False},
            {"index": 1, "name": "cse", "ops": 4, "changed": True},
            {"index": 2, "name": "cse", "ops": 4, "changed": False},
        ]
    }
    assert "No derivative" in command("stages", TAN).stderr


def test_show_diff_and_graph(tmp_path):
    assert "stablehlo.tan" in command("show", TAN, "--stage", "before-ad").stdout
    diff = command("diff", "-", "input", "final", "--pipeline", "cse", stdin=TWICE).stdout
    assert "1 removed, 1 changed" in diff
    assert command("graph", TAN, "--stage", "-1", "-o", tmp_path / "g.svg").returncode == 0
    assert "✕ %1 tan" in (tmp_path / "g.svg").read_text()


def test_check():
    done = command("check", TAN, "--json")
    (found,) = json.loads(done.stdout)["findings"]
    assert done.returncode == 1
    assert (found["kind"], found["source"], found["file"]) == (
        "missing-derivative",
        f"{TAN}:4",
        str(TAN),
    )
    done = command("check", "-", stdin=TWICE)
    assert (done.returncode, done.stdout) == (
        0,
        "No findings. Values were not checked; see --verify.\n",
    )


def test_a_real_process_reads_standard_input_and_exits_with_the_status():
    done = support.command_in_new_process("check", "-", "--json", stdin=TAN.read_text())
    assert (done.returncode, done.stderr) == (1, "")
    assert json.loads(done.stdout)["findings"][0]["source"] == "<stdin>:4"
    refused = support.command_in_new_process("check", "absent.mlir")
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)


def test_check_goes_on_past_a_file_that_it_cannot_read():
    done = command("check", "absent.mlir", TAN)
    assert done.returncode == 2
    assert "absent.mlir" in done.stderr
    assert "1 error, 1 not read" in done.stdout


def test_colour_on_a_terminal_only():
    piped = command("check", TAN).stdout
    assert "missing-derivative" in piped
    assert "\x1b" not in piped
    reader, writer = pty.openpty()
    environment = {k: v for k, v in os.environ.items() if k != "NO_COLOR"}
    subprocess.run([sys.executable, "-m", "irlens", "check", TAN], stdout=writer, env=environment)
    assert b"\x1b[" in os.read(reader, 1000)
    os.close(reader)
    os.close(writer)


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["check", "absent.mlir"], None, "absent.mlir: No such file"),
        (["check", "-"], "Dear team, see model.py.\n", "no MLIR"),
        (["stages", TAN, "--pipeline", "no-such-pass"], None, "no pass named 'no-such-pass'"),
        (["stages", TAN, "--pipeline", "everything"], None, "named pipeline (all, none"),
        (["show", TAN], None, "no stage 'final': the run ended in pass enzyme"),
        (["show", TAN, "--stage", "99"], None, "from 0 to 12"),
        (["graph", TAN, "--stage", "0", "-o", "/absent/g.svg"], None, "/absent/g.svg"),
        (["check", TAN, "--timeout", "-1"], None, "positive"),
        (["frobnicate"], None, "invalid choice"),
    ],
)
def test_bad_input_gets_one_line(arguments, stdin, cause):
    done = command(*arguments, stdin=stdin)
    assert done.returncode == 2
    assert cause in done.stderr
    assert done.stderr.count("\n") == 1


def test_lab_keeps_edits_to_the_guides(tmp_path):
    (tmp_path / "01-tour.ipynb").write_text("mine")
    lab.copy_guides(tmp_path)
    assert (tmp_path / "01-tour.ipynb").read_text() == "mine"
    assert (tmp_path / "examples" / TAN.name).read_text() == support.TAN.read_text()


LACKS_A_PASS = f"// RUN: enzymexlamlir-opt %s --cse --a-pass-of-another-build\n{TWICE}"


def test_a_pipeline_that_lost_a_pass_does_not_hold():
    verified = irlens.load(LACKS_A_PASS).verify()
    assert verified.verdict == "unknown" and "a-pass-of-another-build" in verified[0].in_full
    assert command("check", "--strict", "-", stdin=LACKS_A_PASS).returncode == 3
    assert command("check", "--strict", "-", "--pipeline=cse", stdin=LACKS_A_PASS).returncode == 0


def test_what_was_checked_is_listed_beside_a_warning():
    said = command("check", "--verify", "-", stdin=LACKS_A_PASS).stdout
    assert "warning[left-out]" in said and "Checked in -:\n  stage 0 (input) against 1" in said


def test_a_bench_that_times_nothing_is_not_done():
    done = command("bench", TAN, "--variant", "Default", "--seconds", 0)
    assert done.returncode == 2 and "No derivative" in done.stdout
    assert "--variant" in command("bench", "--suite", "rnn", "--without", "cse").stderr
